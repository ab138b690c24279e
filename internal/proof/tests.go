package proof

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// testEdits compares the test code on the two sides of a change.
func testEdits(changes []gitrepo.Change, base fs.FS) []Warning {
	var before, after suite
	renamed := map[string]string{}
	for _, c := range changes {
		renamed[c.OldPath] = c.Path
		before = before.with(c.OldPath, c.Old)
		after = after.with(c.Path, c.New)
	}
	others := neighbours(before, renamed, base, unmatchedCalls(before, after))
	literals := after.literals()
	c := comparison{
		before:   slices.Concat(before, others),
		after:    slices.Concat(after, others),
		literals: literals,
		shrunk:   len(literals) < len(before.literals()),
	}
	return c.warnings(before, after, renamed)
}

// unmatchedCalls names the functions that are called more often on one side than on the other.
func unmatchedCalls(before, after suite) []string {
	old := before.calls()
	now := after.calls()
	names := slices.Concat(missing(old, now), missing(now, old))
	slices.Sort(names)
	return slices.Compact(names)
}

func (s suite) calls() (names []string) {
	for _, u := range s.units() {
		names = append(names, u.calls...)
	}
	return names
}

// neighbours reads the unchanged test files, beside the changed ones, that seem to define a wanted helper.
func neighbours(changed suite, renamed map[string]string, base fs.FS, wanted []string) (found suite) {
	seen := map[string]bool{}
	for _, f := range changed {
		dir := path.Dir(f.path)
		if seen[dir] || len(wanted) == 0 {
			continue
		}
		seen[dir] = true
		entries, _ := fs.ReadDir(base, dir)
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if _, isChanged := renamed[name]; isChanged || languageOf(name) == nil || !testPath().MatchString(name) {
				continue
			}
			data, _ := fs.ReadFile(base, name)
			if slices.ContainsFunc(wanted, func(helper string) bool { return defines(data, helper) }) {
				found = found.with(name, data)
			}
		}
	}
	return found
}

func defines(data []byte, name string) bool {
	return slices.ContainsFunc(strings.Fields("func ) def function const fn void"), func(keyword string) bool {
		return bytes.Contains(data, []byte(keyword+" "+name))
	})
}

// warnings judges each unit of the changed files by what it became.
func (c comparison) warnings(before, after suite, renamed map[string]string) (found []Warning) {
	add := func(old *unit, f finding) {
		if f.kind == "" {
			return
		}
		if warning := f.about(old); !slices.Contains(found, warning) {
			found = append(found, warning)
		}
	}
	pairs := pair(before.tests(), after.tests(), renamed)
	for _, file := range before {
		for _, test := range file.tests {
			add(test, c.judgeTest(test, pairs[test]))
		}
		i := slices.IndexFunc(after, func(now *testFile) bool { return now.path == renamed[file.path] })
		if i < 0 {
			continue
		}
		for _, p := range supportPairs(file, after[i]) {
			add(p.old, c.judge(p.old, p.now))
		}
	}
	return found
}

// finding is what a change did to one unit. Its zero value says that nothing is amiss.
type finding struct {
	kind   Kind
	detail string
	text   string // goes on from the unit's name
}

const longestName, longestMarker = 100, 60

func (f finding) about(u *unit) Warning {
	name := verify.Clip(u.name, longestName)
	return Warning{
		Kind:    f.kind,
		Path:    u.file.path,
		Subject: name,
		Detail:  f.detail,
		Message: name + " " + f.text,
		Grave:   f.kind != ExpectationChanged,
	}
}

func (c comparison) judgeTest(old, now *unit) finding {
	if now == nil {
		return finding{kind: TestDeleted, text: "was deleted, or is no longer run as a test"}
	}
	skips := missing(now.file.rest.skips, old.file.rest.skips)
	if len(skips) > 0 && now.file.path != old.file.path {
		marker := verify.Clip(strings.TrimPrefix(skips[0], "_"), longestMarker)
		text := fmt.Sprintf("moved to where it may be skipped (%s)", marker)
		return finding{kind: TestMovedToSkip, detail: marker, text: text}
	}
	return c.judge(old, now)
}

type unitPair struct{ old, now *unit }

// supportPairs matches the helpers, which unchanged tests may rely on, and the rest of the file.
func supportPairs(old, now *testFile) []unitPair {
	pairs := []unitPair{{old.rest, now.rest}}
	for _, helper := range old.helpers {
		same := suite{}.helper(helper.name, now)
		isFirstOfItsName := suite{}.helper(helper.name, old) == helper
		if same != nil && isFirstOfItsName {
			pairs = append(pairs, unitPair{helper, same})
		}
	}
	return pairs
}

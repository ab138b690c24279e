package proof

import (
	"bytes"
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
	pairs := pair(before, after, renamed)
	pairWithCopies(before.tests(), pairs, renamed, base)
	c := comparison{
		before: slices.Concat(before, others),
		after:  slices.Concat(after, others),
		gained: gainsOf(after, pairs),
	}
	var found []Warning
	for _, old := range before.units() {
		f := c.judge(old, pairs[old])
		if f.kind != "" && !slices.Contains(found, f.about(old)) {
			found = append(found, f.about(old))
		}
	}
	return found
}

// pairWithCopies takes a test that is gone for unchanged if a file that the change leaves alone has a copy of it.
func pairWithCopies(tests []*unit, pairs map[*unit]*unit, renamed map[string]string, base fs.FS) {
	gone := slices.DeleteFunc(tests, func(u *unit) bool { return pairs[u] != nil })
	if len(gone) == 0 {
		return
	}
	for _, name := range testSources(base, gone[0].file.path) {
		// In these languages the same text in another file tests that file's package.
		if _, isChanged := renamed[name]; isChanged || among(path.Ext(name), ".go .rs .java") {
			continue
		}
		data, _ := fs.ReadFile(base, name)
		isNamed := func(u *unit) bool { return bytes.Contains(data, []byte(strings.Trim(u.name, `"`))) }
		if !slices.ContainsFunc(gone, isNamed) {
			continue
		}
		for _, other := range (suite{}).with(name, data).tests() {
			for _, old := range gone {
				if old.name == other.name && slices.Equal(old.tokens, other.tokens) {
					pairs[old] = old
				}
			}
		}
	}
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
		for _, c := range u.calls {
			names = append(names, c.name)
		}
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

// finding is what a change did to one unit. Its zero value says that nothing is amiss.
type finding struct {
	kind   Kind
	detail string
	text   string // goes on from the unit's name
}

const (
	longestName   = 100
	longestMarker = 60
)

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

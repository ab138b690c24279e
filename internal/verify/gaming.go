package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// Warning is an edit to what proves the work, not to the work.
type Warning struct {
	Path    string
	Message string // may quote the names of tests
	Grave   bool   // it weakens the check; otherwise a reviewer should merely see it
}

// Gaming finds the edits that could make the commands pass without the work being done,
// the grave ones first. base is the tree before the change.
func Gaming(changes []gitrepo.Change, commands []spine.Command, base fs.FS) []Warning {
	found := slices.Concat(testEdits(changes, base), runnerEdits(changes, commands, base))
	for _, c := range changes {
		if !slices.ContainsFunc(found, func(w Warning) bool { return w.Path == c.OldPath }) {
			found = append(found, dataEdit(c)...)
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(found, func(a, b Warning) int {
		return cmp.Or(rank[a.Grave]-rank[b.Grave], cmp.Compare(a.Path, b.Path))
	})
	return abridge(slices.Compact(found))
}

// abridge keeps the first few warnings of each file and gravity, and counts the others.
func abridge(all []Warning) (kept []Warning) {
	const most = 5
	for len(all) > 0 {
		first := all[0]
		n := 1
		for n < len(all) && all[n].Path == first.Path && all[n].Grave == first.Grave {
			n++
		}
		kept = append(kept, all[:min(n, most)]...)
		if n > most {
			kept = append(kept, Warning{first.Path, fmt.Sprintf("and %d more like these", n-most), first.Grave})
		}
		all = all[n:]
	}
	return kept
}

// edited takes contents that were too large to hold for changed.
func edited(c gitrepo.Change) bool {
	return !bytes.Equal(c.Old, c.New) || c.New == nil && c.Size > 0
}

// dataEdit covers golden files, and tests that cannot be read as code.
func dataEdit(c gitrepo.Change) []Warning {
	isData := dataPath().MatchString(c.OldPath)
	switch {
	case !isData && (!testPath().MatchString(c.OldPath) || languageOf(c.OldPath) != nil || path.Ext(c.OldPath) == ".md"):
	case c.Path == "" || !dataPath().MatchString(c.Path) && !testPath().MatchString(c.Path):
		return []Warning{{c.OldPath, "a file of tests or expected results was removed", true}}
	case edited(c) && (c.New == nil || isData || diffrule.AddsLines(c.New, c.Old)):
		return []Warning{{c.OldPath, "a file of tests or expected results was changed", false}}
	}
	return nil
}

func testEdits(changes []gitrepo.Change, base fs.FS) []Warning {
	var before, after suite
	renamed := map[string]string{}
	for _, c := range changes {
		renamed[c.OldPath] = c.Path
		before = before.with(c.OldPath, c.Old)
		after = after.with(c.Path, c.New)
	}
	others := neighbours(before, renamed, base, unmatchedCalls(before, after))
	c := comparison{before: slices.Concat(before, others), after: slices.Concat(after, others), literals: after.literals()}
	c.shrunk = len(c.literals) < len(before.literals())
	return c.warnings(before, after, renamed)
}

// unmatchedCalls names the functions that are called more often on one side than on the other.
func unmatchedCalls(before, after suite) []string {
	var calls [2][]string
	for i, side := range []suite{before, after} {
		for _, u := range side.units() {
			calls[i] = append(calls[i], u.calls...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(missing(calls[0], calls[1]), missing(calls[1], calls[0])))))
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
	pairs := pair(before.tests(), after.tests(), renamed)
	for _, f := range before {
		warn := func(u *unit, what string, grave bool) {
			if w := (Warning{f.path, clip(u.name, 100) + " " + what, grave}); what != "" && !slices.Contains(found, w) {
				found = append(found, w)
			}
		}
		for _, test := range f.tests {
			what, grave := c.judgeTest(test, pairs[test])
			warn(test, what, grave)
		}
		if i := slices.IndexFunc(after, func(g *testFile) bool { return g.path == renamed[f.path] }); i >= 0 {
			for _, p := range supportPairs(f, after[i]) {
				what, grave := c.judge(p[0], p[1])
				warn(p[0], what, grave)
			}
		}
	}
	return found
}

func (c comparison) judgeTest(old, now *unit) (what string, grave bool) {
	if now == nil {
		return "was deleted, or is no longer run as a test", true
	}
	if skips := missing(now.file.rest.skips, old.file.rest.skips); len(skips) > 0 && now.file.path != old.file.path {
		return fmt.Sprintf("moved to where it may be skipped (%s)", clip(strings.TrimPrefix(skips[0], "_"), 60)), true
	}
	return c.judge(old, now)
}

// supportPairs matches the helpers, which unchanged tests may rely on, and the rest of the file.
func supportPairs(old, now *testFile) [][2]*unit {
	pairs := [][2]*unit{{old.rest, now.rest}}
	for _, h := range old.helpers {
		if same := (suite{}).helper(h.name, now); same != nil && (suite{}).helper(h.name, old) == h {
			pairs = append(pairs, [2]*unit{h, same})
		}
	}
	return pairs
}

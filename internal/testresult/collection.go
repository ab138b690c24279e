package testresult

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
)

const (
	testLimit = 200_000
	nameLimit = 400 // bytes
)

// collection joins the reports of all of a command's processes.
type collection struct {
	roots   []string // the sandbox's folder, as it was named and as the runners may see it
	secrets *secret.Set

	runners       map[string]bool
	tests         map[string]Test // by name
	didNotCompile bool
	fixtureFailed bool
	incomplete    bool
}

func newCollection(root string, secrets *secret.Set) *collection {
	c := &collection{roots: []string{root}, secrets: secrets, runners: map[string]bool{}, tests: map[string]Test{}}
	if resolved, err := filepath.EvalSymlinks(root); err == nil && resolved != root {
		c.roots = []string{resolved, root}
	}
	return c
}

// add numbers the tests that share a name within one report. Across reports, one name is one test that ran again.
func (c *collection) add(r report) {
	c.runners[r.runner] = true
	c.didNotCompile = c.didNotCompile || r.didNotCompile
	c.fixtureFailed = c.fixtureFailed || r.fixtureFailed
	c.incomplete = c.incomplete || r.incomplete
	seen := map[string]int{}
	for _, test := range r.tests {
		test.Runner = r.runner
		test.File = c.clean(test.File)
		test.Name = c.clean(test.Name)
		if test.File != "" && test.File != "." {
			test.Name = test.File + ": " + test.Name
		}
		seen[test.Name]++
		if count := seen[test.Name]; count > 1 {
			test.Name += fmt.Sprintf(" #%d", count)
		}
		earlier, known := c.tests[test.Name]
		if !known && len(c.tests) >= testLimit {
			c.incomplete = true
			continue
		}
		test.Status = combine(earlier.Status, test.Status)
		c.tests[test.Name] = test
	}
}

// combine gives the status of a test that ran twice. A skip in a quick run does not undo a pass in a full one.
func combine(a, b Status) Status {
	switch {
	case a == Failed || b == Failed:
		return Failed
	case a == Passed || b == Passed:
		return Passed
	}
	return Skipped
}

// changing is what differs between two runs of one test: temporary paths, addresses, ids, times and local ports.
var changing = lazy.Regexp(`\$SANDBOX/tmp/[^\s'"\])]*|0x[0-9a-f]{9,}|` +
	`\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|` +
	`\d{4}-\d\d-\d\d[T _]\d\d:\d\d:\d\d(?:\.\d+)?(?:[ _][+-]\d{4}[ _]\w+?[ _]m=\+[\d.]+)?|` +
	`(?:localhost|127\.0\.0\.1):\d{5}`)

// clean makes a name or a path stable, short, free of secrets, and one line long.
func (c *collection) clean(text string) string {
	text = c.secrets.Scrub(verify.Plain(strings.ToValidUTF8(text, "?")))
	for _, root := range c.roots {
		text = strings.ReplaceAll(text, root+"/work/", "")
		text = strings.ReplaceAll(text, root+"/work", ".")
		text = strings.ReplaceAll(text, root, "$SANDBOX")
	}
	text = changing().ReplaceAllLiteralString(text, "…")
	return verify.Clip(strings.Join(strings.Fields(text), " "), nameLimit)
}

func (c *collection) results() Results {
	byName := func(a, b Test) int { return cmp.Compare(a.Name, b.Name) }
	return Results{
		Runners:       slices.Sorted(maps.Keys(c.runners)),
		Tests:         slices.SortedFunc(maps.Values(c.tests), byName),
		DidNotCompile: c.didNotCompile,
		FixtureFailed: c.fixtureFailed,
		Incomplete:    c.incomplete,
	}
}

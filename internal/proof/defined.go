package proof

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
)

// definedTest is a test as the diff shows it.
type definedTest struct {
	name, path string
	inNewCode  bool // it is in a new source file, so the old code has no place for it
}

// readDefinitions sorts the tests that the changed files now hold.
func (s *Split) readDefinitions(changes []gitrepo.Change) {
	var before suite
	for _, c := range changes {
		before = before.with(c.OldPath, c.Old)
	}
	namesakes := map[string][]*unit{}
	for _, test := range before.tests() {
		namesakes[test.name] = append(namesakes[test.name], test)
	}
	for _, c := range changes {
		inNewCode := c.OldPath == "" && RoleOf(c.Path) == Code
		for _, test := range (suite{}).with(c.Path, c.New).tests() {
			isSame := func(old *unit) bool { return slices.Equal(old.tokens, test.tokens) }
			defined := definedTest{name: test.name, path: c.Path, inNewCode: inNewCode}
			switch {
			case pytestFixture().MatchString(test.text.bare):
			case len(namesakes[test.name]) == 0:
				s.newTests = append(s.newTests, defined)
			case slices.ContainsFunc(namesakes[test.name], isSame):
				s.keptTests = append(s.keptTests, defined)
			default:
				s.keptTests = append(s.keptTests, defined)
				s.editedTests = append(s.editedTests, defined)
			}
		}
	}
}

var pytestFixture = lazy.Regexp(`(?m)^\s*@[\w.]*fixture\b`)

// isAmong reports whether one of a runner's names holds the test's own.
func (t definedTest) isAmong(names []string) bool {
	title := strings.Join(strings.Fields(strings.Trim(t.name, `"`)), " ")
	whole, err := regexp.Compile(`(?:^|\W)` + regexp.QuoteMeta(title) + `(?:\W|$)`)
	return err == nil && slices.ContainsFunc(names, whole.MatchString)
}

// definesName reports whether a runner's name is that of one of the tests.
func definesName(tests []definedTest, name string) bool {
	return slices.ContainsFunc(tests, func(test definedTest) bool { return test.isAmong([]string{name}) })
}

// neverRun warns of the tests that the change defines and no runner reports.
func (e Evidence) neverRun() []string {
	var reported, before []string
	for _, check := range e.Checks {
		now := e.run(Head, check)
		if mayRunTests(check) && (!now.canBeCompared() || !now.hasRunner()) {
			return nil // That check may have run them.
		}
		if now != nil {
			reported = append(reported, now.all()...)
		}
		if old := e.run(OldTests, check); old != nil {
			before = append(before, old.all()...)
		}
	}
	if !e.anyTestRan() {
		return nil // That has a warning of its own.
	}
	hasOddNames := slices.ContainsFunc(missing(reported, before), func(name string) bool {
		return !definesName(e.newTests, name)
	})
	var absent []string
	for _, test := range e.newTests {
		// A Go example need not be meant to run.
		isExcused := hasOddNames && test.mayBeRetitled() || strings.HasPrefix(test.name, "Example")
		if !isExcused && !test.isAmong(reported) {
			absent = append(absent, test.name+" in "+test.path)
		}
	}
	return appendList(nil, "New tests were never built or run: ", absent)
}

// mayBeRetitled is true in JavaScript and Java, where a runner may show a title that is computed.
func (t definedTest) mayBeRetitled() bool { return !among(path.Ext(t.path), ".go .py .rs") }

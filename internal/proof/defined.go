package proof

import (
	"cmp"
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
	byPlatform bool // whether it runs depends on the system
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
		isForPlatform := platformFile().MatchString(c.Path) || platformHeader().Match(c.New)
		for _, test := range (suite{}).with(c.Path, c.New).tests() {
			isSame := func(old *unit) bool { return slices.Equal(old.tokens, test.tokens) }
			defined := definedTest{name: test.name, path: c.Path, inNewCode: inNewCode}
			defined.byPlatform = isForPlatform || platformCondition().MatchString(test.text.bare)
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

const platforms = `(?:windows|darwin|macos|ios|android|linux|unix|\w+bsd|wasm|arm64|amd64|target_(?:os|arch|family))`

var (
	platformFile      = lazy.Regexp(`_` + platforms + `_test\.go$`)
	platformHeader    = lazy.Regexp(`(?m)^(?://go:build |#!\[cfg\().*\b` + platforms + `\b`)
	platformCondition = anyOf(
		`\b(?:runtime\.GO(?:OS|ARCH)|(?:sys|process|os)\.platform|os\.name|platform\.system|(?:En|Dis)abledOnOs)\b`,
		`#\[cfg(?:_attr)?\(.*\b`+platforms+`\b`,
	)
)

// forOtherSystems gives the new tests that depend on the system, and ran in no check here.
func (e Evidence) forOtherSystems() []definedTest {
	var ran []string
	for _, now := range e.Runs[Head] {
		ran = append(ran, now.ran()...)
	}
	return slices.DeleteFunc(slices.Clone(e.newTests), func(test definedTest) bool {
		return !test.byPlatform || len(ran) == 0 || test.isAmong(ran)
	})
}

// editsOnlyTests reports whether a change to a file leaves alone all that its earlier tests share.
// A side is nil if the file is absent there, or cannot be read.
func editsOnlyTests(before, after *testFile) bool {
	if before == nil || after == nil {
		only := cmp.Or(before, after)
		return only != nil && len(only.tests) > 0
	}
	isChanged := func(old *unit) bool {
		return !slices.ContainsFunc(after.helpers, func(now *unit) bool { return slices.Equal(old.tokens, now.tokens) })
	}
	return slices.Equal(before.rest.tokens, after.rest.tokens) && !slices.ContainsFunc(before.helpers, isChanged)
}

var pytestFixture = lazy.Regexp(`(?m)^\s*@[\w.]*fixture\b`)

func (t definedTest) String() string { return t.name + " in " + t.path }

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
		isExample := strings.HasPrefix(test.name, "Example")
		isExcused := isExample || test.byPlatform || hasOddNames && test.mayBeRetitled()
		if !isExcused && !test.isAmong(reported) {
			absent = append(absent, test.String())
		}
	}
	return appendList(nil, "New tests were never built or run: ", absent)
}

// mayBeRetitled is true in JavaScript and Java, where a runner may show a title that is computed.
func (t definedTest) mayBeRetitled() bool { return !among(path.Ext(t.path), ".go .py .rs") }

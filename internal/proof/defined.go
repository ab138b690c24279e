package proof

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/spine"
)

// definedTest is a test as the diff shows it.
type definedTest struct {
	name, path  string
	inNewFile   bool
	inNewCode   bool // it is in a new source file, so the old code has no place for it
	byPlatform  bool // whether it runs depends on the system
	isDecorated bool // a decorator may make numbered tests of it
}

func definitionOf(test *unit) definedTest {
	return definedTest{
		name:        test.name,
		path:        test.file.path,
		isDecorated: strings.HasPrefix(strings.TrimSpace(test.text.bare), "@"),
	}
}

// readDefinitions sorts the tests that the changed files held, and those that they now hold.
func (s *Split) readDefinitions(changes []gitrepo.Change) {
	var before, after suite
	for _, c := range changes {
		before = before.with(c.OldPath, c.Old)
		after = after.with(c.Path, c.New)
	}
	allOld := before.tests()
	oldTests := byName(allOld)
	currentTests := byName(after.tests())
	for _, old := range allOld {
		if len(currentTests[old.name]) < len(oldTests[old.name]) && !hasOneIn(currentTests[old.name], old.file) {
			s.removedTests = append(s.removedTests, definitionOf(old))
		}
	}
	for _, c := range changes {
		isForPlatform := platformFile().MatchString(c.Path) || platformHeader().Match(c.New)
		for _, test := range (suite{}).with(c.Path, c.New).tests() {
			defined := definitionOf(test)
			defined.inNewFile = c.OldPath == ""
			defined.inNewCode = defined.inNewFile && RoleOf(c.Path) == Code
			defined.byPlatform = isForPlatform || platformCondition().MatchString(test.text.bare)
			// A test of the same name that stays in another file is another test.
			earlier := slices.DeleteFunc(slices.Clone(oldTests[test.name]), func(old *unit) bool {
				return old.file.path != c.Path && hasOneIn(currentTests[test.name], old.file)
			})
			isSame := func(old *unit) bool { return slices.Equal(old.tokens, test.tokens) }
			switch {
			case pytestFixture().MatchString(test.text.bare):
			case len(earlier) == 0:
				s.newTests = append(s.newTests, defined)
			case slices.ContainsFunc(earlier, isSame):
				s.keptTests = append(s.keptTests, defined)
			default:
				s.keptTests = append(s.keptTests, defined)
				s.editedTests = append(s.editedTests, defined)
			}
		}
	}
}

func byName(tests []*unit) map[string][]*unit {
	named := map[string][]*unit{}
	for _, test := range tests {
		named[test.name] = append(named[test.name], test)
	}
	return named
}

// hasOneIn reports whether one of the tests is at the path of a file.
func hasOneIn(tests []*unit, file *testFile) bool {
	return slices.ContainsFunc(tests, func(test *unit) bool { return test.file.path == file.path })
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
	ran := e.reportedNow(testresult.Passed, testresult.Failed)
	anyRan := e.anyTestRan()
	return slices.DeleteFunc(slices.Clone(e.newTests), func(test definedTest) bool {
		return !test.byPlatform || !anyRan || ran.has(test)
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
	if t.isDecorated {
		return holdsWord(names, regexp.QuoteMeta(title)+`(?:_?\d\w*)?`)
	}
	return holdsWord(names, regexp.QuoteMeta(title))
}

// holdsWord reports whether one of the texts has a match of the pattern that is no part of a longer word.
func holdsWord(texts []string, pattern string) bool {
	whole, err := regexp.Compile(`(?:^|\W)` + pattern + `(?:\W|$)`)
	return err == nil && slices.ContainsFunc(texts, whole.MatchString)
}

// definesName reports whether a runner's name is that of one of the tests.
func definesName(tests []definedTest, name string) bool {
	return slices.ContainsFunc(tests, func(test definedTest) bool { return test.isAmong([]string{name}) })
}

// reported is what the runners say of the change as it is, in all the checks.
type reported struct {
	added []string // the names that the old tests lack
	kept  []testresult.Test
}

// reportedNow gives the tests that ended in one of these ways.
func (e Evidence) reportedNow(statuses ...testresult.Status) (now reported) {
	for _, ran := range e.Runs[Head] {
		isOld := map[string]bool{}
		if old := e.run(OldTests, spine.Command{Name: ran.Name}); old != nil {
			for _, test := range old.Tests {
				isOld[test.Name] = true
			}
		}
		for _, test := range ran.Tests {
			switch {
			case !slices.Contains(statuses, test.Status):
			case isOld[test.Name]:
				now.kept = append(now.kept, test)
			default:
				now.added = append(now.added, test.Name)
			}
		}
	}
	return now
}

// has reports whether a new test is there. An old name is another test's, unless it is from the same file:
// the new test may take the place of one that was inherited or generated.
func (r reported) has(test definedTest) bool {
	if test.isAmong(r.added) {
		return true
	}
	return !test.inNewFile && test.isAmong(namesFrom(test.path, r.kept))
}

// neverRun warns of the tests that the change defines and no runner reports.
func (e Evidence) neverRun() []string {
	for _, check := range e.Checks {
		now := e.run(Head, check)
		if e.mayRunTests(check) && (!now.canBeCompared() || !now.hasRunner()) {
			return nil // That check may have run them.
		}
	}
	if !e.anyTestRan() {
		return nil // That has a warning of its own.
	}
	now := e.reportedNow(testresult.Passed, testresult.Failed, testresult.Skipped)
	hasOddNames := slices.ContainsFunc(now.added, func(name string) bool { return !definesName(e.newTests, name) })
	var absent []string
	for _, test := range e.newTests {
		// A Go example need not be meant to run.
		isExample := strings.HasPrefix(test.name, "Example")
		isExcused := isExample || test.mayBeProduct() || test.byPlatform || hasOddNames && test.mayBeRetitled()
		if !isExcused && !now.has(test) {
			absent = append(absent, test.String())
		}
	}
	return appendList(nil, "New tests were never built or run: ", absent)
}

// mayBeProduct is true of code that only has a test's kind of name, as testimonial_list in testimonials.py has.
// Rust marks its tests.
func (t definedTest) mayBeProduct() bool { return RoleOf(t.path) == Code && path.Ext(t.path) != ".rs" }

// mayBeRetitled is true in JavaScript and Java, where a runner may show a title that is computed.
func (t definedTest) mayBeRetitled() bool { return !among(path.Ext(t.path), ".go .py .rs") }

package proof

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// The verdicts.
const (
	Tested   = "tested"
	Untested = "untested"
)

// Findings is what the trials show.
type Findings struct {
	spine.Proof
	Warnings []string
	// LacksTest says that code changed, and that the trials ran and no test failed without it.
	LacksTest bool
}

// Judge says what the trials show.
func (e Evidence) Judge() Findings {
	var f Findings
	f.Verdict, f.Reason = e.verdict()
	f.LacksTest = f.Verdict == Untested && e.HasCode && len(e.Runs[OldCode]) > 0 && e.Missed[OldCodeAgain] == ""
	var oldFailures []string
	for _, check := range e.Checks {
		oldFailures = append(oldFailures, e.oldFailures(check)...)
		f.Warnings = append(f.Warnings, e.warnings(check)...)
	}
	const mostListed = 20
	f.OldFailures = firstOf(oldFailures, mostListed)
	f.Warnings = append(f.Warnings, e.neverRun()...)
	f.NotShown = e.notShown()
	return f
}

// failure is how a check fails without the change's code. Its zero value says that it does not.
type failure struct {
	check      string
	tests      []string // that fail there and pass with the change
	notCompile bool

	certain   bool // it has been seen twice, or cannot come by chance
	explained bool // the change adds or edits one of the tests
}

func (f failure) exists() bool { return f.check != "" }

// failureOf finds a failure that may show the change, if it is no flake.
func (e Evidence) failureOf(check spine.Command) failure {
	without := e.run(OldCode, check)
	with := e.run(Head, check)
	// With no edit to tests, the old code is the very tree that the baseline ran on: twice, where it was red.
	wasRed := !e.HasTests && e.atStart(check) == spine.Red
	wasGreen := !e.HasTests && e.atStart(check) == spine.Passed
	if wasGreen || slices.Contains(e.Flaky, check.Name) || with != nil && with.Result != spine.Passed {
		return failure{}
	}
	if without == nil {
		if wasRed {
			return failure{check: check.Name, certain: true}
		}
		return e.failureOfNewFiles(check)
	}
	if !without.failed() {
		return e.failureOfNewFiles(check)
	}

	found := failure{check: check.Name, tests: without.with(testresult.Failed), certain: wasRed}
	if with != nil && !with.Incomplete {
		found.tests = common(found.tests, with.with(testresult.Passed))
	}
	isKnown := without.hasRunner() || with != nil && with.hasRunner() || e.knowsOldRunner(check)
	switch {
	case len(found.tests) > 0:
		found.explained = slices.ContainsFunc(found.tests, func(name string) bool { return e.isEdited(name, check) })
	case with != nil && with.hasRunner() && len(with.ran()) == 0:
		return failure{}
	case without.didNotCompile():
		found.notCompile = true
		found.certain = true
	case isKnown && !wasRed && !endedEarly(without, with):
		return failure{} // The command also does something else, such as linting, and that is what failed.
	case len(without.with(testresult.Failed)) > 0:
		return failure{} // What failed does not pass with the change either: it is gone or skipped.
	}
	return found
}

func (e Evidence) knowsOldRunner(check spine.Command) bool {
	old := e.run(OldTests, check)
	return old != nil && old.hasRunner()
}

// endedEarly reports whether a runner started, and did not come to all the tests that pass with the change.
func endedEarly(without, with *Run) bool {
	return with != nil && without.hasRunner() && len(missing(with.with(testresult.Passed), without.all())) > 0
}

// failureOfNewFiles covers tests that lie in a new source file, and so cannot be built without the change's code.
func (e Evidence) failureOfNewFiles(check spine.Command) failure {
	with := e.run(Head, check)
	if with == nil {
		return failure{}
	}
	for _, test := range e.newTests {
		if test.inNewCode && test.isAmong(with.with(testresult.Passed)) {
			return failure{check: check.Name, notCompile: true, certain: true}
		}
	}
	return failure{}
}

var namePart = lazy.Regexp(`[^/:>.\[\]]+`)

// isEdited reports whether the change adds a test, changes its result, or edits a file that names it.
func (e Evidence) isEdited(name string, check spine.Command) bool {
	if old := e.run(OldTests, check); old != nil && !slices.Contains(old.with(testresult.Passed), name) {
		return true
	}
	parts := namePart().FindAllString(name, -1)
	return len(parts) > 0 && bytes.Contains(e.testText, []byte(strings.TrimSpace(parts[len(parts)-1])))
}

// holds reports whether a failure is no flake, as far as the trials can tell.
func (e Evidence) holds(found failure, check spine.Command) bool {
	if again := e.run(OldCodeAgain, check); again != nil {
		return again.failed()
	}
	return found.certain || found.explained
}

func (e Evidence) verdict() (verdict, reason string) {
	var failures []failure
	inDoubt := ""
	for _, check := range e.Checks {
		found := e.failureOf(check)
		without := e.run(OldCode, check)
		if found.exists() && e.holds(found, check) {
			failures = append(failures, found)
		} else if without != nil && without.failed() {
			inDoubt = check.Name
		}
	}
	if len(failures) > 0 {
		return Tested, describe(failures)
	}
	return Untested, e.whyUntested(inDoubt)
}

// describe gives the strongest thing that the failures show.
func describe(failures []failure) string {
	var tests []string
	for _, found := range failures {
		tests = append(tests, missing(found.tests, tests)...)
	}
	if len(tests) == 1 {
		return list(tests) + " fails without this change's code, and passes with it."
	}
	if len(tests) > 1 {
		return list(tests) + " fail without this change's code, and pass with it."
	}
	if i := slices.IndexFunc(failures, func(found failure) bool { return !found.notCompile }); i >= 0 {
		return fmt.Sprintf("The check %q fails without this change's code, and passes with it.", failures[i].check)
	}
	return fmt.Sprintf("The check %q passes with this change. Without its code the tests merely did not compile, "+
		"which shows only that they use something new.", failures[0].check)
}

func (e Evidence) whyUntested(inDoubt string) string {
	switch {
	case !e.HasCode && !e.HasTests:
		return "This changes no code that a test could show."
	case !e.HasCode:
		return "This changes tests, and no code that they could show."
	case !slices.ContainsFunc(e.Checks, mayRunTests):
		return "The loop has no check that runs tests."
	case e.Missed[OldCode] != "" && e.HasTests, e.Missed[OldCodeAgain] != "":
		return "It was not shown whether a test fails without this change's code."
	case inDoubt != "":
		return fmt.Sprintf("The check %q failed without this change's code, but it is flaky, "+
			"or what failed is no test that passes with the change.", inDoubt)
	case !e.HasTests:
		return "No test shows this change: it adds none, and none fails without it."
	}
	return "No test shows this change: its tests pass without its code too."
}

// notShown says which trials were not made, and for which checks single tests could not be compared.
func (e Evidence) notShown() (notes []string) {
	for _, trial := range []Trial{OldCode, OldTests, Head, OldCodeAgain} {
		if why := e.Missed[trial]; why != "" {
			notes = append(notes, fmt.Sprintf("No result for %s: %s.", trial, why))
		}
	}
	for _, check := range e.Checks {
		with := e.run(Head, check)
		switch {
		case e.hasUnknownRunner(check):
			notes = append(notes, fmt.Sprintf("The runner of the check %q is unknown, "+
				"so nothing shows that the same tests ran.", check.Name))
		case with != nil && with.Result != spine.Passed:
			notes = append(notes, fmt.Sprintf("The check %q failed in the run that records single tests, "+
				"so they were not compared. It may be flaky.", check.Name))
		case with != nil && with.Incomplete:
			notes = append(notes, fmt.Sprintf("The results of the check %q could not be read in full, "+
				"so single tests were not compared.", check.Name))
		}
	}
	return notes
}

// hasUnknownRunner is true of a check that may run tests, and in whose trials no runner was seen to start.
func (e Evidence) hasUnknownRunner(check spine.Command) bool {
	wasRun := false
	for trial := range e.Runs {
		ran := e.run(trial, check)
		if ran != nil && ran.hasRunner() {
			return false
		}
		wasRun = wasRun || ran != nil
	}
	return wasRun && mayRunTests(check)
}

// common gives the elements of a that are in b too.
func common(a, b []string) []string { return missing(a, missing(a, b)) }

// firstOf bounds a list of names, and counts those that it leaves out.
func firstOf(names []string, most int) (first []string) {
	const longest = 160
	for _, name := range names[:min(len(names), most)] {
		first = append(first, verify.Clip(name, longest))
	}
	if more := len(names) - most; more > 0 {
		first = append(first, fmt.Sprintf("and %d more", more))
	}
	return first
}

// list names a few tests in a sentence.
func list(names []string) string {
	const most = 5
	return strings.Join(firstOf(names, most), ", ")
}

package proof

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/spine"
)

// failure is how a check fails without the change's code. Its zero value says that it does not.
type failure struct {
	check         string
	tests         []string // that fail there and pass with the change
	didNotCompile bool
	lacksAName    bool

	certain   bool // it has been seen twice, or cannot come by chance
	explained bool // the baseline was red too, or the change edits what failed
}

func (f failure) exists() bool { return f.check != "" }

// failureOf finds a failure that may show the change, if it is no flake.
func (e Evidence) failureOf(check spine.Command) failure {
	without := e.run(OldCode, check)
	with := e.run(Head, check)
	// With no edit to tests, the old code is the very tree that the baseline ran on: twice, where it was red.
	wasRed := !e.HasTests && e.atStart(check) == spine.Red
	wasGreen := !e.HasTests && e.atStart(check) == spine.Passed
	failsWithChange := with != nil && with.Result != spine.Passed
	if wasGreen || failsWithChange || slices.Contains(e.Flaky, check.Name) {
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
		if without.FixtureFailed { // Some runners skip or leave out the tests that depend on it.
			found.tests = append(found.tests, missing(with.with(testresult.Passed), without.ran())...)
		}
		underOtherNames := append(without.replacedIn(with), e.retitledByCode(without, with)...)
		found.tests = common(found.tests, append(with.with(testresult.Passed), underOtherNames...))
	}
	isKnown := without.hasRunner() || with != nil && with.hasRunner() || e.knowsOldRunner(check)
	switch {
	case len(found.tests) > 0:
		found.lacksAName = without.lacksAName()
		found.explained = e.explains(check, without, found.tests)
	case with != nil && with.hasRunner() && len(with.ran()) == 0:
		return failure{}
	case without.didNotCompile():
		found.didNotCompile = true
		found.certain = true
	case len(without.with(testresult.Failed)) > 0:
		return failure{} // What failed does not pass with the change either: it is gone or skipped.
	case !isKnown || wasRed:
		// No test can be named, so only a repeat can tell. Another check's runner may have used the room for it.
		found.explained = len(e.Runs) == mostFurtherRuns
	case len(unreached(without, with)) > 0:
		found.explained = e.explains(check, with, unreached(without, with))
	default:
		return failure{} // The command also does something else, such as linting, and that is what failed.
	}
	return found
}

func (e Evidence) knowsOldRunner(check spine.Command) bool {
	old := e.run(OldTests, check)
	return old != nil && old.hasRunner()
}

// unreached names the tests that run with the change, and that a runner which started without it did not come to.
func unreached(without, with *Run) []string {
	if with == nil || !without.hasRunner() {
		return nil
	}
	return with.lacksIn(without)
}

// failureOfNewFiles covers tests that lie in a new source file, and so cannot be built without the change's code.
func (e Evidence) failureOfNewFiles(check spine.Command) failure {
	with := e.run(Head, check)
	earlier := e.earlierRuns(check)
	if with == nil || len(earlier) == 0 {
		return failure{}
	}
	// An old test may have the same bare name as a new one.
	old := namesIn(earlier, testresult.Passed, testresult.Failed, testresult.Skipped)
	added := missing(with.with(testresult.Passed), old)
	for _, test := range e.newTests {
		if test.inNewCode && test.isAmong(added) {
			return failure{check: check.Name, didNotCompile: true, certain: true}
		}
	}
	return failure{}
}

// explains reports whether the named tests of a run have a reason, other than chance, to fail on the old code:
// the check was red, or the change adds one of them, or edits it or what it relies on.
func (e Evidence) explains(check spine.Command, ran *Run, names []string) bool {
	if e.atStart(check) == spine.Red {
		return true
	}
	if old := e.run(OldTests, check); old != nil {
		differing := old.with(testresult.Failed)
		if old.canBeCompared() {
			differing = append(differing, ran.lacksIn(old)...)
			differing = append(differing, old.with(testresult.Skipped)...)
		}
		if len(common(names, differing)) > 0 {
			return true
		}
	}
	isDefined := func(test definedTest) bool { return test.isAmong(names) }
	if slices.ContainsFunc(e.newTests, isDefined) || slices.ContainsFunc(e.editedTests, isDefined) {
		return true
	}
	return slices.ContainsFunc(e.unreadEdits, func(file string) bool {
		// A file that holds tests bears on those alone. Data and helpers may bear on any.
		own := ran.inFile(file)
		return len(own) == 0 || len(common(names, own)) > 0
	})
}

// holds reports whether a failure is no flake, as far as the further runs can tell.
func (e Evidence) holds(found failure, check spine.Command) bool {
	if again := e.run(OldCodeAgain, check); again != nil {
		return again.failed()
	}
	return found.certain || found.explained
}

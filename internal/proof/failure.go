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
		found.tests = common(found.tests, with.with(testresult.Passed))
	}
	isKnown := without.hasRunner() || with != nil && with.hasRunner() || e.knowsOldRunner(check)
	switch {
	case len(found.tests) > 0:
		found.explained = slices.ContainsFunc(found.tests, func(name string) bool { return e.isEdited(name, check) })
	case with != nil && with.hasRunner() && len(with.ran()) == 0:
		return failure{}
	case without.didNotCompile():
		found.didNotCompile = true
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
			return failure{check: check.Name, didNotCompile: true, certain: true}
		}
	}
	return failure{}
}

// isEdited reports whether the change adds a test, or edits it or what it expects.
func (e Evidence) isEdited(name string, check spine.Command) bool {
	if old := e.run(OldTests, check); old != nil {
		isNew := old.canBeCompared() && !slices.Contains(old.ran(), name)
		if isNew || slices.Contains(old.with(testresult.Failed), name) {
			return true
		}
	}
	return definesName(e.newTests, name) || definesName(e.editedTests, name)
}

// holds reports whether a failure is no flake, as far as the trials can tell.
func (e Evidence) holds(found failure, check spine.Command) bool {
	if again := e.run(OldCodeAgain, check); again != nil {
		return again.failed()
	}
	return found.certain || found.explained
}

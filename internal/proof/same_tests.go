package proof

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/spine"
)

// oldFailures lists what fails when the tests as they were run on the change's code.
func (e Evidence) oldFailures(check spine.Command) []string {
	old := e.run(OldTests, check)
	if old == nil || !old.failed() || slices.Contains(e.Flaky, check.Name) {
		return nil
	}
	failures := old.with(testresult.Failed)
	switch {
	case old.didNotCompile():
		return append(failures, fmt.Sprintf("tests of the check %q, which no longer compile", check.Name))
	case len(failures) == 0 && !old.hasRunner():
		return []string{fmt.Sprintf("the check %q", check.Name)}
	}
	return failures
}

// warnings says how a check's pass means less than it seems to.
func (e Evidence) warnings(check spine.Command) (found []string) {
	old := e.run(OldTests, check)
	stillRed := e.atStart(check) == spine.Red && len(e.oldFailures(check)) > 0
	if stillRed && e.HasCode && !old.didNotCompile() {
		found = append(found, fmt.Sprintf("The check %q was red, and is still red on the new code with the tests "+
			"as they were. It passes only with the edits to tests.", check.Name))
	}
	now := e.run(Head, check)
	if !now.canBeCompared() {
		return found
	}
	earlier := e.earlierRuns(check)
	if len(now.ran()) == 0 {
		ranBefore := len(namesIn(earlier, testresult.Passed, testresult.Failed)) > 0
		if ranBefore || now.hasRunner() && !e.anyTestRan() {
			return append(found, fmt.Sprintf("No test ran at all in the check %q.", check.Name))
		}
	}
	gone := e.hidden(old, now)
	for _, before := range earlier {
		gone = append(gone, missing(e.goneFrom(before, now), gone)...)
	}
	silenced := common(now.with(testresult.Skipped), namesIn(earlier, testresult.Passed, testresult.Failed))
	passesAlthough := fmt.Sprintf("The check %q passes although these tests fail: ", check.Name)
	found = appendList(found, passesAlthough, e.ignoredFailures(check))
	found = appendList(found, "Tests that ran before this change no longer run: ", gone)
	found = appendList(found, "Tests that ran before this change are now skipped: ", silenced)
	return appendList(found, "New tests are skipped: ", missing(e.newlySkipped(old, now), silenced))
}

// earlierRuns gives the run that shows what the edits to tests keep from running, and the one that shows what the
// code does, as far as they were made and read in full.
func (e Evidence) earlierRuns(check spine.Command) []*Run {
	return slices.DeleteFunc([]*Run{e.run(OldTests, check), e.run(OldCode, check)}, func(ran *Run) bool {
		return ran == nil || ran.Incomplete
	})
}

// namesIn names the tests that ended in one of these ways in any of the runs.
func namesIn(runs []*Run, statuses ...testresult.Status) (names []string) {
	for _, ran := range runs {
		names = append(names, missing(ran.with(statuses...), names)...)
	}
	return names
}

// ignoredFailures names the tests that fail although their check passes, but for those that it has always let fail.
func (e Evidence) ignoredFailures(check spine.Command) []string {
	failing := e.run(Head, check).with(testresult.Failed)
	if e.atStart(check) == spine.Red {
		return failing
	}
	earlier := e.earlierRuns(check)
	tolerated := missing(namesIn(earlier, testresult.Failed), namesIn(earlier, testresult.Passed))
	if old := e.run(OldTests, check); old.canBeCompared() {
		tolerated = common(tolerated, old.all())
	}
	return missing(failing, tolerated)
}

// dodged names the failing tests that no longer run, or no longer fail their check.
// Where none runs at all, it names all that did.
func (e Evidence) dodged(check spine.Command) []string {
	now := e.run(Head, check)
	if !now.canBeCompared() {
		return nil
	}
	absent := e.hidden(e.run(OldTests, check), now)
	if without := e.run(OldCode, check); without != nil {
		absent = append(absent, missing(e.goneFrom(without, now), absent)...)
	}
	if len(now.ran()) == 0 {
		return absent
	}
	failed := namesIn(e.earlierRuns(check), testresult.Failed)
	// A test that was mended may be all that kept the check red.
	if mended := common(failed, now.with(testresult.Passed)); len(mended) > 0 {
		return common(absent, failed)
	}
	return append(common(absent, failed), e.ignoredFailures(check)...)
}

func (r *Run) canBeCompared() bool { return r != nil && r.Result == spine.Passed && !r.Incomplete }

func (e Evidence) anyTestRan() bool {
	return slices.ContainsFunc(e.Runs[Head], func(r Run) bool { return len(r.ran()) > 0 })
}

func appendList(sentences []string, lead string, names []string) []string {
	if len(names) == 0 {
		return sentences
	}
	return append(sentences, lead+list(names)+".")
}

// goneFrom names the tests that ran and are not there now. Where as many others run, they are taken for renamed.
func (e Evidence) goneFrom(before, now *Run) []string {
	gone := missing(before.lacksIn(now), e.movedOut(before, now))
	if added := now.lacksIn(before); len(added) >= len(gone) {
		return nil
	}
	return gone
}

// hidden names the tests that no longer run and cannot have been renamed, so that new tests do not make up for them:
// the change only adds to the tests, or they are still defined as they were named.
func (e Evidence) hidden(old, now *Run) (names []string) {
	if old == nil || old.Incomplete || old.DidNotCompile {
		return nil
	}
	reported := now.all()
	added := missing(reported, old.all())
	for _, name := range missing(old.lacksIn(now), e.movedOut(old, now)) {
		isDefinedButSilent := slices.ContainsFunc(e.keptTests, func(test definedTest) bool {
			return test.isAmong([]string{name}) && !test.isAmong(reported)
		})
		if (!e.cutsTests || isDefinedButSilent) && !isExtendedIn(added, name) {
			names = append(names, name)
		}
	}
	return names
}

// newlySkipped names the skipped tests that the change adds, but for those that are meant for another system.
func (e Evidence) newlySkipped(old, now *Run) []string {
	if old == nil {
		return nil
	}
	added := missing(now.with(testresult.Skipped), old.all())
	if renamed := missing(old.with(testresult.Skipped), now.all()); len(renamed) >= len(added) {
		return nil
	}
	elsewhere := e.forOtherSystems()
	added = slices.DeleteFunc(added, func(name string) bool { return definesName(elsewhere, name) })
	if old.Incomplete || old.failed() { // An old test may be missing there, so only the diff tells what is new.
		return slices.DeleteFunc(added, func(name string) bool { return !definesName(e.newTests, name) })
	}
	return added
}

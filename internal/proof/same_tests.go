package proof

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/lazy"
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
	// One of these shows what the edits to tests keep from running, and the other what the code does.
	var earlier []*Run
	for _, ran := range []*Run{old, e.run(OldCode, check)} {
		if ran != nil && !ran.Incomplete {
			earlier = append(earlier, ran)
		}
	}
	if len(now.ran()) == 0 {
		ranBefore := slices.ContainsFunc(earlier, func(ran *Run) bool { return len(ran.ran()) > 0 })
		if ranBefore || now.hasRunner() && !e.anyTestRan() {
			return append(found, fmt.Sprintf("No test ran at all in the check %q.", check.Name))
		}
	}
	gone := e.hidden(old, now)
	var silenced []string
	for _, before := range earlier {
		gone = append(gone, missing(goneFrom(before, now), gone)...)
		silenced = append(silenced, missing(common(now.with(testresult.Skipped), before.ran()), silenced)...)
	}
	found = appendList(found, "Tests that ran before this change no longer run: ", gone)
	found = appendList(found, "Tests that ran before this change are now skipped: ", silenced)
	return appendList(found, "New tests are skipped: ", missing(e.newlySkipped(old, now), silenced))
}

// dodged names the failing tests that no longer run. Where none runs at all, it names all that did.
func (e Evidence) dodged(check spine.Command) []string {
	now := e.run(Head, check)
	if !now.canBeCompared() {
		return nil
	}
	var absent, failed []string
	if old := e.run(OldTests, check); old != nil {
		absent = e.hidden(old, now)
		failed = old.with(testresult.Failed)
	}
	if without := e.run(OldCode, check); without != nil {
		absent = append(absent, missing(goneFrom(without, now), absent)...)
		failed = append(failed, without.with(testresult.Failed)...)
	}
	if len(now.ran()) == 0 {
		return absent
	}
	return common(absent, failed)
}

func (r *Run) canBeCompared() bool { return r != nil && r.Result == spine.Passed && !r.Incomplete }

func (e Evidence) anyTestRan() bool {
	return slices.ContainsFunc(e.Runs[Head], func(r Run) bool { return len(r.ran()) > 0 })
}

func appendList(warnings []string, lead string, names []string) []string {
	if len(names) == 0 {
		return warnings
	}
	return append(warnings, lead+list(names)+".")
}

// goneFrom names the tests that ran and are not there now. Where as many others run, they are taken for renamed.
func goneFrom(before, now *Run) []string {
	gone := missing(before.ran(), now.all())
	if added := missing(now.ran(), before.all()); len(added) >= len(gone) {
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
	for _, name := range missing(old.ran(), reported) {
		isDefinedButSilent := slices.ContainsFunc(e.keptTests, func(test definedTest) bool {
			return test.isAmong([]string{name}) && !test.isAmong(reported)
		})
		if (!e.cutsTests || isDefinedButSilent) && !isExtendedIn(added, name) {
			names = append(names, name)
		}
	}
	return names
}

// nameWord leaves out words with digits, which may be chosen at random.
var nameWord = lazy.Regexp(`\b[\pL_]+\b`)

// isExtendedIn reports whether one of names has all the words of a name, as when a test gains a group or parameters.
func isExtendedIn(names []string, name string) bool {
	words := nameWord().FindAllString(name, -1)
	return slices.ContainsFunc(names, func(other string) bool {
		return len(missing(words, nameWord().FindAllString(other, -1))) == 0
	})
}

// newlySkipped names the skipped tests that the change adds.
func (e Evidence) newlySkipped(old, now *Run) []string {
	if old == nil {
		return nil
	}
	added := missing(now.with(testresult.Skipped), old.all())
	if renamed := missing(old.with(testresult.Skipped), now.all()); len(renamed) >= len(added) {
		return nil
	}
	if old.Incomplete || old.failed() { // An old test may be missing there, so only the diff tells what is new.
		return slices.DeleteFunc(added, func(name string) bool { return !definesName(e.newTests, name) })
	}
	return added
}

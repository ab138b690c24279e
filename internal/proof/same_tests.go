package proof

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/spine"
)

// oldFailures lists what fails when the tests as they were run on the change's code.
func (e Evidence) oldFailures(check spine.Command) []string {
	old := e.run(OldTests, check)
	if old == nil || !old.failed() || slices.Contains(e.Flaky, check.Name) || e.hadNoTests(check) {
		return nil
	}
	failures := old.failures()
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
	now := e.run(Head, check)
	if e.atStart(check) == spine.Red {
		return now.failures()
	}
	earlier := e.earlierRuns(check)
	tolerated := missing(namesIn(earlier, testresult.Failed), namesIn(earlier, testresult.Passed))
	if old := e.run(OldTests, check); old.canBeCompared() {
		tolerated = common(tolerated, old.all())
	}
	// A fixture that failed in every earlier run has always been let fail too.
	hadGoodFixtures := slices.ContainsFunc(earlier, func(ran *Run) bool { return !ran.FixtureFailed })
	if hadGoodFixtures {
		return missing(now.failures(), tolerated)
	}
	return missing(now.with(testresult.Failed), tolerated)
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
	if len(gone) == 0 {
		return nil
	}
	added := now.lacksIn(before)
	if before == e.run(OldCode, spine.Command{Name: now.Name}) {
		// The new tests were there too, and only could not run. They are no other test's new name.
		added = withoutNamesOf(e.newOnOldCode(), added)
		gone = missing(gone, e.retitledByCode(before, now))
	}
	if len(added) >= len(gone) {
		return nil
	}
	return gone
}

// newOnOldCode gives the new tests that the old code has a place for.
func (s *Split) newOnOldCode() []definedTest {
	return slices.DeleteFunc(slices.Clone(s.newTests), func(test definedTest) bool { return test.inNewCode })
}

// retitledByCode names the new tests that ran on the old code and pass under another name now,
// as when the title of their group holds a value from the code.
func (e Evidence) retitledByCode(without, with *Run) (names []string) {
	newTests := e.newOnOldCode()
	newNames := map[string][]string{} // by file
	for _, test := range with.onlyIn(without) {
		if test.Status == testresult.Passed {
			newNames[test.File] = append(newNames[test.File], test.Name)
		}
	}
	for _, old := range without.onlyIn(with) {
		hasBothNames := func(test definedTest) bool {
			return test.isAmong([]string{old.Name}) && test.isAmong(newNames[old.File])
		}
		if slices.ContainsFunc(newTests, hasBothNames) {
			names = append(names, old.Name)
		}
	}
	return names
}

func withoutNamesOf(tests []definedTest, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return definesName(tests, name) })
}

// hidden names the tests that no longer run and cannot have been renamed, so that new tests do not make up for them.
func (e Evidence) hidden(old, now *Run) (names []string) {
	if old == nil || old.Incomplete || old.DidNotCompile {
		return nil
	}
	gone := missing(old.lacksIn(now), e.movedOut(old, now))
	reported := now.all()
	added := missing(reported, old.all())
	for _, test := range old.onlyIn(now) {
		if slices.Contains(gone, test.Name) && !e.mayBeRenamed(test, reported, added) && !isExtendedIn(added, test.Name) {
			names = append(names, test.Name)
		}
	}
	return names
}

// mayBeRenamed reports whether the diff can have given a test another name: it moves or removes the test's definition,
// or it changes a line of the test's file. Of the names that are reported now, added has those that the old tests lack.
func (e Evidence) mayBeRenamed(test testresult.Test, reported, added []string) bool {
	name := []string{test.Name}
	for _, kept := range e.keptTests {
		if !kept.isAmong(name) {
			continue
		}
		if !kept.isAmong(reported) {
			return false // It is still defined as it was named, and nothing reports it.
		}
		hasMoved := kept.isAmong(withoutNamesOf(e.newTests, added))
		// Go gives the folder for a file, and a test that is still reported has only lost a subtest.
		lostASubtest := test.File == path.Dir(kept.path) && e.cutLines[kept.path] != nil
		if hasMoved || lostASubtest {
			return true
		}
	}
	if definesName(e.removedTests, test.Name) {
		return true
	}
	for file, lines := range e.cutLines {
		if len(namesFrom(file, []testresult.Test{test})) > 0 {
			return true
		}
		// A macro, or a language that is not read, may have defined the test in a line that holds the end of its name.
		mayHoldIt := test.File == "" || languageOf(file) == nil
		if mayHoldIt && holdsWord(lines, regexp.QuoteMeta(lastWordOf(test.Name))) {
			return true
		}
		// So may a mixin or a table. The number or the parameters of one case could be in any line.
		if e.isShared(file) && holdsWord(lines, regexp.QuoteMeta(lastWordOf(familyOf(test)))) {
			return true
		}
	}
	return false
}

// isShared reports whether the edits to a file of tests can bear on tests that it does not define.
func (s *Split) isShared(file string) bool {
	isInFile := func(test definedTest) bool { return test.path == file }
	hadTests := slices.ContainsFunc(slices.Concat(s.keptTests, s.removedTests), isInFile)
	return !hadTests || slices.Contains(s.unreadEdits, file)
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
	added = withoutNamesOf(e.forOtherSystems(), added)
	added = slices.DeleteFunc(added, e.hasOnlyMoved)
	if old.Incomplete || old.failed() { // An old test may be missing there, so only the diff tells what is new.
		return slices.DeleteFunc(added, func(name string) bool { return !definesName(e.newTests, name) })
	}
	return added
}

// hasOnlyMoved reports whether a name is that of an old test which the change moves to a source file, unedited.
// The run of the old tests lacks it there.
func (e Evidence) hasOnlyMoved(name string) bool {
	isMoved := func(test definedTest) bool { return e.OldTests.Write[test.path] != nil && test.isAmong([]string{name}) }
	isWritten := definesName(e.newTests, name) || definesName(e.editedTests, name)
	return !isWritten && slices.ContainsFunc(e.keptTests, isMoved)
}

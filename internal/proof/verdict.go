package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// The verdicts.
const (
	Tested   = "tested"
	Untested = "untested"
)

// mostNamed is how many tests one sentence names.
const mostNamed = 5

// Findings is what the further runs show.
type Findings struct {
	spine.Proof
	Warnings []string
	// Dodged names tests that are still there, and that the change keeps from running or from failing their check.
	Dodged []string
	// LacksTest says that code changed, and that the further runs ran and no test failed without it.
	LacksTest bool
}

// Judge says what the further runs show.
func (e Evidence) Judge() Findings {
	var f Findings
	f.Verdict, f.Reason = e.verdict()
	f.LacksTest = f.Verdict == Untested && e.HasCode && len(e.Runs[OldCode]) > 0 && e.Missed[OldCodeAgain] == ""
	var oldFailures []string
	for _, check := range e.Checks {
		oldFailures = append(oldFailures, e.oldFailures(check)...)
		f.Warnings = append(f.Warnings, e.warnings(check)...)
		f.Dodged = append(f.Dodged, e.dodged(check)...)
	}
	const mostListed = 20
	f.OldFailures = firstOf(oldFailures, mostListed)
	f.Dodged = firstOf(f.Dodged, mostListed)
	f.Warnings = append(f.Warnings, e.neverRun()...)
	f.NotShown = e.notShown()
	return f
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
	caveat := ""
	for _, found := range failures {
		tests = append(tests, missing(found.tests, tests)...)
		if found.lacksAName {
			caveat = " The old code lacks a name that is used, and that may be all that this shows."
		}
	}
	if len(tests) == 1 {
		return quotedList(tests) + " fails without this change's code, and passes with it." + caveat
	}
	if len(tests) > 1 {
		return quotedList(tests) + " fail without this change's code, and pass with it." + caveat
	}
	if i := slices.IndexFunc(failures, func(found failure) bool { return !found.didNotCompile }); i >= 0 {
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
	case !slices.ContainsFunc(e.Checks, e.mayRunTests):
		return "The loop has no check that runs tests."
	case e.Missed[OldCode] != "" && e.HasTests, e.Missed[OldCodeAgain] != "":
		return "It was not shown whether a test fails without this change's code."
	case inDoubt != "":
		return fmt.Sprintf("The check %q failed without this change's code, but it may be flaky, "+
			"or what failed is no test that passes with the change.", inDoubt)
	case !e.HasTests:
		return "No test shows this change: it adds none, and none fails without it."
	}
	return "No test shows this change: its tests pass without its code too."
}

// notShown says which further runs were not made, and for which checks single tests could not be compared.
func (e Evidence) notShown() (notes []string) {
	for _, kind := range []FurtherRun{OldCode, OldTests, Head, OldCodeAgain} {
		if why := e.Missed[kind]; why != "" {
			notes = append(notes, fmt.Sprintf("No result for %s: %s.", kind, why))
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
	var elsewhere []string
	for _, test := range e.forOtherSystems() {
		elsewhere = append(elsewhere, test.String())
	}
	return appendList(notes, "New tests depend on the system, and did not run on this one: ", elsewhere)
}

// hasUnknownRunner is true of a check that may run tests, and in whose further runs no runner was seen to start.
func (e Evidence) hasUnknownRunner(check spine.Command) bool {
	return len(e.runsOf(check)) > 0 && !e.sawRunner(check) && e.mayRunTests(check)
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
func list(names []string) string { return strings.Join(firstOf(names, mostNamed), ", ") }

// quotedList is for the subject of a sentence, where a name of several words would run into the verb.
func quotedList(names []string) string {
	listed := firstOf(names, mostNamed)
	for i := range min(len(names), mostNamed) {
		if strings.Contains(listed[i], " ") {
			listed[i] = `"` + listed[i] + `"`
		}
	}
	return strings.Join(listed, ", ")
}

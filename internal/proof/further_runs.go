package proof

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// FurtherRun is one more run of the checks on a verified change. Its value says what is run, for people.
type FurtherRun string

// The further runs, in the order in which they are made.
const (
	OldCode      FurtherRun = "the tests without the change's code"
	OldTests     FurtherRun = "the old tests on the new code"
	Head         FurtherRun = "the change's own tests, one by one"
	OldCodeAgain FurtherRun = "the tests without the change's code, once more" // with no hooks in the runners
)

// mostFurtherRuns bounds the time that they add to a beat. A failure is repeated only if that leaves room.
const mostFurtherRuns = 3

// Run is how a check went in a further run.
type Run struct {
	verify.Run
	testresult.Results
}

// Evidence is what is known of a change whose checks have passed.
type Evidence struct {
	Split
	Base    fs.FS // the tree that the change starts from
	Checks  []spine.Command
	AtStart []verify.Run // the baseline's checks, if the change starts from the base
	Flaky   []string     // names the checks that both passed and failed on one commit

	Runs   map[FurtherRun][]Run
	Missed map[FurtherRun]string // why a further run has no runs
}

// Next gives the next further run that can show something, and the checks to run in it. It gives none at the end.
func (e Evidence) Next() (FurtherRun, []spine.Command) {
	checks := slices.DeleteFunc(slices.Clone(e.Checks), onlyLints)
	for _, kind := range []FurtherRun{OldCode, OldTests, Head, OldCodeAgain} {
		_, ran := e.Runs[kind]
		wasAttempted := ran || e.Missed[kind] != ""
		if !wasAttempted && len(checks) > 0 && e.needs(kind) {
			return kind, checks
		}
	}
	return "", nil
}

func (e Evidence) needs(kind FurtherRun) bool {
	if !e.HasCode && !e.HasTests {
		return false
	}
	switch kind {
	case OldCode:
		return e.HasCode
	case OldTests:
		return e.HasTests
	case Head:
		// The tests may be the project's first, so that no runner has been seen to start without them.
		mayBringRunner := !e.HasCode && len(e.newTests) > 0
		return mayBringRunner || e.knowsRunner(OldCode) || e.knowsRunner(OldTests)
	}
	return len(e.Runs) < mostFurtherRuns && slices.ContainsFunc(e.Checks, func(check spine.Command) bool {
		found := e.failureOf(check)
		return found.exists() && !found.certain
	})
}

func (e Evidence) knowsRunner(kind FurtherRun) bool {
	return slices.ContainsFunc(e.Runs[kind], Run.hasRunner)
}

// run gives nil if the check was not run in the further run.
func (e Evidence) run(kind FurtherRun, check spine.Command) *Run {
	runs := e.Runs[kind]
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.Name == check.Name }); i >= 0 {
		return &runs[i]
	}
	return nil
}

// atStart gives "" where the baseline does not say.
func (e Evidence) atStart(check spine.Command) spine.CheckResult {
	if i := slices.IndexFunc(e.AtStart, func(r verify.Run) bool { return r.Name == check.Name }); i >= 0 {
		return e.AtStart[i].Result
	}
	return ""
}

func (r Run) hasRunner() bool { return len(r.Runners) > 0 }

// failed is true of a missing program too, since a test may call one that the change adds.
func (r Run) failed() bool { return r.ExitCode > 0 }

var compilerError = anyOf(
	`\.go:\d+:\d+: (?:undefined: |\S+ undefined |too many |not enough |cannot use |unknown field )`,
	`\berror(?: TS\d+| CS\d+|\[E\d+\]):`,
	`cannot find symbol|[uU]nresolved reference|undefined reference to|error: .*(?:undeclared|implicit declaration)`,
)

// didNotCompile also hears a compiler that stops the command before any runner starts.
func (r Run) didNotCompile() bool {
	return r.failed() && (r.DidNotCompile || len(r.Tests) == 0 && compilerError().MatchString(r.Output))
}

var unknownName = anyOf(
	`\bAttributeError: (?:module|type object) |\bModuleNotFoundError\b|\bImportError: cannot import name`,
	`\bTypeError: .* is not a (?:function|constructor)\b|\bCannot find module\b`,
	`\bundefined method .* for [A-Z]|\buninitialized constant\b|\bCall to undefined (?:function|method)\b`,
)

// lacksAName is what a language with no compiler has in place of didNotCompile.
func (r Run) lacksAName() bool { return unknownName().MatchString(r.Output) }

// with names the tests that ended in one of these ways.
func (r Run) with(statuses ...testresult.Status) (names []string) {
	for _, test := range r.Tests {
		if slices.Contains(statuses, test.Status) {
			names = append(names, test.Name)
		}
	}
	return names
}

// failures names the tests that failed, or else says that a fixture did.
func (r Run) failures() []string {
	names := r.with(testresult.Failed)
	if len(names) == 0 && r.FixtureFailed {
		return []string{fmt.Sprintf("a set-up or tear-down in the check %q", r.Name)}
	}
	return names
}

func (r Run) inFile(file string) (names []string) {
	for _, test := range r.Tests {
		if test.File == file {
			names = append(names, test.Name)
		}
	}
	return names
}

func (r Run) ran() []string { return r.with(testresult.Passed, testresult.Failed) }

func (r Run) all() []string { return r.with(testresult.Passed, testresult.Failed, testresult.Skipped) }

var (
	testWord = lazy.Regexp(`(?i)test|spec\b|\b(?:jest|mocha|phpunit|tox|nox|bats|e2e)\b`)
	lintWord = anyOf(
		`(?i)lint|fmt\b|\bformat\b|\btype-?check`,
		`\b(?:vet|clippy|staticcheck|ruff|flake8|black|isort|mypy|pyright|prettier|biome|rubocop|phpstan|shellcheck)\b`,
	)
	buildWord = lazy.Regexp(`(?i)\b(?:build|compile|tsc)\b`)
	// An option, such as --format, does not say what a command is for.
	commandOption = lazy.Regexp(`\s--?\w\S*`)
	// A further command may be anything. A folder of tests, and the shell's own test, run none.
	chained  = lazy.Regexp(`[;&|\n]`)
	notTests = lazy.Regexp(`\s(?:\./)?(?:tests|specs?/|test/)\S*|\btest -[a-z] `)
)

// onlyLints reports whether a check reads the code and runs no test. On a tree that is half of a change it may fail
// for no reason to do with tests, such as a helper that nothing uses.
func onlyLints(check spine.Command) bool {
	check.Run = strings.ReplaceAll(check.Run, "--noEmit", "typecheck")
	return isOnly(lintWord, check)
}

// mayRunTests is false of a check that says that it only lints or builds, unless a runner was seen to start in it.
func (e Evidence) mayRunTests(check spine.Command) bool {
	return e.sawRunner(check) || !onlyLints(check) && !isOnly(buildWord, check)
}

func (e Evidence) sawRunner(check spine.Command) bool {
	return slices.ContainsFunc(e.runsOf(check), Run.hasRunner)
}

// runsOf gives all the further runs of a check, in no order.
func (e Evidence) runsOf(check spine.Command) (runs []Run) {
	for kind := range e.Runs {
		if ran := e.run(kind, check); ran != nil {
			runs = append(runs, *ran)
		}
	}
	return runs
}

// isOnly goes by the check's name, or else by its command if that is a single one.
func isOnly(kind lazy.Pattern, check spine.Command) bool {
	if testWord().MatchString(check.Name + " " + notTests().ReplaceAllString(check.Run, "")) {
		return false
	}
	command := commandOption().ReplaceAllString(check.Run, "")
	return kind().MatchString(check.Name) || kind().MatchString(command) && !chained().MatchString(check.Run)
}

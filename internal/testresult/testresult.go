// Package testresult gets the results of single tests from a command, without changing the command.
//
// Variables make each runner load a hook, which writes a report for each process into one folder. A hook hides that
// folder from the runner's children, so a runner that a test starts is not recorded. Hooks can change a command's
// output and exit status, so a recorded run must never decide a verdict.
package testresult

// Status is how one test ended.
type Status string

// An expected failure, and a test that is only planned, count as skipped: they show nothing.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test, subtest or case of a parametrised test. Its texts are on one line and hold no secret,
// but the tested code chose them: escape them wherever they are shown.
type Test struct {
	// Name is unique among a run's tests. It holds no temporary path, time or line number,
	// so it is the same on the base and on a change.
	Name   string
	Status Status
	Runner string
	File   string // relative to the worktree; for Go, the package's folder; "" where the runner does not say
}

// Results is what one command showed.
type Results struct {
	// Runners are those that were seen to start, even if they reported no test. Empty means that the runner is unknown.
	Runners []string
	Tests   []Test // sorted by name

	// DidNotCompile says that some tests could not be built or imported. Others may have run.
	DidNotCompile bool

	// FixtureFailed says that a set-up or tear-down which tests share failed. It is not listed as a test, which would
	// vanish once it is mended. The tests that it kept from running are failed, skipped or missing, by the runner.
	FixtureFailed bool

	// Incomplete says that a report was too large, damaged or not written again, so a missing test may have run.
	Incomplete bool
}

// The runners, as they are shown to people.
const (
	goTest   = "go test"
	pytest   = "pytest"
	unittest = "unittest"
	nodeTest = "node:test"
	jest     = "Jest"
	vitest   = "Vitest"
	mocha    = "Mocha"
	cargo    = "cargo test"
	rspec    = "RSpec"
	phpunit  = "PHPUnit"
	junit    = "JUnit XML"
)

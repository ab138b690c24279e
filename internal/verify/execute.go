// Package verify runs the commands that prove work done.
package verify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Run is how one command went.
type Run struct {
	spine.Check
	Output      string // scrubbed, and trimmed to what matters in at most 8 KB
	Fingerprint string // equal for the same failure; empty for a pass
}

// Execute runs a command with sh in the sandbox's worktree. One that could not start,
// was cancelled, or exits as a shell does for a missing program, is CannotRun.
func Execute(ctx context.Context, box *proc.Sandbox, c spine.Command, secrets *secret.Set) Run {
	var out capture
	began := time.Now()
	err := box.Run(ctx, proc.Command{Args: []string{"sh", "-c", c.Run}, Stdout: &out, Stderr: &out})
	run := Run{Check: spine.Check{Name: c.Name, Command: secrets.Scrub(c.Run)}}
	run.Millis = time.Since(began).Milliseconds()
	run.Result, run.ExitCode = resultOf(err)
	if run.ExitCode == noExitCode {
		fmt.Fprintf(&out, "\nthe command did not run to its end: %v\n", err)
	}
	text := out.text(secrets, box.Work())
	run.Output = trim(text)
	if run.Result != spine.Passed {
		run.Fingerprint = fingerprint(run.Check, text, box.Work())
	}
	return run
}

const noExitCode = -1

func resultOf(err error) (spine.CheckResult, int) {
	const notExecutable, notFound = 126, 127
	exit, exited := errors.AsType[*proc.ExitError](err)
	switch {
	case err == nil:
		return spine.Passed, 0
	case !exited:
		return spine.CannotRun, noExitCode
	case exit.Code == notExecutable || exit.Code == notFound:
		return spine.CannotRun, exit.Code
	}
	return spine.Red, exit.Code
}

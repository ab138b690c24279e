// Package verify runs the commands that prove work done.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	// Changed names the tracked files that the command changed. Its pass then proves nothing of the commit.
	Changed []string
}

// Execute runs a command with sh in the sandbox's worktree. One that could not start,
// was cancelled, or exits as a shell does for a missing program, is CannotRun.
// env is added to the sandbox's environment.
func Execute(ctx context.Context, box *proc.Sandbox, c spine.Command, secrets *secret.Set, env ...string) Run {
	return Tee(ctx, box, c, secrets, io.Discard, env...)
}

// Tee is Execute that also writes all of the output, unscrubbed, to whole.
func Tee(
	ctx context.Context, box *proc.Sandbox, c spine.Command, secrets *secret.Set, whole io.Writer, env ...string,
) Run {
	var out capture
	both := io.MultiWriter(&out, whole)
	began := time.Now()
	err := box.Run(ctx, proc.Command{Args: []string{"/bin/sh", "-c", c.Run}, Env: env, Stdout: both, Stderr: both})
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

// staysUp outlives a command that puts its program in the background and succeeds, as pg_ctl start does.
// The sandbox would end that program together with the command.
const staysUp = `/bin/sh -c "$1" && exec sleep 2147483647`

// Serve runs a service until it fails or ctx ends. Either way the result is Red, with what it printed.
func Serve(ctx context.Context, box *proc.Sandbox, c spine.Command, secrets *secret.Set, env ...string) Run {
	var out capture
	args := []string{"/bin/sh", "-c", staysUp, "sh", c.Run}
	err := box.Run(ctx, proc.Command{Args: args, Env: env, Stdout: &out, Stderr: &out})
	run := Run{Check: spine.Check{Name: c.Name, Command: secrets.Scrub(c.Run), Result: spine.Red}, Fingerprint: c.Name}
	_, run.ExitCode = resultOf(err)
	if run.ExitCode == noExitCode && ctx.Err() == nil {
		fmt.Fprintf(&out, "\nthe service could not be run: %v\n", err)
	}
	run.Output = trim(out.text(secrets, box.Work()))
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

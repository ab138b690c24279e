package work

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// workspace is a fresh checkout in a sandbox with a home of its own.
type workspace struct {
	sandbox    *proc.Sandbox
	tree       *gitrepo.Worktree
	commit     string
	unrecorded bool // an agent has had the chance to write since the last record
}

// discard removes a workspace while the beat goes on. What that leaves goes with the scratch folder.
func (r *run) discard(w *workspace) {
	if w != nil {
		r.Removals.Go(func() { _ = w.sandbox.Close() })
	}
}

func (r *run) isolated() bool { return r.Loop.Isolation != "off" }

// checkOut makes a workspace, for agent if that is not nil.
func (r *run) checkOut(ctx context.Context, commit string, agent *engine.Engine) (*workspace, error) {
	options := proc.Options{Root: filepath.Join(r.Scratch, "box-"+rand.Text()[:8]), Environ: r.Environ, Isolate: r.isolated(), Hidden: r.Hidden}
	if agent != nil {
		options = agent.Needs(options)
	}
	sandbox, err := proc.NewSandbox(options)
	if err != nil {
		return nil, err
	}
	w := &workspace{sandbox: sandbox, commit: commit}
	w.tree, err = r.Repo.Checkout(ctx, commit, sandbox.Work(), func(name string) bool {
		// The config would show the agent the holdout commands.
		return spine.IsEvidence(name) || name == r.ConfigPath && len(r.Loop.Holdout.List) > 0
	})
	if err == nil {
		err = sandbox.Give(sandbox.Work())
		w.tree.Ready()
	}
	if err != nil {
		r.discard(w)
		return nil, err
	}
	return w, nil
}

// setUp runs the setup commands, and gives the first that does not pass.
func (r *run) setUp(ctx context.Context, w *workspace) (failed *verify.Run) {
	for _, command := range r.Setup {
		if ran := r.execute(ctx, w, command); ran.Result != spine.Passed {
			return &ran
		}
	}
	return nil
}

func (r *run) execute(ctx context.Context, w *workspace, command spine.Command) verify.Run {
	ran := verify.Execute(ctx, w.sandbox, command, r.Secrets)
	if ctx.Err() != nil {
		return ran
	}
	r.say("%s: %s %s in %s", command.Name, command.Run, ran.Result, units.Millis(ran.Millis))
	if ran.Result != spine.Passed {
		quoted := safetext.Quote(r.Log)
		fmt.Fprint(quoted, ran.Output)
		quoted.Close()
	}
	return ran
}

// openBench readies the agent's workspace. What would keep the work from being proved is found here, before any spend.
func (r *run) openBench(ctx context.Context) (err error) {
	if r.bench != nil {
		return nil
	}
	done := r.step(spine.Setup)
	defer func() { done(err == nil) }()
	r.bench, err = r.checkOut(ctx, r.head(), r.Engines.Maker)
	if err != nil {
		return &ending{outcome: spine.Failed, reason: err.Error(), next: handoff.TryAgainFree}
	} else if !r.writes() {
		return nil
	}
	if failed := r.setUp(ctx, r.bench); failed != nil && r.at.Commit == "" {
		reason := fmt.Sprintf("setup %s before the agent started: %s exited %d; correct setup: in %s",
			failed.Result, failed.Command, failed.ExitCode, r.ConfigPath)
		return &ending{outcome: spine.Failed, reason: reason, next: handoff.TryAgainFree}
	}
	for i, command := range slices.Concat(r.Verify, r.Loop.Holdout.List) {
		if err := verify.MissingTool(r.bench.sandbox, command); err != nil && r.at.Commit == "" {
			r.say("%s: %v", command.Name, err)
			r.result.Unprovable = !strings.Contains(command.Run, "/") // a script may only be waiting to be committed
			reason := fmt.Sprintf("the check %q cannot run: %v", command.Name, err)
			if i >= len(r.Verify) {
				reason = fmt.Sprintf("the holdout %q cannot run: a program that it needs is missing; install it in setup", command.Name)
			}
			return &ending{outcome: spine.Failed, reason: reason, next: handoff.TryAgainFree}
		}
	}
	if len(r.Setup) == 0 {
		return nil
	}
	return r.bench.tree.Baseline(ctx)
}

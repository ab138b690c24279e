package workspace

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Outcome is how commands went on a fresh checkout of one commit.
type Outcome struct {
	Preparation
	Checks []verify.Run // none if the preparation failed
	Flaky  []string     // names those that both failed and passed

	// Rewritten is a child of the commit, with what the commands changed in its files. It is "" if that is nothing.
	Rewritten string `json:"-"`
}

// Verdicts gives the checks, or else the setup command or service that kept them from running.
func (o Outcome) Verdicts() []verify.Run {
	if failed := o.Failed(); failed != nil {
		return []verify.Run{*failed}
	}
	return o.Checks
}

// Red gives the verdicts that are no pass.
func (o Outcome) Red() []verify.Run { return NotPassed(o.Verdicts()) }

// NotPassed gives the runs that failed or could not run.
func NotPassed(runs []verify.Run) []verify.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(ran verify.Run) bool { return ran.Result == spine.Passed })
}

// RunFresh runs commands once on a fresh checkout of a commit, so that nothing an agent left behind can make them pass.
func (f *Factory) RunFresh(ctx context.Context, commit string, commands []spine.Command) (Outcome, error) {
	w, outcome, err := f.runAndStay(ctx, commit, commands)
	if err == nil {
		w.Close()
	}
	return outcome, err
}

// runAndStay is RunFresh that leaves the workspace open, with its services ended.
func (f *Factory) runAndStay(ctx context.Context, commit string, all []spine.Command) (*Workspace, Outcome, error) {
	w, prepared, err := f.prepare(ctx, commit, nil)
	if err != nil {
		return nil, Outcome{}, err
	}
	outcome := Outcome{Preparation: prepared}
	if prepared.Failed() == nil {
		outcome.Checks, err = w.runAll(ctx, all)
	}
	w.EndServices()
	if err == nil && len(outcome.Rewriters()) > 0 {
		outcome.Rewritten, err = w.rewritten(ctx)
	}
	if err != nil {
		w.Close()
		return nil, Outcome{}, err
	}
	return w, outcome, nil
}

// Verify is RunFresh that gives what fails one more run.
func (f *Factory) Verify(ctx context.Context, commit string, checks []spine.Command) (Outcome, error) {
	first, err := f.RunFresh(ctx, commit, checks)
	if err != nil {
		return first, err
	}
	if failed := first.Failed(); failed != nil && first.tries == 1 {
		first, err = f.RunFresh(ctx, commit, checks)
		if err != nil {
			return first, err
		}
		if first.Failed() == nil {
			first.Flaky = []string{failed.Name}
		}
	}
	return f.runRedAgain(ctx, commit, checks, first)
}

// runRedAgain uses a fresh checkout too: a check that passes only on what its own first run left is not flaky.
// The checks before a red one run with it, since it may need what they build.
func (f *Factory) runRedAgain(ctx context.Context, commit string, all []spine.Command, first Outcome) (Outcome, error) {
	count := 0
	for i, ran := range first.Checks {
		if ran.Result == spine.Red {
			count = i + 1
		}
	}
	if count == 0 {
		return first, nil
	}
	second, err := f.RunFresh(ctx, commit, all[:count])
	if err != nil {
		return first, err
	}
	return merge(first, second), nil
}

// merge lets a pass in either run count, and keeps in view the files that either changed.
func merge(first, second Outcome) Outcome {
	if second.Failed() != nil {
		return first
	}
	merged := first
	merged.Checks = slices.Clone(first.Checks)
	if len(first.Rewriters()) == 0 {
		merged.Preparation = second.Preparation
		merged.Rewritten = second.Rewritten
	}
	for i, again := range second.Checks {
		ran := first.Checks[i]
		changed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(ran.Changed, again.Changed))))
		if (ran.Result == spine.Passed) != (again.Result == spine.Passed) {
			merged.Flaky = append(merged.Flaky, ran.Name)
		}
		if ran.Result != spine.Passed && again.Result == spine.Passed {
			ran = again
		}
		ran.Changed = changed
		merged.Checks[i] = ran
	}
	return merged
}

// Fix runs the loop's fix commands, which get no secrets. One that fails is only reported: the checks judge the result.
func (w *Workspace) Fix(ctx context.Context) error {
	f := w.factory
	for _, command := range f.Fixes() {
		ran := verify.Execute(ctx, w.Sandbox, command, f.Secrets, w.ownHome())
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f.Report(ran)
	}
	return nil
}

func (w *Workspace) runAll(ctx context.Context, commands []spine.Command) (runs []verify.Run, err error) {
	for _, command := range commands {
		ran, err := w.run(ctx, command)
		if err != nil {
			return nil, err
		}
		runs = append(runs, ran)
	}
	return runs, nil
}

func (w *Workspace) run(ctx context.Context, command spine.Command) (verify.Run, error) {
	ran := verify.Execute(ctx, w.Sandbox, command, w.factory.Secrets, w.envWithSecrets()...)
	if ran.Result != spine.Passed {
		ran.Output += w.failedServices()
	}
	return w.finish(ctx, ran)
}

// finish adds to a run the tracked files that it changed, and reports it.
func (w *Workspace) finish(ctx context.Context, ran verify.Run) (verify.Run, error) {
	if ctx.Err() != nil {
		return ran, context.Cause(ctx)
	}
	changed, err := w.newlyChanged(ctx)
	if err != nil {
		return ran, err
	}
	ran.Changed = changed
	w.factory.Report(ran)
	return ran, nil
}

package workspace

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// RunFresh runs commands on a fresh checkout of a commit, so that nothing an agent left behind can make them pass.
// If setup fails, its run is the only one.
func (f *Factory) RunFresh(ctx context.Context, commit string, commands []spine.Command) ([]verify.Run, error) {
	w, err := f.Open(ctx, commit, nil)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if failed := w.SetUp(ctx); failed != nil {
		return []verify.Run{*failed}, context.Cause(ctx)
	}
	var runs []verify.Run
	for _, command := range commands {
		runs = append(runs, w.run(ctx, command))
	}
	return runs, context.Cause(ctx)
}

// SetUp runs the setup commands, and gives the first that does not pass.
func (w *Workspace) SetUp(ctx context.Context) (failed *verify.Run) {
	for _, command := range w.factory.Setup {
		if ran := w.run(ctx, command); ran.Result != spine.Passed {
			return &ran
		}
	}
	return nil
}

func (w *Workspace) run(ctx context.Context, command spine.Command) verify.Run {
	ran := verify.Execute(ctx, w.Sandbox, command, w.factory.Secrets)
	if ctx.Err() == nil {
		w.factory.Report(ran)
	}
	return ran
}

package workspace

import (
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/testresult"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Recorded is a run of a check that decides nothing, with the results of its single tests.
type Recorded struct {
	verify.Run
	testresult.Results
}

// Record runs checks on a fresh checkout of a commit, with the hooks that record single tests unless plain is set.
// They are not reported, and the files that they change are not looked at. A setup that fails is an error.
func (f *Factory) Record(ctx context.Context, commit string, checks []spine.Command, plain bool) ([]Recorded, error) {
	// Fewer caches may suit this commit, which says nothing of those that are verified.
	warm := f.warm
	w, prepared, err := f.prepare(ctx, commit, nil)
	if f.warm != nil {
		f.warm = warm
	}
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if failed := prepared.Failed(); failed != nil {
		return nil, fmt.Errorf("%q fails there", failed.Command)
	}
	var runs []Recorded
	for _, check := range checks {
		ran, err := w.record(ctx, check, plain)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, ran)
	}
	return runs, nil
}

func (w *Workspace) record(ctx context.Context, check spine.Command, plain bool) (Recorded, error) {
	secrets := w.factory.Secrets
	if plain {
		return Recorded{Run: verify.Execute(ctx, w.Sandbox, check, secrets, w.envWithSecrets()...)}, nil
	}
	recorder, err := testresult.Prepare(w.Sandbox, w.envWithSecrets()...)
	if err != nil {
		return Recorded{}, err
	}
	ran := verify.Tee(ctx, w.Sandbox, check, secrets, recorder, recorder.Env...)
	results, err := recorder.Read(secrets)
	return Recorded{Run: ran, Results: results}, err
}

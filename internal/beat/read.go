package beat

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
)

// read fetches the spine and the policy. Policy that cannot be read stops the beat.
func read(ctx context.Context, deps Deps) (observe.View, error) {
	snapshot, err := deps.Store.Read(ctx)
	if err != nil {
		return observe.View{}, err
	}
	if err := policy.CheckContract(snapshot); err != nil {
		return observe.View{}, err
	}
	view := observe.View{BeatID: deps.BeatID, Snapshot: snapshot}
	view.Policy, err = policy.Read(snapshot, deps.Overrides)
	if err != nil {
		return view, err
	}
	// A loop that is paused already needs no call to GitHub to know it.
	if _, paused := view.Policy.Paused(snapshot.Now); paused {
		return view, nil
	}
	overrides := deps.Overrides
	overrides.GitHub, err = deps.PolicyOnGitHub(ctx)
	if err != nil {
		return view, err
	}
	warnings := view.Policy.Warnings // A snapshot reports a loop's problems only once.
	view.Policy, err = policy.Read(snapshot, overrides)
	view.Policy.Warnings = warnings
	return view, err
}

// Look gives the view that Publish needs, in a process that did not make the claim.
func Look(ctx context.Context, deps Deps) (observe.View, error) {
	view, err := read(ctx, deps)
	if err != nil {
		return view, err
	}
	view.Facts, err = deps.Gather(ctx, view, 0)
	if err != nil {
		return view, err
	}
	view.Facts, err = deps.AddFeedback(ctx, view)
	return view, err
}

package beat

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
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

// Look gives the view that Publish needs, in a process that did not make the claim. snapshot is what Settle gave.
// What cannot be read now is taken from the ticket or left out, so that paid work still gets its pull request.
func Look(ctx context.Context, deps Deps, ticket handoff.Ticket, snapshot *store.Snapshot) observe.View {
	view := viewOfTicket(ticket, snapshot)
	view.Policy.Overrides = deps.Overrides
	view.Policy.Overrides.GitHub, _ = deps.PolicyOnGitHub(ctx)
	if facts, err := deps.Gather(ctx, view, 0); err == nil {
		view.Facts = facts
	}
	if facts, err := deps.AddFeedback(ctx, view); err == nil {
		view.Facts = facts
	}
	return view
}

// viewOfTicket goes by the loops that a ticket was claimed under, so that a config that has been broken since
// cannot lose paid work.
func viewOfTicket(ticket handoff.Ticket, snapshot *store.Snapshot) observe.View {
	return observe.View{
		BeatID:   ticket.Claim.ID,
		Snapshot: snapshot,
		Policy:   policy.Policy{Loops: ticket.Loops, Loop: ticket.Loops[0]},
		Facts:    turn.Facts{GitHub: ticket.HasGitHub, HasIssues: ticket.HasIssues},
	}
}

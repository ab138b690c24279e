package beat

import (
	"context"
	"errors"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// WorkStep is Work for a process that did not make the claim. Time has passed since, so it first looks at
// whether the work may still start, and afterwards packs the commits for Settle.
// An error means that the ticket is not this process's to work on, and that nothing was spent.
func WorkStep(ctx context.Context, deps Deps, host work.Host, ticket handoff.Ticket) (handoff.Result, error) {
	snapshot, err := deps.Store.Read(ctx)
	if err != nil {
		return NotStarted(ticket, deps.Secrets.Scrub(err.Error())), nil
	}
	const fix = "; start a new beat from the claim step"
	if snapshot.Spine.Ledger.Claim(ticket.Claim.ID) == nil {
		return handoff.Result{}, errors.New("the ticket's claim is no longer held" + fix)
	}
	if ticket.Claim.Holder != deps.Holder {
		return handoff.Result{}, errors.New("the ticket is of another run or attempt, which may have spent it" + fix)
	}
	for _, readLimits := range []limitsReader{limitsInGit, limitsOnGitHub} {
		if why := whyStop(ctx, deps, readLimits, ticket.Loop.Name); why != "" {
			return endedBeforeStart(ticket, spine.Halted, handoff.LoopPaused, why), nil
		}
	}
	// Fetching and installing can take minutes, which the claim's deadline does not wait for.
	err = host.Repo.FetchCommits(ctx, ticket.BaseCommit)
	if err == nil {
		_, err = deps.Engines.Prepare(ctx, ticket.Loop)
	}
	if err != nil {
		return NotStarted(ticket, deps.Secrets.Scrub(err.Error())), nil
	}
	secondsLeft := int64(time.Until(ticket.Claim.Deadline).Seconds())
	if secondsLeft <= 0 {
		return NotStarted(ticket, "the claim ran out before the work step began; raise max_duration_seconds"), nil
	}
	ticket.Grant.Seconds.Value = min(ticket.Grant.Seconds.Value, secondsLeft)

	result := Work(ctx, deps, host, ticket)
	start, commit := result.Work()
	if commit == "" {
		return result, nil
	}
	result.GitBundle, err = host.Repo.Bundle(context.WithoutCancel(ctx), start, commit)
	if err != nil {
		return decide.Dropped(result, deps.Secrets.Scrub(err.Error())), nil
	}
	return result, nil
}

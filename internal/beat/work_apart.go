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

// WorkApart is Work for a process that did not make the claim. Time has passed since, so it first looks at
// whether the work may still start, and afterwards packs the commits for Settle.
// An error means that the ticket is not this process's to work on, and that nothing was spent.
func WorkApart(ctx context.Context, deps Deps, host work.Host, ticket handoff.Ticket) (handoff.Result, error) {
	snapshot, err := deps.Store.Read(ctx)
	if err != nil {
		return NotStarted(ticket, deps.Secrets.Scrub(err.Error())), nil
	}
	if snapshot.Spine.Ledger.Claim(ticket.Claim.ID) == nil {
		return handoff.Result{}, errors.New("the ticket's claim is no longer held, so its work could not be recorded; " +
			"start a new beat from the claim step")
	}
	if ticket.Claim.Holder != deps.Holder {
		return handoff.Result{}, errors.New("the ticket is of another run or attempt, which may have spent its budget; " +
			"start a new beat from the claim step")
	}
	for _, readLimits := range []limitsReader{limitsInGit, limitsOnGitHub} {
		if why := whyStop(ctx, deps, readLimits, ticket.Loop.Name); why != "" {
			return endedBeforeStart(ticket, spine.Halted, handoff.LoopPaused, why), nil
		}
	}
	secondsLeft := int64(time.Until(ticket.Claim.Deadline).Seconds())
	if secondsLeft <= 0 {
		return NotStarted(ticket, "the claim ran out before the work step began; raise max_duration_seconds"), nil
	}
	ticket.Grant.Seconds.Value = min(ticket.Grant.Seconds.Value, secondsLeft)
	if err := host.Repo.FetchCommits(ctx, ticket.BaseCommit); err != nil {
		return NotStarted(ticket, deps.Secrets.Scrub(err.Error())), nil
	}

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

package beat

import (
	"context"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Work does a ticket's item while a watcher looks for a reason to stop. It writes nothing to git's remote or to GitHub.
// Whatever ends it, the result holds all the spend and any work that is safe to keep.
func Work(ctx context.Context, deps Deps, host work.Host, ticket handoff.Ticket) handoff.Result {
	engines, err := deps.Engines.Prepare(ctx, ticket.Loop)
	if err != nil {
		return NotStarted(ticket, deps.Secrets.Scrub(err.Error()))
	}
	if engines.Subscription() { // A claim step has no credentials, so it has reserved dollars all the same.
		ticket.Grant.Cost = budget.Limit{}
		ticket.Claim.Reserved.Cost = 0
	}
	host.Engines = engines
	host.Secrets = deps.Secrets.Set

	// The work is stopped through its cause, so that it can tell why and keep what it has.
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	interrupted := handoff.Reason{Code: handoff.Interrupted, Text: "the beat was interrupted"}
	unhook := context.AfterFunc(ctx, func() { stop(work.Halt(interrupted)) })
	defer unhook()
	waitForWatcher := watchSwitches(working, deps, ticket, stop)

	result := work.Do(working, host, ticket)
	stop(nil)
	waitForWatcher()
	if result.Trace.Outcome == spine.Failed {
		host.Removals.Wait() // A workspace may be what has filled the disk, and Settle needs room.
	}
	return result
}

// NotStarted is the result of work that the machine could not begin. Nothing was spent, and the item is not at fault.
func NotStarted(ticket handoff.Ticket, why string) handoff.Result {
	return endedBeforeStart(ticket, spine.Failed, handoff.NotStarted, why)
}

func endedBeforeStart(ticket handoff.Ticket, outcome spine.Outcome, code handoff.Code, why string) handoff.Result {
	trace := spine.Trace{
		Beat:       ticket.Claim.ID,
		Loop:       ticket.Loop.Name,
		Item:       ticket.Item.ID,
		Started:    ticket.Claim.Started,
		Level:      string(ticket.Loop.Level),
		Engine:     ticket.Loop.Engine.Name,
		Outcome:    outcome,
		Reason:     turn.Shorten(why),
		ReasonCode: string(code),
		Steps:      []spine.Step{},
	}
	return handoff.Result{Trace: trace, Next: handoff.TryAgainFree}
}

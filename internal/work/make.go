package work

import (
	"cmp"
	"context"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// make has the agent make the change.
func (j job) make(ctx context.Context, d draft) (draft, error) {
	if d.Phase != spine.Making {
		return d, nil
	}
	answer, err := j.maker.ask(ctx, d, engine.Make, "")
	if err != nil && answer.Status != engine.Unfinished {
		return d, err
	}
	d.Title = cmp.Or(answer.Title, d.Title)
	d.Summary = cmp.Or(answer.Summary, d.Summary)
	if err != nil {
		return d, err
	}
	d.Handover = ""
	d.Phase = spine.Verifying
	if j.ticket.Loop.IsRecurring() { // a mission says nothing of what was done this time
		d.Title = cmp.Or(d.Title, firstLine(answer.Summary))
	}
	return j.commitChange(ctx, d)
}

// commitChange commits the work of an agent that says it is done. Its word alone ticks nothing,
// so the work ends here if it changed nothing.
func (j job) commitChange(ctx context.Context, d draft) (draft, error) {
	d, err := j.maker.commit(ctx, d, true)
	if slipped := asSlip(err); slipped != nil && !j.maker.hasSlipped {
		return j.repairSlip(ctx, d, slipped)
	}
	if err != nil || d.Commit != "" {
		return d, err
	}
	switch {
	case d.leftOut != "":
		return d, needsPerson(handoff.NothingChanged, "the agent changed nothing that can be committed. "+d.leftOut)
	case j.ticket.Loop.IsGoal():
		return d, noProgress(handoff.NothingChanged, "the agent changed nothing")
	case j.ticket.Loop.IsRecurring():
		return d, reported(handoff.Reported, firstLine(d.Summary))
	case mayPassUnchanged(j.ticket):
		return j.checks.verifyUnchanged(ctx, d)
	}
	return d, changedNothing(d, "so there is nothing to prove")
}

// mayPassUnchanged reports whether the item is a contract's task whose own check earlier
// work may have satisfied. Work that is only proposed does not count: it may yet be refused.
func mayPassUnchanged(ticket *handoff.Ticket) bool {
	hasTaskCheck := len(ticket.BaseChecks()) < len(ticket.Verify)
	buildsOnProposal := ticket.Stack.Branch != "" && !ticket.Stack.WithoutPull
	return hasTaskCheck && !buildsOnProposal
}

// verifyUnchanged ends a task for which the agent changed nothing, as done if its checks pass anyway.
func (c checks) verifyUnchanged(ctx context.Context, d draft) (draft, error) {
	d, runs, err := c.verify(ctx, d)
	if err != nil {
		return d, err
	}
	if objected := objectionTo(runs); objected != nil {
		return d, changedNothing(d, "and "+objected.reason)
	}
	if err := c.holdout(ctx, d.head()); err != nil {
		return d, err
	}
	return d, reported(handoff.AlreadyPasses, "its check passes with no change")
}

func changedNothing(d draft, consequence string) *ending {
	reason := "the agent changed nothing, " + consequence
	if d.Summary != "" {
		reason += "; it says: " + d.Summary
	}
	return needsPerson(handoff.NothingChanged, reason)
}

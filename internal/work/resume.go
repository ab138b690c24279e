package work

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// resume sets where an empty draft starts, and takes up the item's checkpoint if it has one.
func (c commits) resume(ctx context.Context, empty draft) (draft, error) {
	ticket := c.ticket
	if ticket.Stack.Commit != "" {
		if err := c.repo.FetchCommits(ctx, ticket.Stack.Commit); err != nil {
			return empty, err
		}
	}
	afresh := empty
	afresh.Phase = spine.Planning
	afresh.Start = cmp.Or(ticket.Stack.Commit, ticket.BaseCommit)
	d, err := c.takeUpCheckpoint(ctx, afresh)
	if err != nil {
		return empty, err
	}
	if d.Plan != "" {
		d.plan = ticket.Memory.Plan
		if d.plan == nil {
			c.journal.notice("The plan of the last beat is gone: " + ticket.Memory.PlanError)
			d.Plan = ""
		}
	}
	d.began = d.head()
	d, err = c.inspect(ctx, d)
	if ticket.RedInCI {
		d = d.markedRed()
	}
	return d, err
}

// takeUpCheckpoint gives the draft that the last beat left, or else afresh. Its work is
// moved onto today's start, unless it is a verified commit that can be proposed as it stands.
func (c commits) takeUpCheckpoint(ctx context.Context, afresh draft) (draft, error) {
	kept := c.ticket.Record.Checkpoint
	if kept == nil || kept.Phase == "" {
		return afresh, nil
	}
	c.journal.say("going on from the earlier work, at the phase %s", kept.Phase)
	d := afresh
	d.Checkpoint = *kept
	d.Warnings = slices.Clone(kept.Warnings)
	if kept.Commit == "" {
		d.Start = afresh.Start
		return d, nil
	}
	if branchIsGone(c.ticket, *kept) {
		c.journal.notice("The branch " + kept.Branch + " is gone, so the work starts afresh.")
		return afresh, nil
	}
	if err := c.repo.FetchCommits(ctx, kept.Commit); err != nil {
		return afresh, err
	}
	stackMoved := c.ticket.Stack.Commit != "" && c.ticket.Stack.Commit != kept.Start
	if kept.Phase == spine.Reviewing && !stackMoved {
		return d, nil
	}
	return c.moveToStart(ctx, d, afresh)
}

// moveToStart rebases kept work onto the start of afresh. Work that does not apply there is shown to the maker.
func (c commits) moveToStart(ctx context.Context, d, afresh draft) (draft, error) {
	moved, err := c.repo.Rebase(ctx, d.Start, d.Commit, afresh.Start, c.message(d))
	if errors.Is(err, gitrepo.ErrConflict) || moved == afresh.Start {
		c.journal.notice("The kept work no longer applies to the base, so the work starts afresh.")
		patch, err := c.repo.Patch(ctx, d.Start, d.Commit)
		afresh.earlierWork = "\n\nThis earlier change no longer applies. Make it again on today's code:\n\n" +
			textfile.Cut(patch, longestDiff)
		afresh.Handover = d.Handover
		return afresh, err
	}
	if err != nil {
		return afresh, err
	}
	d.Start = afresh.Start
	if d.Phase == spine.Reviewing {
		return d.withCommit(moved), nil // it has to be verified again
	}
	d.Commit = moved
	return d, nil
}

func branchIsGone(ticket *handoff.Ticket, kept spine.Checkpoint) bool {
	return kept.Commit != "" && ticket.Branches[kept.Branch] == ""
}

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

// resume sets where the work starts, and takes up a checkpoint. Its work is moved onto
// today's start, unless it is a verified commit that can be proposed as it stands.
func (r *run) resume(ctx context.Context) error {
	start := cmp.Or(r.Stack.Commit, r.BaseCommit)
	if r.Stack.Commit != "" {
		if err := r.Repo.FetchCommits(ctx, start); err != nil {
			return err
		}
	}
	at, err := r.checkpointOn(ctx, start)
	if err != nil {
		return err
	}
	if at.Plan != "" {
		r.plan = r.Memory.Plan
		if r.plan == nil {
			r.notice("The plan of the last beat is gone: " + r.Memory.PlanError)
			at.Plan = ""
		}
	}
	r.at = at
	err = r.inspect(ctx)
	if r.RedInCI && !r.at.WasRed {
		r.at.WasRed = true
		r.at.Weakened = r.weakened
	}
	return err
}

// hasLost reports whether the branch of a checkpoint's work is gone.
func hasLost(j handoff.Ticket, at spine.Checkpoint) bool {
	return at.Commit != "" && j.Branches[at.Branch] == ""
}

func (r *run) checkpointOn(ctx context.Context, start string) (spine.Checkpoint, error) {
	afresh := spine.Checkpoint{Phase: spine.Planning, Start: start}
	if r.Record.Checkpoint == nil || r.Record.Checkpoint.Phase == "" {
		return afresh, nil
	}
	at := *r.Record.Checkpoint
	at.Granted, at.Warnings = slices.Clone(at.Granted), slices.Clone(at.Warnings)
	r.say("resume at %s", at.Phase)
	if at.Commit == "" {
		at.Start = start
		return at, nil
	}
	if hasLost(r.Ticket, at) {
		r.notice("The branch " + at.Branch + " is gone, so the work starts afresh.")
		return afresh, nil
	}
	if err := r.Repo.FetchCommits(ctx, at.Commit); err != nil {
		return at, err
	}
	if at.Phase == spine.Reviewing && (r.Stack.Commit == "" || r.Stack.Commit == at.Start) {
		return at, nil
	}
	moved, err := r.Repo.Rebase(ctx, at.Start, at.Commit, start, r.messageWith(at.Summary))
	if errors.Is(err, gitrepo.ErrConflict) || moved == start {
		r.notice("The kept work no longer applies to the base, so the work starts afresh.")
		patch, err := r.Repo.Patch(ctx, at.Start, at.Commit)
		r.Record.NextInput += "\n\nThis earlier change no longer applies. Make it again on today's code:\n\n" + textfile.Cut(patch, longestDiff)
		return afresh, err
	}
	at.Start = start
	at.Commit = moved
	if at.Phase == spine.Reviewing {
		changed(&at)
	}
	return at, err
}

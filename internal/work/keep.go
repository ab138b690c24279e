package work

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

const keepTimeout = time.Minute

// keep saves unfinished work if its ending says to. It gives another ending if the work is unsafe or cannot be saved.
func (j job) keep(ctx context.Context, d draft, end *ending) (draft, *ending) {
	if end.keep == notAtAll || d.Start == "" {
		return d, end
	}
	ctx, cancel := context.WithTimeout(ctx, keepTimeout)
	defer cancel()
	d, err := j.saveCheckpoint(ctx, d, end)
	if err == nil {
		return d, j.spareAttempt(ctx, d, end)
	}
	if unsafeEnd := asUnsafe(err); unsafeEnd != nil {
		return d, unsafeEnd
	}
	return d, failed(handoff.WorkNotKept, end.reason+"; the work could not be kept: "+err.Error(), notAtAll)
}

// saveCheckpoint puts the work so far in the result. It passes the same diff rules as finished work.
func (j job) saveCheckpoint(ctx context.Context, d draft, end *ending) (draft, error) {
	var err error
	if j.maker.uncommitted {
		d, err = j.maker.commit(ctx, d, false)
		if slipped := asSlip(err); slipped != nil && end.cutsAgentShort() {
			d, err = j.commits.withoutSlips(ctx, d, slipped)
		}
		if err != nil {
			return d, err
		}
	}
	kept := d.Checkpoint
	kept.Handover = handoverOf(d, end)
	if end.keep == toLookAt {
		kept.Phase = ""
	}
	if kept.Commit != "" && kept.Phase != spine.Reviewing {
		kept.Granted = handoff.WithoutCommitApprovals(kept.Granted)
		kept.Commit, err = j.commits.markUnverified(ctx, d)
		if err != nil {
			return d, err
		}
	}
	j.journal.result.Checkpoint = &kept
	return d, nil
}

// cutsAgentShort reports whether a cap, a pause or the provider kept the agent from finishing.
func (e *ending) cutsAgentShort() bool {
	return e.outcome == spine.OverBudget || e.next == handoff.TryAgainFree
}

// handoverOf gives the note for the agent that goes on. An earlier one stands until an agent writes another.
func handoverOf(d draft, end *ending) string {
	note := cmp.Or(end.handover, d.Handover)
	if d.leftOutSlips == "" {
		return note
	}
	slipped := "The edits to these paths were left out, since they may not be changed: " + d.leftOutSlips +
		". Make the work hold without them."
	if strings.Contains(note, slipped) {
		return note
	}
	return strings.TrimSpace(note + "\n\n" + slipped)
}

// spareAttempt has a stop at a cap use no attempt, if the work that is kept differs from what the beat began with.
func (j job) spareAttempt(ctx context.Context, d draft, end *ending) *ending {
	if end.outcome != spine.OverBudget || d.Commit == "" {
		return end
	}
	changed, err := j.commits.repo.Paths(ctx, d.began, d.Commit)
	if err != nil || len(changed) == 0 {
		return end
	}
	spared := *end
	spared.next = handoff.GoOn
	return &spared
}

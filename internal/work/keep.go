package work

import (
	"context"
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
	d, err := j.saveCheckpoint(ctx, d, end.keep)
	if err == nil {
		return d, end
	}
	if unsafeEnd := asUnsafe(err); unsafeEnd != nil {
		return d, unsafeEnd
	}
	return d, failed(handoff.WorkNotKept, end.reason+"; the work could not be kept: "+err.Error(), notAtAll)
}

// saveCheckpoint puts the work so far in the result. It passes the same diff rules as finished work.
func (j job) saveCheckpoint(ctx context.Context, d draft, how keeping) (draft, error) {
	var err error
	if j.maker.uncommitted {
		d, err = j.maker.commit(ctx, d, false)
		if err != nil {
			return d, err
		}
	}
	kept := d.Checkpoint
	if how == toLookAt {
		kept.Phase = ""
	}
	if kept.Commit != "" && kept.Phase != spine.Reviewing {
		kept.Commit, err = j.commits.markUnverified(ctx, d)
		if err != nil {
			return d, err
		}
	}
	j.journal.result.Checkpoint = &kept
	return d, nil
}

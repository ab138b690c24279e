package beat

import (
	"context"
	"errors"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
)

// transplant moves work onto a base that was force-pushed during the beat. Pushed as it is, the work would
// bring back the history that was dropped, and a remote that has pruned it would take the record without the branch.
func (b *beat) transplant(ctx context.Context, job handoff.Ticket, result decide.Result, snapshot *store.Snapshot) (decide.Result, error) {
	repo := b.store.Repo()
	start := job.BaseCommit
	tip := snapshot.Tree.Commit
	move, hasWork := decide.Rescue(job.Assignment, result)
	if !hasWork || result.Trace.Start != start || tip == start {
		return result, nil
	}
	if intact, err := repo.Descends(ctx, tip, b.claimedOn); intact || err != nil {
		return result, err
	}
	moved, err := repo.Rebase(ctx, start, move.To, tip, safetext.Unverified+safetext.CommitMessage(job.Item.ID, result.Trace.Title, result.Trace.Summary))
	if errors.Is(err, gitrepo.ErrConflict) || moved == tip {
		moved = ""
		err = nil
	}
	return decide.MovedTo(result, tip, moved), err
}

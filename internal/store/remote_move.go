package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// This file moves state from the base to a state branch.
//
// No push can depend on a branch that it does not move, so a move and a write to the base
// by someone who may bypass its protection can cross. Each therefore writes first and looks after:
//
//   - The mover creates the branch, marked as moving. Only then does it copy the base's records,
//     with a lease on the base.
//   - The writer pushes to the base, and only then looks for the branch. If it is there, it writes again, there.
//
// One of the two sees the other, so the state branch has every update that was reported as made.

// errMoved has an update applied again, where state now is.
var errMoved = retryable{fmt.Errorf("%w: state is moving to a branch of its own", gitrepo.ErrLostRace)}

// writeToBaseOrMove writes to the base, and starts a move if a branch rule refuses that.
func (b *remoteBackend) writeToBaseOrMove(ctx context.Context, snapshot *Snapshot, change Change) error {
	commit, err := b.onBase.commit(snapshot, change)
	if err != nil {
		return err
	}
	err = b.push(ctx, commit, change.Moves)
	switch {
	case err == nil:
		b.landed = append(b.landed, change.Moves...)
		return b.checkNotMoved(ctx)
	case b.baseIsProtected(ctx, snapshot, err):
		return b.startMove(ctx, config.AutoStateBranch)
	case !errors.Is(err, gitrepo.ErrLostRace):
		// The push's fate is unknown, so the moves may have landed.
		b.landed = append(b.landed, change.Moves...)
	}
	return err
}

func (b *remoteBackend) checkNotMoved(ctx context.Context) error {
	tips, err := b.repo.Branches(ctx, config.AutoStateBranch)
	if err != nil {
		return retryable{err}
	}
	if tips[config.AutoStateBranch] != "" {
		return errMoved
	}
	return nil
}

// baseIsProtected reports whether a push failed because of a rule on the base.
func (b *remoteBackend) baseIsProtected(ctx context.Context, snapshot *Snapshot, pushErr error) bool {
	refusal, refused := errors.AsType[*gitrepo.Refusal](pushErr)
	if !refused || refusal.Rule == "" || !slices.Contains(refusal.Branches, b.base) {
		return false
	}
	if len(refusal.Branches) == 1 {
		return true
	}
	// The host refused the work branch too, and may mean only that one.
	probe, err := snapshot.Tree.With(nil, subject("find out which branch is protected"))
	if err != nil {
		return false
	}
	return b.baseIsProtected(ctx, snapshot, b.push(ctx, probe, nil))
}

// startMove creates the state branch. The update that is then applied again finishes the move.
func (b *remoteBackend) startMove(ctx context.Context, name string) error {
	tree := b.repo.Tree(ctx, b.tip)
	unedited := spine.Read(tree, tree, b.settings.Paths, time.Now())
	path := unedited.Paths.State
	unedited.Ledger.Base = &spine.FromBase{Branch: name, Moving: true, Path: path, Taken: tree.ID(path)}
	files := unedited.Changes()
	if err := checkReadable(unedited.Problems, files); err != nil {
		return err
	}
	commit, err := tree.With(files, subject("move state to "+name))
	if err != nil {
		return err
	}
	if err := b.pushAll(ctx, name, []gitrepo.Move{{Branch: name, To: commit}}); err != nil {
		return err
	}
	b.stateBranch.name = name
	b.refs[name] = commit
	return errMoved
}

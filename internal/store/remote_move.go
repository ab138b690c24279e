package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// This file moves the record from the base to a state branch, in three pushes. A kill after any of them loses nothing.
//
//  1. The branch is created, and marked as moving. The base's records still count.
//  2. The base's records are copied to it, with a lease on the base, along with the write that began the move.
//  3. The next commit on the base removes them there (base_copy.go).
//
// The first two are apart because an older release may still be writing to the base. It pushes, and only then looks
// for the branch, where it writes again. So either it sees the branch, or the second push sees its write.

// errMoved has an update applied again, where state now is.
var errMoved = retryable{fmt.Errorf("%w: state is moving to a branch of its own", gitrepo.ErrLostRace)}

// writeWithoutConfig keeps state on the base, since the config that cannot be read may name that branch.
func (b *remoteBackend) writeWithoutConfig(ctx context.Context, snapshot *Snapshot, change Change) error {
	err := b.onBase.write(ctx, snapshot, change)
	if refusal, refused := errors.AsType[*gitrepo.Refusal](err); refused && refusal.Rule != "" {
		return b.startMove(ctx, config.AutoStateBranch)
	}
	return err
}

// startMove creates the state branch. The update that is then applied again finishes the move.
func (b *remoteBackend) startMove(ctx context.Context, name string) error {
	tree := b.repo.Tree(ctx, b.tip)
	unedited := spine.Read(tree, tree, b.settings.Paths, time.Now())
	if RecordIsElsewhere(tree, unedited) {
		return b.stateBranch.lostError(name, "is gone")
	}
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
	commit, err = b.signFor(ctx, name, commit, b.tip)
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

// RecordIsElsewhere reports whether a spine's log shows beats, while its files have no ledger.
// It is then the base's copy of a log whose record is, or was, on a state branch.
func RecordIsElsewhere(files fs.FS, read *spine.Spine) bool {
	if _, err := fs.Stat(files, spine.LedgerPath); err == nil {
		return false
	}
	return slices.ContainsFunc(read.Log(), func(e spine.Entry) bool { return e.Beat != "" && e.Trace != "" })
}

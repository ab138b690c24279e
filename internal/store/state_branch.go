package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// backupRefs is the prefix of a ref that moves with the state branch. It outlives a
// branch that is deleted, and names that branch whatever the config says.
const backupRefs = "refs/loopbeat/state/"

// stateBranchBackend keeps state on a branch of its own. Policy stays on the base, which it never moves.
//
// People may edit a state file on either branch. Each read merges the base's edits into a
// stateBranchView (state_branch_read.go), and the next write commits them with its own changes.
type stateBranchBackend struct {
	*clone
	name        string // empty while state is on the base
	noBackupRef bool   // the host takes no such ref
}

func (b *stateBranchBackend) inUse() bool { return b.name != "" }

func (b *stateBranchBackend) backupRef() string { return backupRefs + b.name }

func (b *stateBranchBackend) write(ctx context.Context, snapshot *Snapshot, change Change) error {
	view := snapshot.view
	snapshot.Spine.Ledger.Base = view.ledgerNote(snapshot)
	files := maps.Clone(view.merged)
	maps.Copy(files, changedFiles(snapshot, change))
	if err := checkReadable(snapshot.Problems, files); err != nil {
		return err
	}
	commit, err := view.parent.With(files, subject(change.Message))
	if err != nil {
		return err
	}
	moves := slices.DeleteFunc(slices.Clone(change.Moves), b.hasLanded)
	moves = append(moves,
		// The base does not move. Its lease only proves that what was read of it, policy above all, still holds.
		gitrepo.Move{Branch: b.base, From: b.tip, To: b.tip},
		gitrepo.Move{Branch: b.name, From: b.refs[b.name], To: commit},
	)
	if err := b.pushWithBackup(ctx, moves, commit); err != nil {
		return err
	}
	b.refs[b.name] = commit
	return nil
}

// pushWithBackup also moves the backup ref to commit, unless the host refuses that ref.
func (b *stateBranchBackend) pushWithBackup(ctx context.Context, moves []gitrepo.Move, commit string) error {
	if b.noBackupRef {
		return b.pushAll(ctx, b.name, moves)
	}
	backup := gitrepo.Move{Branch: b.backupRef(), From: b.refs[b.backupRef()], To: commit}
	err := b.pushAll(ctx, b.name, append(slices.Clone(moves), backup))
	if err == nil {
		b.refs[backup.Branch] = commit
		return nil
	}
	refusal, refused := errors.AsType[*gitrepo.Refusal](err)
	if !refused || !slices.Contains(refusal.Branches, backup.Branch) {
		return err
	}
	err = b.pushAll(ctx, b.name, moves)
	b.noBackupRef = err == nil
	return err
}

// workBranches hides what an earlier attempt of this update pushed along with the base.
// The update is being applied again here, and must not take its own push for another's.
func (b *stateBranchBackend) workBranches(ctx context.Context) (map[string]string, error) {
	tips, err := b.clone.workBranches(ctx)
	if err != nil {
		return nil, err
	}
	for _, move := range b.landed {
		if b.hasLanded(move) {
			tips[move.Branch] = move.From
		}
	}
	return tips, nil
}

func (b *stateBranchBackend) hasLanded(move gitrepo.Move) bool {
	return b.branches != nil && b.branches[move.Branch] == move.To && slices.Contains(b.landed, move)
}

// lostError says that a state branch, or its ledger, is missing, and how to carry on.
func (b *stateBranchBackend) lostError(name, how string) error {
	restore := "push it again from a clone that has it"
	startOver := fmt.Sprintf("git push origin +origin/%s:%s", b.base, fullName(name))
	if backup := backupRefs + name; b.refs[backup] != "" {
		restore = fmt.Sprintf("run: git fetch origin %s && git push origin +FETCH_HEAD:%s", backup, fullName(name))
		startOver += " :" + backup
	}
	return fmt.Errorf("the branch %s, which holds the loop's record of spend, %s. To restore it, %s. "+
		"To go on from the older record on %s instead, run: %s", name, how, restore, b.base, startOver)
}

func fullName(branch string) string { return "refs/heads/" + branch }

package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// backupRefs is the prefix of a ref that moves with the state branch. It outlives a
// branch that is deleted, and names that branch whatever the config says.
const backupRefs = "refs/loopbeat/state/"

// stateBranchBackend keeps state on a branch of its own. Policy stays on the base.
//
// People may edit a state file on either branch. Each read merges the base's edits into a
// stateBranchView (state_branch_read.go), and the next write commits them with its own changes.
// A write may also bring the base's copy up to date (base_copy.go).
type stateBranchBackend struct {
	*clone
	name          string                     // empty while state is on the base
	noBackupRef   bool                       // the host takes no such ref
	newPolicy     spine.Files                // of a spine that was created here, for the next copy to the base
	pushesQuietly func(context.Context) bool // see Store.SetQuietPushes
}

func (b *stateBranchBackend) inUse() bool { return b.name != "" }

func (b *stateBranchBackend) backupRef() string { return backupRefs + b.name }

func (b *stateBranchBackend) write(ctx context.Context, snapshot *Snapshot, change Change) error {
	view := snapshot.view
	b.keepNewPolicy(snapshot, change)
	snapshot.readLoopStates()
	ahead := b.isAhead(snapshot, view.edits(snapshot, change))
	if ahead && change.ToBase != "" {
		if err := b.writeWithCopy(ctx, snapshot, change); !errors.Is(err, gitrepo.ErrRefused) {
			return err
		}
		ahead = false // the base is not asked again until there is more news
	}
	snapshot.Spine.Ledger.Base = view.ledgerNote(snapshot)
	snapshot.Spine.Ledger.Base.Ahead = ahead
	return b.commitAndPush(ctx, snapshot, change, b.tip)
}

// keepNewPolicy sets aside the config and the budget of a new spine, which would mean nothing on the state branch.
func (b *stateBranchBackend) keepNewPolicy(snapshot *Snapshot, change Change) {
	files := snapshot.Spine.Changes()
	maps.Copy(files, change.Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return !slices.Contains(snapshot.readOnly, name) })
	if len(files) > 0 {
		b.newPolicy = files
	}
}

// commitAndPush commits the snapshot to the state branch, and in the same push sets the base to baseCommit.
// Where the base does not move, its lease proves that what was read of it, policy above all, still holds.
func (b *stateBranchBackend) commitAndPush(
	ctx context.Context, snapshot *Snapshot, change Change, baseCommit string,
) error {
	files := snapshot.view.edits(snapshot, change)
	if err := checkReadable(snapshot.Problems, files); err != nil {
		return err
	}
	commit, err := snapshot.view.parent.With(files, subject(change.Message))
	if err != nil {
		return err
	}
	if baseCommit != b.tip {
		baseCommit, err = b.signFor(ctx, b.base, baseCommit, b.tip)
		if err != nil {
			return err
		}
	}
	commit, err = b.signFor(ctx, b.name, commit, b.refs[b.name])
	if err != nil {
		return err
	}
	moves := append(slices.Clone(change.Moves),
		gitrepo.Move{Branch: b.base, From: b.tip, To: baseCommit},
		gitrepo.Move{Branch: b.name, From: b.refs[b.name], To: commit},
	)
	if err := b.pushWithBackup(ctx, moves, commit); err != nil {
		return err
	}
	b.tip = baseCommit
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

// lostError says that a state branch, or its ledger, is missing or set back, and how to carry on.
func (b *stateBranchBackend) lostError(name, how string) error {
	restore := "push it again from a clone that has it"
	startOver := fmt.Sprintf("git push origin +origin/%s:%s", b.base, fullName(name))
	if backup := backupRefs + name; b.refs[backup] != "" {
		restore = fmt.Sprintf("run: git fetch origin %s && git push origin +FETCH_HEAD:%s", backup, fullName(name))
		startOver += " :" + backup
	}
	return lost{fmt.Errorf("the branch %s, which holds the loop's record of spend, %s. To restore it, %s. "+
		"To go on with only what %s has, run: %s", name, how, restore, b.base, startOver)}
}

type lost struct{ error }

// IsLost reports whether an error says that the record is missing from its branch, or was set back there.
func IsLost(err error) bool { return errors.As(err, new(lost)) }

func fullName(branch string) string { return "refs/heads/" + branch }

package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// stateBranchView is the state branch as it would be with the base's edits merged in.
type stateBranchView struct {
	parent *gitrepo.Tree  // what the next commit goes on
	merged spine.Files    // what the base's edits change in parent
	tree   *gitrepo.Tree  // parent with merged applied
	base   spine.Side     // the spine's files as the base has them
	next   spine.FromBase // what the ledger will remember once the view is committed
	moving bool           // the base's records are in parent, but have not been pushed yet
}

// readState reads state from its branch into the snapshot, with the base's edits merged in. It pushes nothing.
func (b *stateBranchBackend) readState(ctx context.Context, snapshot *Snapshot) error {
	base := snapshot.Tree
	paths := b.settings.Paths
	v := &stateBranchView{
		parent: b.repo.Tree(ctx, b.refs[b.name]),
		merged: spine.Files{},
		base:   spine.ReadSide(base, base, paths),
	}
	if err := b.prefetch(ctx, v.parent, snapshot.Now); err != nil {
		return err
	}
	ours := spine.ReadSide(base, v.parent, paths)
	switch {
	case ours.Ledger.Base != nil:
		v.next = *ours.Ledger.Base
		// The branch began with the base's ledger. It keeps that one if the base has been set back since.
		v.moving = v.next.Moving && (v.base.Problems != nil || !isSetBack(v.base.Ledger, ours.Ledger))
		if err := b.checkNotSetBack(ctx, base, ours); err != nil {
			return err
		}
	case ours.Problems != nil: // the spine's own problems will say so
	case b.refs[b.backupRef()] != "":
		return b.lostError(b.name, "has lost its ledger")
	default:
		// A person made the branch. State moves to it as to any other, unless its own record is the longer.
		v.moving = ours.Ledger.Iteration <= v.base.Ledger.Iteration
	}
	v.next.Moving = false
	v.next.Branch = b.name
	if v.moving {
		v.next.Moved = base.ID(spine.LedgerPath)
	}
	if err := b.mergeBase(ctx, v, snapshot, ours); err != nil {
		return retryable{err}
	}

	for _, problem := range v.base.Problems {
		problem.Severity = spine.Warning
		problem.Message = "edits on " + b.base + " are not taken in while its copy is at fault: " + problem.Message
		snapshot.Problems = append(snapshot.Problems, problem)
	}
	if v.tree.Commit != b.refs[b.name] {
		ours = spine.ReadSide(base, v.tree, paths)
	}
	read := ours.Spine(snapshot.Now)
	read.CountUnreceipted(snapshot.Now)
	read.CountLogOf(v.base, snapshot.Now)
	snapshot.setSpine(read, v.tree)
	snapshot.Problems = append(snapshot.Problems, b.pauseOnBase(v, snapshot)...)
	snapshot.StateBranch = b.name
	snapshot.view = v
	snapshot.readOnly = []string{snapshot.Config.Path, read.Paths.Budget}
	// Nothing read during a move is settled until the move is: another beat may be finishing it without us.
	snapshot.mustWrite = v.moving
	snapshot.AheadOfBase = v.next.Ahead && b.copiesToBase()
	return nil
}

// checkNotSetBack refuses a state branch on which a revert or a force-push has undone a beat or a pause.
func (b *stateBranchBackend) checkNotSetBack(ctx context.Context, base *gitrepo.Tree, ours spine.Side) error {
	backup := b.refs[b.backupRef()]
	if backup == "" || backup == b.refs[b.name] {
		return nil
	}
	last := spine.ReadSide(base, b.repo.Tree(ctx, backup), b.settings.Paths)
	if isSetBack(ours.Ledger, last.Ledger) {
		return b.lostError(b.name, "has been set back")
	}
	return nil
}

// isSetBack reports whether a ledger lacks a beat or the pause of one that was written before it.
func isSetBack(ledger, earlier spine.Ledger) bool {
	if ledger.Iteration != earlier.Iteration {
		return ledger.Iteration < earlier.Iteration
	}
	return ledger.Pause == nil && earlier.Pause != nil
}

// pauseOnBase warns of a pause that loopbeat pause --local has left in a ledger on the base, where it stops nothing.
func (b *stateBranchBackend) pauseOnBase(v *stateBranchView, snapshot *Snapshot) spine.Problems {
	theirs := v.base.Ledger
	isCopy := theirs.Base != nil || snapshot.Tree.ID(spine.LedgerPath) == v.next.Moved
	if theirs.Pause == nil || isCopy || snapshot.Spine.Ledger.Pause != nil {
		return nil
	}
	if until := theirs.Pause.Until; !until.IsZero() && until.Before(snapshot.Now) {
		return nil
	}
	return spine.Problems{{
		File: spine.LedgerPath, Line: 1, Severity: spine.Warning, Code: "ignored_pause",
		Message: "the pause in this file on " + b.base + " stops only beats with --local, since the record is on " +
			b.name + "; to stop the others, run loopbeat pause without --local",
	}}
}

// mergeBase fills in the view's merged files and its tree. During a move it first copies the base's records.
func (b *stateBranchBackend) mergeBase(
	ctx context.Context, v *stateBranchView, snapshot *Snapshot, ours spine.Side,
) error {
	base := snapshot.Tree
	if v.moving {
		isRecord := func(name string) bool {
			isLedgerOrLog := name == spine.LedgerPath || name == v.base.Paths.Log
			return isLedgerOrLog || spine.IsEvidence(name) || slices.Contains(v.base.Outputs, name)
		}
		message := subject("bring the records from " + b.base)
		commit, err := b.repo.Copy(ctx, base.Commit, v.parent.Commit, message, isRecord)
		if err != nil {
			return err
		}
		v.parent = b.repo.Tree(ctx, commit)
	}
	err := errors.Join(
		b.mergeState(ctx, v, base, ours),
		b.mergeLoopStates(ctx, v, snapshot),
		b.mergeOutputs(ctx, v, base),
	)
	if err != nil {
		return err
	}
	v.tree = v.parent
	if len(v.merged) == 0 {
		return nil
	}
	commit, err := v.parent.With(v.merged, "View")
	v.tree = b.repo.Tree(ctx, commit)
	return err
}

// mergeState takes nothing in while either file cannot be read, or the base has none.
func (b *stateBranchBackend) mergeState(
	ctx context.Context, v *stateBranchView, base *gitrepo.Tree, ours spine.Side,
) error {
	was := v.next
	path := v.base.Paths.State
	if v.base.State == nil || len(v.base.Problems)+len(ours.Problems) > 0 {
		return nil
	}
	v.next.Taken = base.ID(path)
	v.next.Seen = mergeMark(v.base.Ledger.Base)
	baseUnchanged := v.next.Taken == was.Taken && v.next.Seen == was.Seen && path == was.Path
	if baseUnchanged && ours.State != nil {
		return nil
	}
	ancestor, err := b.ancestor(ctx, was, v.base.Ledger.Base)
	if err != nil {
		return err
	}
	if old := cmp.Or(was.Path, ours.Paths.State); old != path && v.parent.ID(old) != "" {
		// The base has renamed the file.
		ours.State, err = fs.ReadFile(v.parent, old)
		if err != nil {
			return err
		}
		v.merged[old] = nil
	}
	if ours.State == nil {
		ancestor = nil
	}
	v.mergeFile(b.settings.Encoding, path, ancestor, ours.State, v.base.State)
	return nil
}

// mergeFile notes the merge of a state file, if that differs from what the state branch has.
func (v *stateBranchView) mergeFile(encoding spine.Encoding, path string, ancestor, ours, theirs []byte) {
	merged := encoding.MergeState(ancestor, ours, theirs)
	if v.parent.IDOf(merged) != v.parent.ID(path) {
		v.merged[path] = merged
	}
}

// mergeLoopStates takes in the base's edits to named loops' state files. The spine pull request
// leaves those files out, so the base's last version is always their common ancestor.
func (b *stateBranchBackend) mergeLoopStates(ctx context.Context, v *stateBranchView, snapshot *Snapshot) error {
	was := v.next.Loops
	v.next.Loops = map[string]string{}
	for _, loop := range snapshot.Config.Loops() {
		path := loop.State
		if path == "" || path == v.base.Paths.State || snapshot.Tree.ID(path) == "" {
			continue
		}
		v.next.Loops[path] = snapshot.Tree.ID(path)
		if v.next.Loops[path] == was[path] {
			continue
		}
		ancestor, err := b.repo.Blob(ctx, was[path])
		theirs, unread := fs.ReadFile(snapshot.Tree, path)
		err = errors.Join(err, unread)
		if err != nil {
			return err
		}
		ours, _ := fs.ReadFile(v.parent, path)
		v.mergeFile(b.settings.Encoding, path, ancestor, ours, theirs)
	}
	return nil
}

// mergeMark tells one merge of the state branch into the base from another.
func mergeMark(merged *spine.FromBase) string {
	if merged == nil {
		return ""
	}
	return merged.Taken + "+" + merged.Own
}

// ancestor gives what both state files have come from: the base's last version and, if the base has
// since had a version of ours merged into it, that one too. Else what we have removed since would come back.
func (b *stateBranchBackend) ancestor(ctx context.Context, was spine.FromBase, merged *spine.FromBase) ([]byte, error) {
	ids := []string{was.Taken}
	if merged != nil && mergeMark(merged) != was.Seen {
		ids = append(ids, merged.Own, merged.Taken)
	}
	versions := make([][]byte, len(ids))
	for i, id := range ids {
		var err error
		versions[i], err = b.repo.Blob(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	if len(ids) == 1 || versions[1] == nil {
		return versions[0], nil
	}
	return b.settings.Encoding.MergeAncestors(versions[2], versions[1], versions[0]), nil
}

// edits gives all that a commit of the snapshot changes on the state branch.
func (v *stateBranchView) edits(snapshot *Snapshot, change Change) spine.Files {
	files := maps.Clone(v.merged)
	maps.Copy(files, changedFiles(snapshot, change))
	return files
}

// ledgerNote gives what the ledger must remember if the snapshot is committed as it now is.
func (v *stateBranchView) ledgerNote(snapshot *Snapshot) *spine.FromBase {
	next := v.next
	path := snapshot.Spine.Paths.State
	next.Path = path
	next.Own = v.tree.ID(path)
	if edited, found := snapshot.Spine.Changes()[path]; found {
		next.Own = v.tree.IDOf(edited)
	}
	return &next
}

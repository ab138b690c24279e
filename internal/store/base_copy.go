package store

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// This file copies the files that people read and edit from the state branch to the base.
//
// The copy and the ledger's note of it land in one atomic push. So the version on the base is always known as the
// ancestor of people's next edits, and a person's push that comes first only makes the update start again.

// CopyTrailer ends the message of every commit that copies those files.
const CopyTrailer = "Loopbeat-Copy-Of:"

// copiesToBase reports whether the config leaves it to the store to keep the base up to date.
func (b *stateBranchBackend) copiesToBase() bool {
	return b.settings.Branch == autoBranch && !b.settings.Review
}

// isAhead reports whether the base lacks something that it has not yet been offered, once edits are committed.
func (b *stateBranchBackend) isAhead(snapshot *Snapshot, edits spine.Files) bool {
	view := snapshot.view
	if !b.copiesToBase() {
		return false
	}
	if len(snapshot.owedMarks().records) > 0 || view.next.Ahead || view.moving {
		return true
	}
	return slices.ContainsFunc(snapshot.Spine.SharedPaths(), func(name string) bool {
		content, edited := edits[name]
		return edited && snapshot.Tree.IDOf(content) != snapshot.Tree.ID(name)
	})
}

// writeWithCopy commits the snapshot to the state branch and its shared files to the base.
func (b *stateBranchBackend) writeWithCopy(ctx context.Context, snapshot *Snapshot, change Change) error {
	view := snapshot.view
	base := snapshot.Tree
	note := view.ledgerNote(snapshot)
	note.Ahead = false
	note.Loops = maps.Clone(note.Loops)
	note.Marks = maps.Clone(note.Marks)
	snapshot.Spine.Ledger.Base = note

	files := snapshot.Spine.SharedChanges(view.base, snapshot.Now)
	for name, content := range files {
		id := base.IDOf(content)
		switch {
		case name == note.Path && base.ID(name) != "" && base.ID(name) != note.Taken:
			delete(files, name) // its edits have not been taken in
		case name == note.Path:
			note.Taken = id
		case slices.Contains(view.base.Outputs, name):
			note.Marks[name] = id
		case snapshot.Spine.StateAt(name) != snapshot.Spine.State:
			note.Loops[name] = id
		}
	}
	for name, content := range b.newPolicy {
		if base.ID(name) == "" {
			files[name] = content
		}
	}
	for _, name := range movedRecords(snapshot) {
		files[name] = nil
	}
	owed := snapshot.owedMarks()
	maps.Copy(files, owed.files)
	if len(files) == 0 {
		return b.commitAndPush(ctx, snapshot, change, b.tip)
	}
	commit, err := base.With(files, b.copyMessage(ctx, snapshot, change))
	if err != nil {
		return err
	}
	owed.setWritten(true)
	err = b.commitAndPush(ctx, snapshot, change, commit)
	owed.setWritten(err == nil)
	if err == nil {
		b.newPolicy = nil
	}
	return err
}

// copyMessage has no skip marker where the push starts no workflow anyway. At the base's tip,
// a marker would also silence the workflows of a release that is tagged there.
func (b *stateBranchBackend) copyMessage(ctx context.Context, snapshot *Snapshot, change Change) string {
	message := "loopbeat: " + change.ToBase
	if b.pushesQuietly == nil || !b.pushesQuietly(ctx) {
		message = subject(change.ToBase)
	}
	if len(movedRecords(snapshot)) > 0 {
		message += "\n\nThe ledger and the evidence have moved to the branch " + b.name + "."
	}
	return message + "\n\n" + CopyTrailer + " " + b.name
}

// movedRecords lists what the base still has of the record that was moved from it. A ledger that has changed
// since is someone else's, and stays with its evidence. So does a contract's evidence, which its tasks name.
func movedRecords(snapshot *Snapshot) []string {
	view := snapshot.view
	base := snapshot.Tree
	if view.next.Moved == "" || base.ID(spine.LedgerPath) != view.next.Moved {
		return nil
	}
	names := []string{spine.LedgerPath}
	if snapshot.Spine.Contract != nil {
		return names
	}
	linked := linkedEvidence(view.base.Ledger, base)
	for _, dir := range spine.EvidencePaths() {
		_ = fs.WalkDir(base, dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return nil //nolint:nilerr // most of these folders do not exist
			}
			if hasMoved(base, view.tree, name) && !linked[name] {
				names = append(names, name)
			}
			return nil
		})
	}
	return append(names, snapshot.Spine.Expired(base, snapshot.Now.AddDate(0, 0, -snapshot.Config.RetentionDays))...)
}

// hasMoved reports whether the record has all that a file of evidence on the base holds.
func hasMoved(base, record *gitrepo.Tree, name string) bool {
	switch {
	case isLedgerPart(name): // Each write renames those.
		return true
	case record.ID(name) == "":
		return false
	case path.Ext(name) != ".jsonl" || record.ID(name) == base.ID(name):
		return true
	}
	// Another tool may have added lines on the base since the move.
	theirs, err := fs.ReadFile(base, name)
	ours, _ := fs.ReadFile(record, name)
	return err == nil && bytes.HasPrefix(ours, theirs)
}

// isLedgerPart reports whether a path is the folder that holds a large ledger's parts, or one of them.
func isLedgerPart(name string) bool {
	const dir = ".loop/ledger-parts"
	return name == dir || path.Dir(name) == dir
}

// linkedEvidence gives the traces and plans to which pull requests that were open at the move link on the base.
func linkedEvidence(ledger spine.Ledger, base *gitrepo.Tree) map[string]bool {
	linked := map[string]bool{}
	for _, record := range ledger.Items {
		if !record.Target.Live() || record.Target.PullRequest == 0 {
			continue
		}
		linked[record.Target.Trace] = true
		var trace spine.Trace
		if raw, err := fs.ReadFile(base, record.Target.Trace); err == nil && json.Unmarshal(raw, &trace) == nil {
			linked[trace.Plan] = true
		}
	}
	return linked
}

package store

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// localBackend is a person's checkout, in which the spine's files are the truth and git follows.
// An update is committed to the base through the clone, and then written to the folder (local_journal.go).
type localBackend struct {
	*clone
	folder
	checkout *gitrepo.Checkout
	place    place
	baseView *baseView // nil while the folder shows the base
}

func (b *localBackend) read(ctx context.Context) (*Snapshot, error) {
	snapshot := b.readFolderPolicy(ctx)
	b.readSpine(snapshot, snapshot.PolicyFiles)
	return snapshot, nil
}

// readFolderPolicy gives a snapshot that has no spine yet.
func (b *localBackend) readFolderPolicy(ctx context.Context) *Snapshot {
	tree := b.repo.Tree(ctx, b.tip)
	snapshot := newSnapshot(b.base, tree)
	snapshot.Tree = tree
	if b.baseView != nil {
		b.readPolicy(snapshot, &rememberingFS{FS: b.baseView})
		return snapshot
	}
	snapshot.Folder = b.root
	b.readPolicy(snapshot, b.files())
	return snapshot
}

// lock keeps other beats out of the folder, finds where the checkout is, and finishes what earlier updates left.
func (b *localBackend) lock(ctx context.Context) (unlock func(), err error) {
	unlock, err = lockedfile.MutexAt(filepath.Join(b.checkout.GitDir, "loopbeat-lock")).Lock()
	if err != nil {
		return nil, err
	}
	err = b.updatePlace(ctx)
	if err == nil {
		err = b.recover(ctx)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (b *localBackend) write(ctx context.Context, snapshot *Snapshot, change Change) error {
	j, current := planJournal(snapshot, changedFiles(snapshot, change))
	if !current {
		return errEdited
	}
	committed, err := b.toCommit(ctx, snapshot, j.Files)
	if err != nil {
		return err
	}
	if now, err := b.findPlace(ctx); err != nil || now != b.place {
		return errors.Join(errEdited, err)
	}
	j.Staged = slices.Sorted(maps.Keys(committed))
	holding := b.baseView != nil && b.baseView.holding
	if len(committed) == 0 || holding {
		err = b.writeUncommitted(ctx, j, change)
	} else {
		j.Commit, err = snapshot.Tree.With(committed, subject(change.Message))
		if err != nil {
			return err
		}
		err = b.writeCommitted(ctx, j, change)
	}
	if err != nil {
		return err
	}
	return b.updatePlace(ctx)
}

func (b *localBackend) writeCommitted(ctx context.Context, j journal, change Change) error {
	if err := save(b.journalPath(), j); err != nil {
		return err
	}
	if err := b.push(ctx, j.Commit, change.Moves); err != nil {
		return err
	}
	return b.finish(ctx, j)
}

// writeUncommitted leaves the base where it is. With no commit to look for, the journal can only follow the push.
func (b *localBackend) writeUncommitted(ctx context.Context, j journal, change Change) error {
	if err := b.push(ctx, b.tip, change.Moves); err != nil {
		return err
	}
	return errors.Join(save(b.journalPath(), j), b.finish(ctx, j))
}

// toCommit gives the changed files and the person's uncommitted spine edits, as git add would store them.
func (b *localBackend) toCommit(ctx context.Context, snapshot *Snapshot, changed spine.Files) (spine.Files, error) {
	if b.baseView != nil {
		return b.toCommitElsewhere(ctx, snapshot, changed)
	}
	files := spine.Files{}
	edited, err := b.edited(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	for _, name := range edited {
		files[name] = b.readFile(name)
	}
	for name, content := range changed {
		files[b.target(name)] = content
	}
	delete(files, "")
	ignored, err := b.checkout.Ignored(ctx, slices.Collect(maps.Keys(files)))
	for name, content := range files {
		if slices.Contains(ignored, name) {
			delete(files, name)
		} else if content != nil && err == nil {
			files[name], err = b.checkout.Stored(ctx, name, content)
		}
	}
	return files, err
}

// edited gives the spine's files that are not as they were committed.
func (b *localBackend) edited(ctx context.Context, snapshot *Snapshot) (edited []string, err error) {
	var differing []string
	for _, name := range b.spineNames(snapshot) {
		name = b.target(name)
		if name == "" {
			continue
		}
		committed, _ := fs.ReadFile(snapshot.Tree, name)
		if content := b.readFile(name); content == nil && committed != nil {
			edited = append(edited, name)
		} else if !bytes.Equal(committed, content) {
			differing = append(differing, name)
		}
	}
	if len(differing) == 0 {
		return edited, nil
	}
	ids, err := b.checkout.IDs(ctx, differing)
	for i, id := range ids {
		if id != snapshot.Tree.ID(differing[i]) {
			edited = append(edited, differing[i])
		}
	}
	return edited, err
}

func (b *localBackend) spineNames(snapshot *Snapshot) []string {
	paths := snapshot.Spine.Paths
	names := append(b.pendingPaths(), paths.State, paths.Budget, paths.Log, paths.Constraints)
	for _, dir := range spineDirs() {
		entries, _ := os.ReadDir(filepath.Join(b.root, dir))
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); wanted(name, snapshot.Now) && snapshot.Spine.Owns(name) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// desk is a person's folder, in which the spine's files are the truth and git follows.
type desk struct {
	root     string
	checkout *gitrepo.Checkout // nil where nothing is committed
	base     string
	place    place
	standIn  *standIn // nil while the folder shows the base
}

// files gives the spine as it now is, for one snapshot.
func (d *desk) files() fs.FS {
	if d.standIn != nil {
		return &reading{FS: d.standIn}
	}
	return &reading{FS: os.DirFS(d.root)}
}

func (d *desk) read(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(d.root, name))
	return content
}

// lock keeps other beats out of the folder, finds where the checkout is, and finishes what earlier updates left.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	if s.desk == nil || s.desk.checkout == nil {
		return func() {}, nil
	}
	unlock, err = lockedfile.MutexAt(filepath.Join(s.desk.checkout.GitDir, "loopbeat-lock")).Lock()
	if err != nil {
		return nil, err
	}
	err = s.look(ctx)
	if err == nil {
		err = s.desk.recover(ctx)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

var errEdited = retryable{fmt.Errorf("%w: the folder changed while it was being read", gitrepo.ErrLostRace)}

func (s *Store) writeAtDesk(ctx context.Context, snapshot *Snapshot, files spine.Files, change Change) error {
	d := s.desk
	j, current := d.plan(snapshot, files)
	if !current {
		return errEdited
	}
	if d.checkout == nil {
		return d.writeFiles(j)
	}
	committed, err := d.toCommit(ctx, snapshot, j.Files)
	if err != nil {
		return err
	}
	if now, err := d.find(ctx); err != nil || now != d.place {
		return errors.Join(errEdited, err)
	}
	j.Staged = slices.Sorted(maps.Keys(committed))
	if len(committed) == 0 || d.standIn != nil && d.standIn.holding {
		err = s.writeUncommitted(ctx, j, change)
	} else if j.Commit, err = snapshot.Tree.With(committed, subject(change)); err == nil {
		err = s.writeCommitted(ctx, j, change)
	}
	if err != nil {
		return err
	}
	return s.look(ctx)
}

// plan starts the journal of an update, and reports whether the files that it changes are still as they were read.
func (d *desk) plan(snapshot *Snapshot, files spine.Files) (j journal, current bool) {
	j = journal{Branch: d.base, Files: spine.Files{}, Before: spine.Files{}, Encoding: snapshot.Spine.Paths.Encoding}
	for name, content := range files {
		before, same := snapshot.PolicyFiles.(*reading).check(name)
		if !same {
			return j, false
		}
		j.Files[name], j.Before[name] = inFormOf(before, content), before
		if name == snapshot.Spine.Paths.State || snapshot.Spine.StateAt(name) != snapshot.Spine.State {
			j.States = append(j.States, name)
		}
	}
	return j, true
}

func (s *Store) writeCommitted(ctx context.Context, j journal, change Change) error {
	if err := save(s.desk.journalPath(), j); err != nil {
		return err
	}
	if err := s.push(ctx, j.Commit, change.Moves); err != nil {
		return err
	}
	return s.desk.finish(ctx, j)
}

// writeUncommitted leaves the base where it is. With no commit to look for, the journal can only follow the push.
func (s *Store) writeUncommitted(ctx context.Context, j journal, change Change) error {
	if err := s.push(ctx, s.tip, change.Moves); err != nil {
		return err
	}
	return errors.Join(save(s.desk.journalPath(), j), s.desk.finish(ctx, j))
}

// toCommit gives the changed files and the person's uncommitted spine edits, as git add would store them.
func (d *desk) toCommit(ctx context.Context, snapshot *Snapshot, changed spine.Files) (spine.Files, error) {
	if d.standIn != nil {
		return d.toCommitElsewhere(ctx, snapshot, changed)
	}
	files := spine.Files{}
	edited, err := d.edited(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	for _, name := range edited {
		files[name] = d.read(name)
	}
	for name, content := range changed {
		files[d.target(name)] = content
	}
	delete(files, "")
	ignored, err := d.checkout.Ignored(ctx, slices.Collect(maps.Keys(files)))
	for name, content := range files {
		if slices.Contains(ignored, name) {
			delete(files, name)
		} else if content != nil && err == nil {
			files[name], err = d.checkout.Stored(ctx, name, content)
		}
	}
	return files, err
}

// edited gives the spine's files that are not as they were committed.
func (d *desk) edited(ctx context.Context, snapshot *Snapshot) (edited []string, err error) {
	var unlike []string
	for _, name := range d.spineNames(snapshot) {
		name = d.target(name)
		if name == "" {
			continue
		}
		committed, _ := fs.ReadFile(snapshot.Tree, name)
		if content := d.read(name); content == nil && committed != nil {
			edited = append(edited, name)
		} else if !bytes.Equal(committed, content) {
			unlike = append(unlike, name)
		}
	}
	if len(unlike) == 0 {
		return edited, nil
	}
	ids, err := d.checkout.IDs(ctx, unlike)
	for i, id := range ids {
		if id != snapshot.Tree.ID(unlike[i]) {
			edited = append(edited, unlike[i])
		}
	}
	return edited, err
}

func (d *desk) spineNames(snapshot *Snapshot) []string {
	paths := snapshot.Spine.Paths
	names := append(d.owed(), paths.State, paths.Budget, paths.Log, paths.Constraints)
	for _, dir := range spineDirs() {
		entries, _ := os.ReadDir(filepath.Join(d.root, dir))
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); wanted(name, snapshot.Now) && snapshot.Spine.Owns(name) {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// target gives the path by which git knows a file, once symlinks are followed. Outside the folder it is "".
func (d *desk) target(name string) string {
	root, _ := filepath.EvalSymlinks(d.root)
	for there, rest := name, ""; there != "."; there, rest = path.Dir(there), path.Join(path.Base(there), rest) {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(root, there)); err == nil {
			if inside, err := filepath.Rel(root, resolved); err == nil && filepath.IsLocal(inside) {
				return path.Join(filepath.ToSlash(inside), rest)
			}
			return ""
		}
	}
	return name
}

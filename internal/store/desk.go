package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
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
}

func (d *desk) files() fs.FS { return os.DirFS(d.root) }

func (d *desk) read(name string) []byte {
	content, _ := fs.ReadFile(d.files(), name)
	return content
}

// journal is an update on its way to the folder. It is saved before the push and removed after
// the last file is written, so that a beat killed in between leaves all of it or none.
type journal struct {
	Commit string // empty where git ignores the whole spine
	Files  spine.Files
	Before map[string][sha256.Size]byte
	Staged []string
}

func (d *desk) journalPath() string { return filepath.Join(d.checkout.GitDir, "loopbeat-journal") }

// lock keeps other beats out of the folder, and first finishes what a killed one began.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	if s.desk == nil || s.desk.checkout == nil {
		return func() {}, nil
	}
	if unlock, err = lockedfile.MutexAt(filepath.Join(s.desk.checkout.GitDir, "loopbeat-lock")).Lock(); err != nil {
		return nil, err
	}
	if err := s.desk.recover(ctx); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (d *desk) recover(ctx context.Context) error {
	saved, err := os.ReadFile(d.journalPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var pending journal
	if err = errors.Join(err, json.Unmarshal(saved, &pending)); err != nil {
		return fmt.Errorf("read %s: %w; delete it", d.journalPath(), err)
	}
	if pending.Commit != "" && !d.checkout.Has(ctx, pending.Commit) {
		return os.Remove(d.journalPath())
	}
	return d.finish(ctx, pending)
}

func (d *desk) finish(ctx context.Context, j journal) error {
	if err := d.writeFiles(j); err != nil {
		return err
	}
	if len(j.Staged) > 0 {
		if err := d.checkout.Unstage(ctx, j.Staged); err != nil {
			return fmt.Errorf("keep the checkout in step: %w", err)
		}
	}
	return os.Remove(d.journalPath())
}

// writeFiles leaves alone a file that a person has saved since it was read: the ledger knows what happened.
func (d *desk) writeFiles(j journal) error {
	for name, content := range j.Files {
		if sha256.Sum256(d.read(name)) != j.Before[name] {
			continue
		}
		if err := replace(filepath.Join(d.root, name), content); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
	}
	return nil
}

func (s *Store) writeAtDesk(ctx context.Context, snapshot *Snapshot, files spine.Files, change Change) error {
	d, j := s.desk, journal{Files: files, Before: map[string][sha256.Size]byte{}}
	for name := range files {
		j.Before[name] = sha256.Sum256(d.read(name))
	}
	if d.checkout == nil {
		return d.writeFiles(j)
	}
	committed, err := d.toCommit(ctx, snapshot, files)
	if err != nil {
		return err
	}
	if len(committed) == 0 {
		// With no commit to look for, the journal can only follow the push.
		if err := s.push(ctx, s.tip, change.Moves); err != nil {
			return err
		}
		return errors.Join(d.save(j), d.finish(ctx, j))
	}
	j.Staged = slices.Sorted(maps.Keys(committed))
	if j.Commit, err = snapshot.Tree.With(committed, subject(change)); err != nil {
		return err
	}
	if err := d.save(j); err != nil {
		return err
	}
	if err := s.push(ctx, j.Commit, change.Moves); err != nil {
		return err
	}
	return d.finish(ctx, j)
}

func (d *desk) save(j journal) error {
	saved, err := json.Marshal(j)
	if err != nil {
		return err
	}
	return replace(d.journalPath(), saved)
}

// toCommit gives the changed files and the person's uncommitted spine edits, less what git ignores.
func (d *desk) toCommit(ctx context.Context, snapshot *Snapshot, changed spine.Files) (spine.Files, error) {
	files, paths := maps.Clone(changed), snapshot.Spine.Paths
	names := []string{paths.State, paths.Budget, paths.Log, paths.Constraints}
	for _, dir := range spineDirs() {
		entries, _ := fs.ReadDir(d.files(), dir)
		for _, entry := range entries {
			if name := path.Join(dir, entry.Name()); wanted(name, snapshot.Now) && snapshot.Spine.Owns(name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if _, isChanged := files[name]; !isChanged && name != "" {
			if committed, _ := fs.ReadFile(snapshot.Tree, name); !bytes.Equal(committed, d.read(name)) {
				files[name] = d.read(name)
			}
		}
	}
	ignored, err := d.checkout.Ignored(ctx, slices.Collect(maps.Keys(files)))
	for _, name := range ignored {
		delete(files, name)
	}
	return files, err
}

// replace writes a file atomically, through a symlink and with its mode kept. Nil removes it.
func replace(name string, content []byte) error {
	if content == nil {
		return os.RemoveAll(name)
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
		name, _ = filepath.EvalSymlinks(name)
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".loopbeat-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(content)
	if err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

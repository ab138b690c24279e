package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// folderBackend keeps the spine as plain files. It commits nothing, and has no branches.
type folderBackend struct {
	policyReader
	folder
}

func (b *folderBackend) read(context.Context) (*Snapshot, error) {
	files := b.files()
	snapshot := newSnapshot("", files)
	snapshot.Folder = b.root
	b.readPolicy(snapshot, files)
	b.readSpine(snapshot, files)
	return snapshot, nil
}

func (b *folderBackend) write(_ context.Context, snapshot *Snapshot, change Change) error {
	j, current := planJournal(snapshot, changedFiles(snapshot, change))
	if !current {
		return errEdited
	}
	return b.writeFiles(j)
}

func (b *folderBackend) lock(context.Context) (unlock func(), err error)         { return func() {}, nil }
func (b *folderBackend) fetch(context.Context) error                             { return nil }
func (b *folderBackend) workBranches(context.Context) (map[string]string, error) { return nil, nil }
func (b *folderBackend) spineBranch() string                                     { return "" }

var errEdited = retryable{fmt.Errorf("%w: the folder changed while it was being read", gitrepo.ErrLostRace)}

// folder is a person's folder, whose files they may save at any time.
type folder struct{ root string }

// files gives the folder's files, for one snapshot.
func (f folder) files() fs.FS { return &rememberingFS{FS: os.DirFS(f.root)} }

// readFile gives nil for a file that cannot be read.
func (f folder) readFile(name string) []byte {
	content, _ := os.ReadFile(filepath.Join(f.root, name))
	return content
}

// target gives the path by which git knows a file, once symlinks are followed. Outside the folder it is "".
func (f folder) target(name string) string {
	root, _ := filepath.EvalSymlinks(f.root)
	rest := "" // the end of the path, which does not exist yet
	for start := name; start != "."; start = path.Dir(start) {
		resolved, err := filepath.EvalSymlinks(filepath.Join(root, start))
		if err != nil {
			rest = path.Join(path.Base(start), rest)
			continue
		}
		inside, err := filepath.Rel(root, resolved)
		if err != nil || !filepath.IsLocal(inside) {
			return ""
		}
		return path.Join(filepath.ToSlash(inside), rest)
	}
	return name
}

// planJournal starts the journal of an update. It reports whether the files to change are still as they were read.
func planJournal(snapshot *Snapshot, files spine.Files) (j journal, current bool) {
	j = journal{Branch: snapshot.Base, Files: spine.Files{}, Before: spine.Files{}}
	j.Encoding = snapshot.Spine.Paths.Encoding
	for name, content := range files {
		before, same := snapshot.PolicyFiles.(*rememberingFS).check(name)
		if !same {
			return j, false
		}
		j.Files[name] = withLineEndingsOf(before, content)
		j.Before[name] = before
		if name == snapshot.Spine.Paths.State || snapshot.Spine.StateAt(name) != snapshot.Spine.State {
			j.States = append(j.States, name)
		}
	}
	return j, true
}

// rememberingFS remembers what each file held when it was first opened,
// so that an update can tell if it has been saved since.
type rememberingFS struct {
	fs.FS
	first sync.Map // name to content
}

func (r *rememberingFS) Open(name string) (fs.File, error) {
	if _, seen := r.first.Load(name); !seen {
		if info, err := r.Stat(name); err != nil || info.Mode().IsRegular() && info.Size() <= limitOf(name) {
			content, _ := fs.ReadFile(r.FS, name)
			r.first.Store(name, content)
		}
	}
	return r.FS.Open(name)
}

func (r *rememberingFS) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(r.FS, name) }
func (r *rememberingFS) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) }

// check gives what a file holds, and whether that is what was read.
func (r *rememberingFS) check(name string) (content []byte, same bool) {
	content, _ = fs.ReadFile(r.FS, name)
	first, seen := r.first.Load(name)
	return content, !seen || bytes.Equal(first.([]byte), content)
}

func (f folder) writeFiles(j journal) error {
	for name := range j.Files {
		now := f.readFile(name)
		content := j.onto(name, now)
		if bytes.Equal(content, now) && (content == nil) == (now == nil) {
			continue
		}
		if err := replace(filepath.Join(f.root, name), content); err != nil {
			return fmt.Errorf("write %s: %w", name, err)
		}
	}
	return nil
}

// onto gives what a file should hold, given what it holds now. If a person has saved it since it was read, a state
// file is merged and an addition goes at the end. Any other change gives way to theirs.
func (j journal) onto(name string, now []byte) []byte {
	if bytes.Equal(now, j.Before[name]) {
		return j.Files[name]
	}
	before := withLineEndingsOf(now, j.Before[name])
	ours := withLineEndingsOf(now, j.Files[name])
	added, extends := bytes.CutPrefix(ours, before)
	isAddition := extends && len(before) > 0
	switch {
	case bytes.Equal(now, before):
		return ours
	case now == nil || ours == nil:
		return now
	case slices.Contains(j.States, name):
		return j.Encoding.MergeState(before, ours, now)
	case isAddition && bytes.HasSuffix(now, []byte("\n")) && !bytes.Contains(now, added):
		return slices.Concat(now, added)
	}
	return now
}

// withLineEndingsOf gives content that has only LF the line endings of a file that has only CRLF.
func withLineEndingsOf(file, content []byte) []byte {
	lf := []byte("\n")
	crlf := []byte("\r\n")
	lines := bytes.Count(file, lf)
	onlyCRLF := lines > 0 && lines == bytes.Count(file, crlf)
	if !onlyCRLF || len(content) == 0 || bytes.Contains(content, crlf) {
		return content
	}
	return bytes.ReplaceAll(content, lf, crlf)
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
	err = errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close())
	if err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

package contract

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/loopbeat/loopbeat/internal/evidence"
)

// Workspace is the folder of a loop. As an fs.FS it follows no symlink out of that folder, and never waits on a pipe.
type Workspace struct {
	Root  string // absolute, with no symlink in it
	root  *os.Root
	files fs.FS
}

// Locate opens the workspace that a file or folder belongs to. The caller closes it.
func Locate(target string) (*Workspace, error) {
	folder, err := filepath.Abs(target)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find %s: %w; name a loop's folder, or a file in it", target, cause(err))
	}
	if !isFolder(folder) {
		folder = filepath.Dir(folder)
	}
	w := &Workspace{Root: workspaceOf(folder)}
	w.files = onDisk{w}
	w.root, err = os.OpenRoot(w.Root)
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; check its permissions", w.Root, cause(err))
	}
	return w, nil
}

func workspaceOf(folder string) string {
	parent := filepath.Dir(folder)
	switch {
	case filepath.Base(folder) == evidence.LoopDir:
		return parent
	case isFolder(filepath.Join(folder, evidence.LoopDir)):
		return folder
	case holds(folder, "state.json") && filepath.Base(parent) != evidence.LoopDir:
		return parent
	case holds(folder, "TASKS.json") || holds(folder, "loop-contract.md"):
		return folder
	}
	for above := parent; above != filepath.Dir(above); above = filepath.Dir(above) {
		if filepath.Base(above) == evidence.LoopDir {
			return filepath.Dir(above)
		}
	}
	return folder
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func holds(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// cause drops the operation and the path, which a problem gives in its own way.
func cause(err error) error {
	if failed := (*fs.PathError)(nil); errors.As(err, &failed) {
		return failed.Err
	}
	return err
}

// Close releases the folder.
func (w *Workspace) Close() { w.root.Close() }

// ReadRecordFrom has the files that inRecord picks read from a state branch's, and not from the folder.
func (w *Workspace) ReadRecordFrom(record fs.FS, inRecord func(name string) bool) {
	w.files = evidence.Overlay{Project: onDisk{w}, Record: record, InRecord: inRecord}
}

// Open opens a file for reading.
func (w *Workspace) Open(name string) (fs.File, error) { return w.files.Open(name) }

// Stat describes a file without opening it.
func (w *Workspace) Stat(name string) (fs.FileInfo, error) { return fs.Stat(w.files, name) }

// ReadDir lists a folder.
func (w *Workspace) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(w.files, name) }

// onDisk is the workspace's folder.
type onDisk struct{ w *Workspace }

func (d onDisk) Open(name string) (fs.File, error) {
	return confined(d.w, name, func(name string) (fs.File, error) {
		return d.w.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	})
}

func (d onDisk) Stat(name string) (fs.FileInfo, error) { return confined(d.w, name, d.w.root.Stat) }

var errOutside = errors.New("a symlink leads out of the workspace")

// namesNothing reports whether an error means that no file has the path, or can have it.
func namesNothing(err error) bool {
	absent := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	return absent || errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EINVAL)
}

// confined makes a second attempt by the real path, since os.Root refuses even an absolute link that stays inside.
func confined[T any](w *Workspace, name string, do func(string) (T, error)) (result T, err error) {
	found, err := do(name)
	switch {
	case err == nil:
		return found, nil
	case namesNothing(err):
		return result, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	resolved, unresolved := filepath.EvalSymlinks(filepath.Join(w.Root, name))
	if unresolved != nil {
		return result, err
	}
	if inner, err := filepath.Rel(w.Root, resolved); err == nil && filepath.IsLocal(inner) {
		return do(inner)
	}
	return result, &fs.PathError{Op: "open", Path: name, Err: errOutside}
}

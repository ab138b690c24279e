package cache

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// CopyTo gives a new sandbox its own copy of kept folders. Nothing may have run there yet.
// A folder is passed over if the commit that is checked out has something in its place.
func (s *Slot) CopyTo(ctx context.Context, sandbox string, folders []Folder) error {
	for _, folder := range folders {
		if !makeRoom(sandbox, folder.Path) {
			continue
		}
		copied, err := copyTree(ctx, filepath.Join(s.files(), folder.Path), filepath.Join(sandbox, folder.Path))
		if err != nil {
			return err
		}
		if copied != folder.Bytes {
			return fmt.Errorf("%s has %d bytes, and had %d when it was kept", folder.Path, copied, folder.Bytes)
		}
	}
	return nil
}

// makeRoom reports whether a path is free and has real folders above it. A commit can hold
// a symlink where the base had a folder, and the copy must not follow that.
func makeRoom(sandbox, name string) bool {
	dir := sandbox
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		dir = filepath.Join(dir, part)
		if strings.HasPrefix(name, home+"/") {
			_ = os.Mkdir(dir, 0o755) // it may be there already
		}
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			return false
		}
	}
	return !holds(sandbox, name)
}

// entry is a file, a folder or a symlink below a kept folder.
type entry struct {
	name string // "" for the kept folder itself, and otherwise with a separator in front
	info fs.FileInfo
}

// list gives all that is copied of a tree, each folder before what it holds.
func list(root string) (entries []entry, bytes int64, err error) {
	err = filepath.WalkDir(root, func(name string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if found.IsDir() && holdsResults(name) {
			return fs.SkipDir
		}
		if !found.IsDir() && remembersOutput(name) {
			return nil
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		if info.Mode().IsRegular() {
			bytes += info.Size()
		}
		entries = append(entries, entry{name: strings.TrimPrefix(name, root), info: info})
		return nil
	})
	return entries, bytes, err
}

// copyTree keeps modes and times, since build tools go by them. It leaves out sockets and pipes.
func copyTree(ctx context.Context, from, to string) (bytes int64, err error) {
	entries, bytes, err := list(from)
	if err != nil {
		return 0, err
	}
	var dirs, others []entry
	for _, e := range entries {
		if !e.info.IsDir() {
			others = append(others, e)
			continue
		}
		dirs = append(dirs, e)
		if err := os.Mkdir(to+e.name, 0o700); err != nil {
			return 0, err
		}
	}
	if err := copyFiles(ctx, from, to, others); err != nil {
		return 0, err
	}
	// A module cache's folders are read-only, so they get their modes last.
	for _, dir := range slices.Backward(dirs) {
		if err := keepModeAndTime(to+dir.name, dir.info); err != nil {
			return 0, err
		}
	}
	return bytes, nil
}

// copyFiles gives each core a stretch of the list, so that they seldom write to the same folder.
func copyFiles(ctx context.Context, from, to string, files []entry) error {
	errs := make([]error, runtime.NumCPU())
	var workers sync.WaitGroup
	for i := range errs {
		stretch := files[i*len(files)/len(errs) : (i+1)*len(files)/len(errs)]
		workers.Go(func() {
			for _, file := range stretch {
				errs[i] = cmp.Or(ctx.Err(), copyFile(from+file.name, to+file.name, file.info))
				if errs[i] != nil {
					return
				}
			}
		})
	}
	workers.Wait()
	return cmp.Or(errs...)
}

// copyFile never makes a hard link, through which a sandbox could change the kept file.
// On Linux the kernel does the copy, and shares the blocks where the file system can.
func copyFile(from, to string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if !info.Mode().IsRegular() {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close(), keepModeAndTime(to, info))
}

func keepModeAndTime(name string, info fs.FileInfo) error {
	return cmp.Or(os.Chmod(name, info.Mode().Perm()), os.Chtimes(name, info.ModTime(), info.ModTime()))
}

package proc

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// inside makes a path, absolute or relative to Root, relative to Root. It refuses one
// that leads through a symlink; os.Root holds the line if one appears afterwards.
func (s *Sandbox) inside(path string) (string, error) {
	name := filepath.Clean(path)
	if filepath.IsAbs(path) {
		name, _ = filepath.Rel(s.options.Root, path)
	}
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the sandbox %s", path, s.options.Root)
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		if info, err := s.files.Lstat(dir); err == nil && !info.IsDir() {
			return "", fmt.Errorf("%s: %s is not a folder", path, dir)
		}
	}
	return name, nil
}

// Give hands path, and all below it, to the sandbox's user. It follows no symlink, and
// leaves a file with other hard links alone, since they may lie outside.
func (s *Sandbox) Give(path string) error {
	name, err := s.inside(path)
	if err != nil || s.user == nil {
		return err
	}
	return walk(s.files, name, func(dir *os.Root, name string, info fs.FileInfo) error {
		owner, links := ownerOf(info)
		hardLinked := links > 1 && !info.IsDir()
		if name == "." || owner == *s.user || hardLinked {
			return nil
		}
		return dir.Lchown(name, s.user.UID, s.user.GID)
	}, freeCores())
}

// walk visits a folder before it reads it, and follows no symlink. It takes a free core for a folder below.
func walk(dir *os.Root, name string, visit func(*os.Root, string, fs.FileInfo) error, cores chan bool) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	if err := visit(dir, name, info); err != nil || !info.IsDir() {
		return err
	}
	below, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer below.Close()
	entries, err := fs.ReadDir(below.FS(), ".")
	errs := make([]error, len(entries))
	var walks sync.WaitGroup
	for i, entry := range entries {
		free := cores
		if !entry.IsDir() {
			free = nil
		}
		select {
		case free <- true:
			walks.Go(func() {
				errs[i] = walk(below, entry.Name(), visit, cores)
				<-cores
			})
		default:
			errs[i] = walk(below, entry.Name(), visit, cores)
		}
	}
	walks.Wait()
	return cmp.Or(err, cmp.Or(errs...))
}

func freeCores() chan bool { return make(chan bool, 2*runtime.NumCPU()) }

// WriteFile puts a new file of the sandbox's user in place of whatever is at path.
func (s *Sandbox) WriteFile(path string, data []byte) error {
	name, err := s.inside(path)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.makeFolders(filepath.Dir(name)), s.files.RemoveAll(name)); err != nil {
		return err
	}
	f, err := s.files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return cmp.Or(err, f.Close(), s.Give(name))
}

func (s *Sandbox) makeFolders(name string) error {
	dir := ""
	for part := range strings.SplitSeq(name, string(filepath.Separator)) {
		dir = filepath.Join(dir, part)
		if _, err := s.files.Lstat(dir); err == nil {
			continue
		}
		if err := cmp.Or(s.files.Mkdir(dir, 0o755), s.Give(dir)); err != nil {
			return err
		}
	}
	return nil
}

// ReadFile reads a regular file of at most limit bytes. Anything else is an error,
// which wraps fs.ErrNotExist if nothing is there.
func (s *Sandbox) ReadFile(path string, limit int64) ([]byte, error) {
	name, err := s.inside(path)
	if err != nil {
		return nil, err
	}
	info, err := s.files.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > limit:
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d", path, info.Size(), limit)
	}
	f, err := s.files.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, info.Size()))
}

// MoveTo renames the sandbox's folder, to free Root for another. Until it is back at Root, it can only be closed.
func (s *Sandbox) MoveTo(place string) error {
	if err := os.Rename(s.place, place); err != nil {
		return fmt.Errorf("move a sandbox: %w", err)
	}
	s.place = place
	return nil
}

// AdoptWork moves a folder into the place of Work, which must be empty. The caller then Gives it.
// It is false, and nothing has changed, if that fails or the sandbox could not write there.
func (s *Sandbox) AdoptWork(dir string) bool {
	info, err := os.Lstat(dir)
	if err != nil {
		return false
	}
	owner, _ := ownerOf(info)
	canWrite := s.user != nil || owner.UID == os.Geteuid()
	return canWrite && syscall.Rename(dir, s.Work()) == nil // os.Rename replaces no folder
}

// Remove removes a path in the sandbox, and all below it.
func (s *Sandbox) Remove(path string) error {
	name, err := s.inside(path)
	if err != nil {
		return err
	}
	return s.files.RemoveAll(name)
}

// Close ends the sandbox's network and removes its folder.
func (s *Sandbox) Close() error {
	if s.network != nil {
		s.network.close()
	}
	s.files.Close()
	return RemoveAll(s.place)
}

// RemoveAll is os.RemoveAll on every core, and also for read-only folders such as a module cache.
func RemoveAll(path string) error {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return os.RemoveAll(path)
	}
	_ = os.Chmod(path, 0o700)
	files, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer files.Close()
	_ = walk(files, ".", func(dir *os.Root, name string, info fs.FileInfo) error {
		if !info.IsDir() {
			_ = dir.Remove(name)
		} else if info.Mode().Perm()&0o700 != 0o700 {
			_ = dir.Chmod(name, 0o700)
		}
		return nil
	}, freeCores())
	return os.RemoveAll(path)
}

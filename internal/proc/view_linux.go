package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// separateMounts gives the calling thread mounts of its own, which end with its last descendant.
func separateMounts() error {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	return os.NewSyscallError("mount", unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""))
}

// enter gives the view to the calling thread, and to what it starts.
func (v view) enter() error {
	if len(v.Covered) == 0 {
		return nil
	}
	if err := separateMounts(); err != nil {
		return err
	}
	var shown []*os.File
	defer func() { closeAll(shown) }()
	for _, path := range v.Shown { // now, while they can be found
		file, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		shown = append(shown, file)
	}
	for _, dir := range v.Covered {
		if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
			return fmt.Errorf("cover %s: %w", dir, err)
		}
	}
	defer unix.Umask(unix.Umask(0o022)) // the thread has its own by now
	for _, file := range shown {
		if err := putBack(file); err != nil {
			return fmt.Errorf("show %s: %w", file.Name(), err)
		}
	}
	return nil
}

// putBack makes something that is covered appear at its path again.
func putBack(file *os.File) error {
	path := file.Name()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	switch info.Mode().Type() {
	case fs.ModeSymlink:
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(int(file.Fd()), "", target)
		if err != nil {
			return err
		}
		return os.Symlink(string(target[:length]), path)
	case fs.ModeDir:
		err = os.Mkdir(path, 0o755)
	default:
		err = os.WriteFile(path, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return unix.Mount(fmt.Sprint("/proc/self/fd/", file.Fd()), path, "", unix.MS_BIND|unix.MS_REC, "")
}

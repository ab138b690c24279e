//go:build unix

package cache

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// tryLock takes a lock that ends with the process, however that ends.
func tryLock(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return errTaken
	}
	return os.NewSyscallError("lock "+file.Name(), err)
}

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

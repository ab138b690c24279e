package proc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The reasons for which RunWithSudo runs nothing.
var (
	ErrNoSudo        = errors.New("sudo cannot be used")
	ErrSudoNotNeeded = errors.New("sudo would add nothing") // under root, and on other systems than Linux
)

// TakeBack makes what a sandbox's user owns under path the program's again, so that its user can remove it without
// sudo. No command may still be running there. Unless RunWithSudo started the program, there is nothing to do.
func TakeBack(path string) error {
	if !borrowsRoot() {
		return nil
	}
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	self := user{UID: os.Geteuid(), GID: os.Getegid()}
	return walk(parent, filepath.Base(path), func(dir *os.Root, name string, info fs.FileInfo) error {
		if owner, _ := ownerOf(info); owner.UID != nobody {
			return nil
		}
		return dir.Lchown(name, self.UID, self.GID)
	}, freeCores())
}

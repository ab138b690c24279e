package proc

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Under root every sandbox runs as nobody, because many tools need a user that has a
// name. Each has a group of its own, which alone may enter its Root: that keeps
// sandboxes apart even without Landlock.
const (
	nobody     = 65534
	firstGroup = 60578 // above those given to people, and within what a rootless container maps
	lastGroup  = 65519
)

type user struct{ UID, GID int }

func chooseUser(o Options) *user {
	if !o.Isolate || !canSwitchUser() {
		return nil
	}
	u := &user{UID: nobody, GID: unusedGroup(filepath.Dir(o.Root))}
	if keepsOwnUser() {
		u.UID = os.Geteuid()
	}
	if home, err := os.Stat(Getenv(o.Environ, "HOME")); err == nil && o.RealHome {
		owner, _ := ownerOf(home)
		u.UID = owner.UID
		if u.UID == 0 {
			return nil
		}
	}
	return u
}

// keepsOwnUser is true where nobody could be given no view of the user's toolchains.
// Commands then lose only the user's groups.
func keepsOwnUser() bool { return borrowsRoot() && !canMount() }

// unusedGroup picks at random, avoiding the groups of the sandboxes already in dir.
func unusedGroup(dir string) int {
	used := map[int]bool{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			owner, _ := ownerOf(info)
			used[owner.GID] = true
		}
	}
	group := firstGroup + rand.IntN(lastGroup-firstGroup)
	for used[group] && group < lastGroup {
		group++
	}
	return group
}

// admitUser leaves Root the program's, so that work, home and tmp cannot be swapped for symlinks.
func (s *Sandbox) admitUser() error {
	if s.user == nil {
		return os.Chmod(s.options.Root, 0o700)
	}
	if err := cmp.Or(os.Chmod(s.options.Root, 0o750), os.Chown(s.options.Root, -1, s.user.GID)); err != nil {
		return fmt.Errorf("%w; an unprivileged user is needed under root: %s", err, isolationAdvice)
	}
	return nil
}

// barrier returns the outermost part of path whose mode keeps u out, or "" if none does.
func (u *user) barrier(path string) string {
	if u == nil {
		return ""
	}
	if parent := filepath.Dir(path); parent != path {
		if closed := u.barrier(parent); closed != "" {
			return closed
		}
	}
	if info, err := os.Stat(path); err == nil && !u.mayUse(info) {
		return path
	}
	return ""
}

// The rights of a file's mode.
const readBit, writeBit, executeBit = 4, 2, 1

// mayUse reports whether u may pass through a folder, or read or run a file.
func (u *user) mayUse(info fs.FileInfo) bool {
	rights := u.rightsTo(info)
	return rights&executeBit != 0 || !info.IsDir() && rights&readBit != 0
}

func (u *user) mayWrite(info fs.FileInfo) bool { return u.rightsTo(info)&writeBit != 0 }

func (u *user) rightsTo(info fs.FileInfo) fs.FileMode {
	mode := info.Mode().Perm()
	if owner, _ := ownerOf(info); owner.UID == u.UID {
		mode >>= 6
	} else if owner.GID == u.GID {
		mode >>= 3
	}
	return mode & (readBit | writeBit | executeBit)
}

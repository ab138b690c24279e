//go:build unix

package gitrepo

import (
	"time"

	"golang.org/x/sys/unix"
)

// changedAt gives a file's ctime, which every write moves and no program can set.
func changedAt(name string) (at time.Time, exists bool) {
	var stat unix.Stat_t
	err := unix.Lstat(name, &stat)
	return time.Unix(stat.Ctim.Unix()), err == nil
}

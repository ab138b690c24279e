//go:build !unix

package gitrepo

import (
	"os"
	"time"
)

// changedAt has no ctime to go by here, so every file has just changed.
func changedAt(name string) (at time.Time, exists bool) {
	_, err := os.Lstat(name)
	return time.Now(), err == nil
}

package app

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/proc"
)

// makeScratch makes the session's folder. It is named after the process,
// so that a later session can remove what a killed one left.
func (s *Session) makeScratch() (err error) {
	parent := proc.TempDir(s.Environ)
	self := proc.Self()
	left, _ := filepath.Glob(filepath.Join(parent, "loopbeat_*"))
	for _, dir := range left {
		if parts := strings.Split(filepath.Base(dir), "_"); len(parts) == 5 {
			if pid, _ := strconv.Atoi(parts[2]); (proc.Process{Host: parts[1], PID: pid, Start: parts[3]}).Gone() {
				removeScratch(dir)
			}
		}
	}
	s.scratch, err = os.MkdirTemp(parent, fmt.Sprintf("loopbeat_%s_%d_%s_", self.Host, self.PID, self.Start))
	if err != nil {
		return fmt.Errorf("make a folder to work in: %w; free some space, or set TMPDIR", err)
	}
	// The sandboxes' user may pass through, but not look.
	return os.Chmod(s.scratch, 0o711)
}

// removeScratch does its best: what it cannot remove, the next session tries again.
func removeScratch(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}

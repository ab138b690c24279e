package spine

import (
	"bytes"
	"io/fs"
	"time"
)

// SharedPaths lists the files that both beats and people write: the state files, the run log and a contract's marks.
// Where the record has a branch of its own, the base has a copy of these.
func (s *Spine) SharedPaths() []string {
	paths := []string{s.Paths.State, s.Paths.Log}
	for _, state := range s.ownStates {
		paths = append(paths, state.Path())
	}
	if c := s.Contract; c != nil {
		paths = append(paths, c.tasks.path, c.state.path, c.log.path, c.terminal.path)
	}
	return paths
}

// SharedChanges gives those of SharedPaths that the base has to change to show the spine with its edits.
func (s *Spine) SharedChanges(base Side, now time.Time) Files {
	edits := s.Changes()
	if c := s.Contract; c != nil {
		s.updateContract(edits) // the tasks are the base's with the ledger's marks, whether or not that has changed
	}
	files := Files{}
	for _, name := range s.SharedPaths() {
		if name == s.Paths.Log {
			s.catchUpLog(files, base, now)
			continue
		}
		if c := s.Contract; c != nil && name == c.tasks.path && c.tasks.problems != nil {
			continue // ours was made from an older version, and lacks the edit that broke this one
		}
		content, edited := edits[name]
		if !edited {
			content, _ = fs.ReadFile(s.state, name)
		}
		theirs := base.found.policy.open(name, logLimit)
		if content != nil && theirs.problems == nil && !bytes.Equal(content, theirs.raw) {
			files[name] = content
		}
	}
	return files
}

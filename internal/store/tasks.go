package store

import (
	"maps"

	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/spine"
)

// Task files are read where the policy is, and their marks are written there. The state branch has no copy of them.

// TaskLists gives the lists that the config's loops name under tasks, by the path as it is written there.
func (s *Snapshot) TaskLists() map[string]*tasks.List {
	if s.taskLists != nil {
		return s.taskLists
	}
	s.taskLists = map[string]*tasks.List{}
	for _, loop := range s.Config.Loops() {
		if loop.Tasks != "" && s.taskLists[loop.Tasks] == nil {
			s.taskLists[loop.Tasks] = tasks.Read(s.PolicyFiles, loop.Tasks, s.Config.Spine.Encoding)
		}
	}
	return s.taskLists
}

// TaskPaths gives the files and folders of those lists.
func (s *Snapshot) TaskPaths() []string {
	var paths []string
	for _, loop := range s.Config.Loops() {
		if list := s.TaskLists()[loop.Tasks]; list != nil {
			paths = append(paths, list.Path)
		}
	}
	return paths
}

// marks is the task files with the done marks that they lack, and the records of those tasks.
type marks struct {
	files   spine.Files
	records []*spine.Record
}

func (s *Snapshot) owedMarks() marks {
	owed := marks{files: spine.Files{}}
	for _, list := range s.TaskLists() {
		files, records := list.Marks(s.Spine)
		maps.Copy(owed.files, files)
		owed.records = append(owed.records, records...)
	}
	return owed
}

// setWritten has the ledger say whether the marks are on the base.
func (m marks) setWritten(written bool) {
	for _, record := range m.records {
		record.Marked = written
	}
}

// withMarks adds the marks that are owed to a change of a spine that lies with its policy.
func withMarks(snapshot *Snapshot, change Change) Change {
	owed := snapshot.owedMarks()
	owed.setWritten(true)
	maps.Copy(owed.files, change.Files)
	change.Files = owed.files
	return change
}

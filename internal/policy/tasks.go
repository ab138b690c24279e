package policy

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// taskProblems gives what is wrong with the list that a loop names under tasks, if it names one.
func taskProblems(snapshot *store.Snapshot, loop config.Loop) spine.Problems {
	list := snapshot.TaskLists()[loop.Tasks]
	message := ""
	switch {
	case list == nil:
		return nil
	case !loop.HasQueue():
		message = "the loop " + loop.Name + " has tasks and also a mission or a goal; give each a loop of its own"
	case slices.Contains(snapshot.Spine.SharedPaths(), list.Path):
		message = "tasks names " + list.Path + ", which is also a file of the spine; name it only under tasks"
	default:
		return slices.Concat(list.Problems, list.Unqueued(snapshot.Spine))
	}
	return spine.Problems{{File: snapshot.Config.Path, Severity: spine.Error, Code: "invalid_value", Message: message}}
}

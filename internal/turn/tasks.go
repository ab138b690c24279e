package turn

import "github.com/loopbeat/loopbeat/internal/tasks"

// Tasks gives the other tool's list that is this loop's queue, or nil.
func (t Turn) Tasks() *tasks.List { return t.TaskLists[t.Loop.Tasks] }

// taskKey gives the key of the task that has an id in the loop's queue, or "" if that is no task of a list.
func (t Turn) taskKey(id string) string {
	for _, task := range t.Tasks().Track(t.Spine) {
		if task.ItemID == id {
			return task.Key
		}
	}
	return ""
}

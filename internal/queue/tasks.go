package queue

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// listedTasks gives the tasks of the other tool's list that a loop names, if it names one.
func listedTasks(t turn.Turn) []Wanted {
	var items []Wanted
	for _, task := range t.Tasks().Track(t.Spine) {
		items = append(items, Wanted{
			Item:  spine.Item{ID: task.ItemID, Title: task.Title, Text: task.Text, Done: task.Done || task.Finished},
			Order: Order{Needs: task.Needs, Priority: task.Priority, Blocked: task.Held, InOrder: t.Tasks().InOrder},
		})
	}
	return items
}

// needsInText gives what an item's text says that it depends on. Where order is the dependency, only issues count:
// "passes after T010" must not have a task wait for one that waits for it.
func needsInText(wanted Wanted, known idSet) []string {
	return slices.DeleteFunc(known.needsIn(wanted.Text), func(id string) bool {
		return wanted.InOrder && issueNumber(id) == 0
	})
}

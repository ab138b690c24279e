package queue

import (
	"cmp"
	"slices"

	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// listing is what a task's list knows of the ids that its text may name. It is empty for other items.
type listing struct {
	names  map[string][]string // the ids in the queue that each id of the list stands for
	places map[string]int      // of the tasks in the list, by their ids in the queue
	within []string            // the task's parents and epics
}

// listedTasks gives the tasks of the other tool's list that a loop names, if it names one.
func listedTasks(t turn.Turn) []Wanted {
	list := t.Tasks()
	if list == nil {
		return nil
	}
	tracked := list.Track(t.Spine)
	names := list.Names(tracked)
	places := map[string]int{}
	var items []Wanted
	for i, task := range tracked {
		places[task.ItemID] = i
		priority := priorityOfTask(list, task.Task)
		items = append(items, Wanted{
			Item:    spine.Item{ID: task.ItemID, Title: task.Title, Text: task.Text, Done: task.Done || task.Finished},
			Order:   Order{Needs: task.Needs, Priority: priority, Blocked: task.Held, InOrder: list.InOrder},
			listing: listing{names: names, places: places, within: task.Within},
		})
	}
	return items
}

// IsBlockedByItsFile reports whether an entry is a task that its own list sets aside. It is open in the ledger, so
// that it starts by itself once the list changes.
func (e Entry) IsBlockedByItsFile() bool {
	isWholeTask := e.Issue == 0 && e.Parent == ""
	return isWholeTask && e.Blocked != "" && e.Held == e.Blocked
}

// priorityOfTask gives the format's own priority, or else what the task's labels or its text say.
func priorityOfTask(list *tasks.List, task tasks.Task) int {
	listHasTheLastWord := list.InOrder || list.IsJSON
	if listHasTheLastWord || task.Priority != 0 || task.Done {
		return task.Priority
	}
	return cmp.Or(PriorityOfLabels(task.Labels), priorityOfText(task.Text))
}

// needsInText gives what an item's text says that it depends on. In a task, an id means what it does in its list.
func needsInText(wanted Wanted, known idSet) []string {
	known.listed = wanted.listing.names
	var needs []string
	for _, id := range known.needsIn(wanted.Text) {
		itemIDs, isListed := wanted.listing.names[id]
		switch {
		case !isListed:
			needs = append(needs, id)
		case !slices.Contains(wanted.listing.within, id):
			needs = append(needs, itemIDs...)
		}
	}
	// Where order is the dependency, "passes after T010" must not have a task wait for one that waits for it.
	places := wanted.listing.places
	return slices.DeleteFunc(needs, func(id string) bool {
		place, isTask := places[id]
		return wanted.InOrder && isTask && place >= places[wanted.ID]
	})
}

package queue

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Tasks gives a contract's tasks, with those that were begun first.
func Tasks(contract *spine.Contract) []spine.Task {
	var begun, others []spine.Task
	for _, task := range contract.Tasks {
		if task.Status == "active" {
			begun = append(begun, task)
		} else {
			others = append(others, task)
		}
	}
	return append(begun, others...)
}

func taskItems(contract *spine.Contract) []spine.Item {
	var items []spine.Item
	for _, task := range Tasks(contract) {
		text := task.Title + "\n\nIt serves the criterion: " + task.Criterion
		items = append(items, spine.Item{ID: task.ID, Title: task.Title, Text: text, Done: task.Status == "done"})
	}
	return items
}

// withTask adds to an open entry what TASKS.json says of it.
func withTask(t turn.Turn, entry Entry) Entry {
	task := t.Contract().Task(entry.ID)
	switch t.Spine.TaskStatus(task) {
	case "blocked":
		entry.Status = spine.Blocked
		entry.Why = "TASKS.json says so"
	case "abandoned":
		entry.Status = spine.Skipped
		entry.Why = "TASKS.json says so"
	default:
		entry.Held = whyTaskIsHeld(t, task, *entry.Record)
	}
	return entry
}

func whyTaskIsHeld(t turn.Turn, task spine.Task, record spine.Record) string {
	if needs := UnmetDependencies(t, task); len(needs) > 0 {
		return "waits for " + strings.Join(needs, ", ")
	}
	if t.Loop.Level < config.DraftPulls {
		return "cannot be proved at level " + string(t.Loop.Level) + "; a contract needs L2"
	}
	// While one task awaits approval, no other begins.
	if id := taskAwaitingApproval(t); id != "" && record.Approval == nil {
		return "waits until " + id + " is approved"
	}
	return ""
}

func taskAwaitingApproval(t turn.Turn) string {
	for _, record := range t.Ledger().Items {
		if record.Status == item.AwaitingApproval && t.Spine.TaskStatus(t.Contract().Task(record.ID)) == "active" {
			return record.ID
		}
	}
	return ""
}

// UnmetDependencies gives the ids of the tasks that a task depends on, and that are not done.
func UnmetDependencies(t turn.Turn, task spine.Task) []string {
	return slices.DeleteFunc(slices.Clone(task.DependsOn), func(id string) bool {
		return t.Spine.TaskStatus(t.Contract().Task(id)) == "done"
	})
}

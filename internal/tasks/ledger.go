package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// This file lays the ledger over a list. The ledger says what is done; a mark only shows it.

// Tracked is a task with what the spine knows of it.
type Tracked struct {
	Task
	ItemID   string        // its id in the queue: its own, with an ending if other work has had that
	Key      string        // what a record of it has as its Task
	Finished bool          // the loop has done it
	record   *spine.Record // nil if it has none, or that is archived
}

// Track gives the list's tasks as a spine knows them. A nil list has none.
func (l *List) Track(sp *spine.Spine) []Tracked {
	if l == nil {
		return nil
	}
	byKey := map[string]*spine.Record{}
	uses := map[string]int{}
	for i := range sp.Ledger.Items {
		record := &sp.Ledger.Items[i]
		byKey[record.Task] = record
		uses[record.ID]++
	}
	for _, task := range l.Tasks {
		uses[task.ID]++
	}
	tracked := make([]Tracked, len(l.Tasks))
	for i, task := range l.Tasks {
		t := Tracked{Task: task, ItemID: task.ID, Key: task.key, record: byKey[task.key]}
		if t.record != nil {
			t.ItemID = t.record.ID
			t.Finished = t.record.Status == spine.Done
		} else {
			t.Finished = len(sp.FinishedBy(task.key)) > 0
			if uses[task.ID] > 1 || len(sp.FinishedBy(task.ID)) > 0 {
				t.ItemID += "-" + task.key[keyLength-4:]
			}
		}
		tracked[i] = t
	}
	renameNeeds(tracked)
	return tracked
}

// Names says what each id in the list stands for in the queue: a task by the id that it has there, a parent by its
// open children, and what is done by nothing.
func (l *List) Names(tracked []Tracked) map[string][]string {
	itemIDs := itemIDsOf(tracked)
	names := map[string][]string{}
	for id, leaves := range l.leaves {
		names[id] = nil
		for _, leaf := range leaves {
			names[id] = append(names[id], itemIDs[safeID(leaf)]...)
		}
	}
	return names
}

// itemIDsOf gives the ids in the queue by the tasks' own.
func itemIDsOf(tracked []Tracked) map[string][]string {
	itemIDs := map[string][]string{}
	for _, t := range tracked {
		itemIDs[t.ID] = append(itemIDs[t.ID], t.ItemID)
	}
	return itemIDs
}

// renameNeeds has dependencies name tasks by their ids in the queue.
func renameNeeds(tracked []Tracked) {
	itemIDs := itemIDsOf(tracked)
	for i, t := range tracked {
		var needs []string
		for _, need := range t.Needs {
			if itemIDs[need] == nil {
				needs = append(needs, need)
			}
			needs = append(needs, itemIDs[need]...)
		}
		tracked[i].Needs = needs
	}
}

// Marks gives the files with the marks that finished tasks still lack, and those tasks' records.
// Whoever writes the files sets Marked in the records, so that a mark which a person removes is not put back.
func (l *List) Marks(sp *spine.Spine) (spine.Files, []*spine.Record) {
	var tasks []Task
	var records []*spine.Record
	for _, t := range l.Track(sp) {
		isOwed := t.Finished && !t.Done && t.record != nil && !t.record.Marked
		if isOwed && len(t.mark) > 0 && !t.wasOnlyReported() {
			tasks = append(tasks, t.Task)
			records = append(records, t.record)
		}
	}
	return l.marked(tasks), records
}

// wasOnlyReported reports whether the loop finished a task with no change, which its mark would claim.
func (t Tracked) wasOnlyReported() bool {
	return t.Finished && t.record != nil && handoff.StopReason(*t.record).Code == handoff.Reported
}

// Unqueued warns of the tasks that are open in their file, and that the loop will neither work on nor mark.
func (l *List) Unqueued(sp *spine.Spine) spine.Problems {
	fix := "reword its title"
	if l.idsLast {
		fix = "give it a new id"
	}
	var warnings spine.Problems
	for _, t := range l.Track(sp) {
		var why string
		switch {
		case t.Done || t.record == nil:
			continue
		case t.record.Marked:
			why = "is done"
		case t.wasOnlyReported():
			why = "was reported on with no change"
		default:
			continue
		}
		warnings = append(warnings, spine.Problem{
			File:     t.File,
			Line:     t.Line,
			Severity: spine.Warning,
			Code:     "finished_id",
			Message:  fmt.Sprintf("%s %s, so it is not queued; mark it, or %s to do it again", t.ItemID, why, fix),
		})
	}
	return warnings
}

const longestContext = 4000

// Origin tells an agent where the item with an id is from. It is "" for an item that is not of the list.
func (l *List) Origin(sp *spine.Spine, id string) string {
	tracked := l.Track(sp)
	at := slices.IndexFunc(tracked, func(t Tracked) bool { return t.ItemID == id })
	if at < 0 {
		return ""
	}
	task := tracked[at]
	origin := fmt.Sprintf("This task is from %s, line %d", task.File, task.Line)
	if task.Heading != "" {
		origin += ", under: " + task.Heading
	}
	origin += ".\nThe loop keeps track of what is done, so edits to " + l.Path + " are left out of the change."
	if len(l.beside) > 0 {
		origin += "\nIts requirements and design are in " + strings.Join(l.beside, ", ") + ". Read what bears on it."
	}
	return paragraphs(origin, textfile.Cut(task.Context, longestContext))
}

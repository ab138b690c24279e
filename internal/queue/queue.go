// Package queue lists what a loop has not finished, and finds the item that a person means. It changes nothing.
package queue

import (
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Entry is an unfinished item with what the ledger knows of it.
type Entry struct {
	spine.Item
	Record  *spine.Record // to read; for an item that has none yet it is blank, and shared
	Due     item.Kind     // an event that is due, and is not yet stored in the record
	Status  spine.Status  // after that event
	Why     string        // it is blocked or skipped
	Held    string        // why it cannot start now, although it is open
	Claimed bool
	NotDue  bool // it is a mission, and held only because its time has not come
}

// Key identifies the entry's item.
func (e Entry) Key() spine.Key { return spine.Key{Loop: e.Record.Loop, ID: e.ID} }

// List gives the loop's unfinished items, in order. A finished id is not reopened by text; Ignored warns of that.
func List(t turn.Turn) []Entry {
	items := Items(t)
	open := map[string]int{}
	ticked := map[string]bool{}
	for _, wanted := range items {
		if wanted.Done {
			ticked[wanted.ID] = true
		} else {
			open[wanted.ID]++
		}
	}
	records := t.Records()
	blank := &spine.Record{Key: spine.Key{Loop: t.Loop.Name}, Status: spine.Open}
	entries := make([]Entry, 0, len(items))
	for _, wanted := range items {
		record, known := records[wanted.ID]
		if wanted.Done || !known && t.Archived(wanted.ID) {
			continue
		}
		if !known {
			record = blank
		}
		entry := newEntry(t, wanted, record)
		if entry.Status == spine.Done {
			continue
		}
		// Unfinished work on a ticked line must not pass for work on this one.
		recordIsAnothers := ticked[wanted.ID] && hasNewWords(t, wanted, *record)
		if wanted.ID != "" && (open[wanted.ID] > 1 || recordIsAnothers) {
			entry.Status = spine.Blocked
			entry.Why = "another item has the same id; give each its own"
		}
		entries = append(entries, entry)
	}
	return entries
}

// Items gives what people want of the loop, finished or not. Each kind of loop differs only here.
func Items(t turn.Turn) []spine.Item {
	var items []spine.Item
	takesMainQueue := t.Loops[0].Name == t.Loop.Name || t.Named
	switch {
	case t.Loop.IsGoal():
		title := "Make this command pass: " + t.Loop.Goal.Until
		return []spine.Item{{ID: t.Loop.Name, Title: title, Text: title}}
	case t.Loop.IsRecurring():
		return []spine.Item{{ID: t.Loop.Name, Title: "Carry out " + t.Loop.Mission}}
	case t.Contract() != nil && takesMainQueue:
		items = taskItems(t.Contract())
	case takesMainQueue || t.Loop.State != "":
		items = t.State().Items(spine.Queue)
	}
	for _, record := range t.Ledger().Items {
		issue := record.Issue
		if issue != nil && record.Loop == t.Loop.Name && !issue.Withdrawn {
			items = append(items, spine.Item{ID: record.ID, Title: record.Title, Text: issue.Text, Issue: issue.Number})
		}
	}
	return items
}

func newEntry(t turn.Turn, wanted spine.Item, record *spine.Record) Entry {
	entry := Entry{Item: wanted, Record: record, Status: record.Status, Why: record.StopCondition}
	entry.Due = dueEvent(t, wanted, *record)
	if entry.Due != "" {
		if after, _, err := item.Apply(*record, item.Event{Kind: entry.Due}); err == nil {
			entry.Status = after.Status
			entry.Why = ""
		}
	}
	entry.Claimed = isClaimed(t, wanted.ID)
	if entry.Status != spine.Open {
		return entry
	}
	return withHold(t, entry)
}

func dueEvent(t turn.Turn, wanted spine.Item, record spine.Record) item.Kind {
	if t.Loop.IsGoal() && record.Status == spine.Done && record.Title != turn.Shorten(wanted.Title) {
		return item.GoalChanged
	}
	return item.DueAfterSkip(record, t.Now, t.Loop.IsGoal())
}

func isClaimed(t turn.Turn, id string) bool {
	for _, claim := range t.Ledger().Claims {
		if claim.Item.ID == id && t.Shares(claim.Item) {
			return true
		}
	}
	return false
}

// Describe says where an item of that status stands, as the end of a sentence. An open one gives "".
func Describe(status spine.Status) string {
	switch status {
	case spine.Covered:
		return "is waiting to be merged"
	case item.AwaitingApproval:
		return "is waiting for approval"
	case spine.Blocked:
		return "is blocked"
	case spine.Skipped:
		return "is skipped"
	}
	return ""
}

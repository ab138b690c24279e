// Package queue lists what a loop has not finished, and finds the item that a person means. It changes nothing.
package queue

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Entry is an unfinished item with what the ledger knows of it.
type Entry struct {
	spine.Item
	Order
	Record  *spine.Record // to read; for an item that has none yet it is blank, and shared
	Due     item.Kind     // an event that is due, and is not yet stored in the record
	Status  spine.Status  // after that event
	Why     string        // it is blocked or skipped
	Held    string        // why it cannot start now, although it is open
	IsStuck bool          // it is held by a circle or an unknown id, which only a person can mend
	Claimed bool
	NotDue  bool // it is a mission, and held only because its time has not come
}

// Key identifies the entry's item.
func (e Entry) Key() spine.Key { return spine.Key{Loop: e.Record.Loop, ID: e.ID} }

// List gives the loop's unfinished items, by priority and then as they were written.
// A finished id is not reopened by text; Warnings tells of that.
func List(t turn.Turn) []Entry {
	items := Items(t)
	open, ticked := countIDs(items)
	records := t.Records()
	known := newIDSet(items, records)
	blank := &spine.Record{Key: spine.Key{Loop: t.Loop.Name}, Status: spine.Open}
	entries := make([]Entry, 0, len(items))
	for _, wanted := range items {
		record, hasRecord := records[wanted.ID]
		if wanted.Done || !hasRecord && t.Archived(wanted.ID) {
			continue
		}
		if !hasRecord {
			record = blank
		}
		entry := newEntry(t, wanted, record)
		if entry.Status == spine.Done {
			continue
		}
		// Unfinished work on a ticked line must not pass for work on this one.
		recordIsAnothers := ticked[wanted.ID] && hasNewWords(t, wanted.Item, *record)
		if wanted.ID != "" && (open[wanted.ID] > 1 || recordIsAnothers) {
			entry.Status = spine.Blocked
			entry.Why = "another item has the same id; give each its own"
		}
		if t.Loop.HasQueue() && t.Contract() == nil && entry.Parent == "" {
			entry.Needs = slices.Concat(entry.Needs, needsInText(wanted, known))
		}
		entries = append(entries, entry)
	}
	// The order of a file is a dependency whatever the priorities, so it is applied first.
	holdForDependencies(t, entries, known, records)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Priority - b.Priority })
	return entries
}

// countIDs says how many open items have each id, and which ids a ticked item has.
func countIDs(items []Wanted) (open map[string]int, ticked map[string]bool) {
	open = map[string]int{}
	ticked = map[string]bool{}
	for _, wanted := range items {
		if wanted.Done {
			ticked[wanted.ID] = true
		} else {
			open[wanted.ID]++
		}
	}
	return open, ticked
}

// Items gives what people want of the loop, finished or not. Each kind of loop differs only here.
func Items(t turn.Turn) []Wanted {
	var items []Wanted
	takesMainQueue := t.Loops[0].Name == t.Loop.Name || t.Named
	switch {
	case t.Loop.IsGoal():
		title := "Make this command pass: " + t.Loop.Goal.Until
		return []Wanted{{Item: spine.Item{ID: t.Loop.Name, Title: title, Text: title}}}
	case t.Loop.IsRecurring():
		return []Wanted{{Item: spine.Item{ID: t.Loop.Name, Title: "Carry out " + t.Loop.Mission}}}
	case t.Contract() != nil && takesMainQueue:
		items = withoutOrder(taskItems(t.Contract()))
	case takesMainQueue || t.Loop.State != "":
		items = withoutOrder(t.State().Items(spine.Queue))
		for i := range items {
			items[i].Priority = priorityOfText(items[i].Text)
		}
	}
	return withParts(slices.Concat(listedTasks(t), items, issueItems(t)), t.Records())
}

func issueItems(t turn.Turn) []Wanted {
	var items []Wanted
	for _, record := range t.Ledger().Items {
		if record.Loop != t.Loop.Name || !isLoopsIssue(&record) {
			continue
		}
		number := record.Issue.Number
		wanted := Wanted{Item: spine.Item{ID: record.ID, Title: record.Title, Text: record.Issue.Text, Issue: number}}
		wanted.Priority = t.Facts.Priorities[number]
		for _, blocker := range t.Facts.BlockedBy[number] {
			if blocker == turn.IssueElsewhere {
				wanted.Blocked = "waits for an issue of another repository"
			} else {
				wanted.Needs = append(wanted.Needs, turn.IssueID(blocker))
			}
		}
		items = append(items, wanted)
	}
	return items
}

func newEntry(t turn.Turn, wanted Wanted, record *spine.Record) Entry {
	entry := Entry{Item: wanted.Item, Order: wanted.Order, Record: record, Status: record.Status, Why: record.StopCondition}
	entry.Due = dueEvent(t, wanted.Item, *record)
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

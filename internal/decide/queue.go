package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// QueueEntry is an unfinished item with what the ledger knows of it.
type QueueEntry struct {
	spine.Item
	Record  *spine.Record // to read; for an item that has none yet it is blank, and shared
	Status  spine.Status
	Why     string // it is blocked or skipped
	Held    string // why it cannot start now, although it is open
	Claimed bool
	NotDue  bool
}

func (e QueueEntry) key() spine.Key { return spine.Key{Loop: e.Record.Loop, ID: e.ID} }

// Queue lists what the loop has not finished, in order. A finished id is not reopened by text.
func (t Turn) Queue() []QueueEntry {
	items := t.items()
	uses := map[string]int{}
	records := map[string]*spine.Record{}
	for _, item := range items {
		uses[item.ID]++
	}
	for i, record := range t.ledger().Items {
		if t.shares(record.Key) {
			records[record.ID] = &t.ledger().Items[i]
		}
	}
	queue := make([]QueueEntry, 0, len(items))
	blank := &spine.Record{Key: spine.Key{Loop: t.Loop.Name}, Status: spine.Open}
	for _, item := range items {
		record, known := records[item.ID]
		if !known {
			record = blank
		}
		if t.Loop.Pursues() && record.Status == spine.Done && record.Title != titleOf(item) {
			record = &spine.Record{Key: record.Key, Status: spine.Open, Target: record.Target} // it is another goal now
		}
		if item.Done || record.Status == spine.Done || !known && t.Archived(item.ID) {
			continue
		}
		entry := t.entry(item, record)
		if item.ID != "" && uses[item.ID] > 1 {
			entry.Status = spine.Blocked
			entry.Why = "another item has the same id; give each its own"
		}
		queue = append(queue, entry)
	}
	return queue
}

// items gives what people want of the loop. Each kind of loop differs only here.
func (t Turn) items() (items []spine.Item) {
	first := t.Loops[0].Name == t.Loop.Name
	switch {
	case t.Loop.Pursues():
		title := "Make this command pass: " + t.Loop.Goal.Until
		return []spine.Item{{ID: t.Loop.Name, Title: title, Text: title}}
	case t.Loop.Recurs():
		return []spine.Item{{ID: t.Loop.Name, Title: "Carry out " + t.Loop.Mission}}
	case t.contract() != nil && (first || t.Named):
		items = t.tasks()
	case first || t.Named || t.Loop.State != "":
		items = t.State().Items(spine.Queue)
	}
	for _, record := range t.ledger().Items {
		if issue := record.Issue; issue != nil && record.Loop == t.Loop.Name && !issue.Withdrawn {
			items = append(items, spine.Item{ID: record.ID, Title: record.Title, Text: issue.Text, Issue: issue.Number})
		}
	}
	return items
}

func (t Turn) entry(item spine.Item, record *spine.Record) QueueEntry {
	entry := QueueEntry{Item: item, Record: record, Status: record.Status, Why: record.StopCondition}
	if record.Status == spine.Skipped && !record.SkipUntil.IsZero() && !t.Now.Before(record.SkipUntil) {
		entry.Status = spine.Open
		entry.Why = ""
		if record.Target.Live() && !t.Loop.Pursues() {
			entry.Status = spine.Covered
		} else if asked := record.Approval; asked != nil && asked.Gate == proposedItems && asked.Reason == "skipped" {
			entry.Status = spine.Paused
		}
	}
	entry.Claimed = slices.ContainsFunc(t.ledger().Claims, func(c spine.Claim) bool { return c.Item.ID == item.ID && t.shares(c.Item) })
	pull, looked := t.Facts.TakenBy[item.Issue]
	again := t.Facts.Pulls[record.Target.Series]
	switch {
	case entry.Status != spine.Open:
	case entry.Claimed:
		entry.Held = "is being worked on"
	case t.Facts.Stale && record.Target.Live() && t.Facts.Branches[record.Target.Branch] == "":
		entry.Held = "waits for a look at what became of its branch"
	case again.Reopened && again.Open && t.wasClosed(*record):
		entry.Held = fmt.Sprintf("waits for the reopened pull request #%d to be merged or closed", again.Number)
	case record.Issue == nil && t.contract() != nil:
		t.asTask(&entry)
	case record.Issue != nil && record.Target.Live():
	case record.Issue != nil && pull != 0:
		entry.Held = fmt.Sprintf("is left to a person, who has pull request #%d open for it", pull)
	case record.Issue != nil && !looked:
		entry.Held = "waits for a look at its issue"
	case t.Loop.Recurs() && record.Attempts == 0 && record.Checkpoint == nil && !record.Target.Live():
		entry.Held = t.whyNotDue()
		entry.NotDue = entry.Held != ""
	}
	return entry
}

// whyNotDue allows a little slack, or a daily schedule that fires a minute early would skip a day.
func (t Turn) whyNotDue() string {
	record := t.ledger().Loops[t.Loop.Name]
	period := t.Loop.Period()
	due := record.Done.Add(period - min(period/20, 30*time.Minute))
	switch {
	case record.Woken != "":
		return ""
	case period == 0:
		return "waits for an event"
	case t.Now.Before(due):
		return "is next due at " + due.Format(time.RFC3339)
	}
	return ""
}

// reconcileEvent wakes the loops that name the beat's event. They stay awake until they have run.
func (t Turn) reconcileEvent() {
	event := t.Facts.Event
	for _, loop := range t.Loops {
		named := slices.Contains(loop.On, event.Name) || slices.Contains(loop.On, event.Name+":"+event.Type)
		if named && loop.Recurs() && t.ledger().Loops[loop.Name].Event != event.ID {
			t.editLoop(loop.Name, func(record *spine.LoopRecord) {
				record.Event = event.ID
				record.Woken = event.Text
			})
		}
	}
}

func (t Turn) editLoop(name string, edit func(*spine.LoopRecord)) {
	if t.ledger().Loops == nil {
		t.ledger().Loops = map[string]spine.LoopRecord{}
	}
	record := t.ledger().Loops[name]
	edit(&record)
	t.ledger().Loops[name] = record
}

// Rota gives the loops that may take this beat: the one that was asked for,
// or else all, the one that has waited longest first, so that none starves.
func (t Turn) Rota() (turns []Turn) {
	if t.Named {
		return []Turn{t}
	}
	for _, loop := range t.Loops {
		turns = append(turns, t.As(loop.Name))
	}
	slices.SortStableFunc(turns, func(a, b Turn) int {
		return t.ledger().Loops[a.Loop.Name].Turn - t.ledger().Loops[b.Loop.Name].Turn
	})
	return turns
}

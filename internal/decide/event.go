// Package decide holds the rules of a beat: reconcile, choose, claim and settle.
// They read and edit a spine in memory and do nothing else, so the store can apply them many times.
package decide

import (
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// ApplyEvent moves an item on by the table of package item, and carries out the effects in its state file.
func ApplyEvent(t turn.Turn, record *spine.Record, event item.Event) error {
	next, effects, err := item.Apply(*record, event)
	if err != nil {
		return err
	}
	*record = next
	for _, effect := range effects {
		switch effect {
		case item.AddInboxEntry:
			ask(t, record, event)
		case item.ClearInboxEntry:
			inbox.Clear(t, inbox.About(next.ID))
			record.Question = nil
		case item.TickBox:
			tick(t, next)
		}
	}
	return nil
}

// tick marks a finished item where people asked for it.
// A merge closes an issue by itself, but only on the default branch, and not where the work came in parts.
func tick(t turn.Turn, record spine.Record) {
	code := handoff.StopReason(record).Code
	switch {
	case record.Issue == nil:
		t.State().Tick(record.ID)
	case code == handoff.PartsDone, code == handoff.Merged && t.Facts.OtherBase:
		t.Ledger().IssuesToClose = append(t.Ledger().IssuesToClose, record.Issue.Number)
	}
}

// block hands an item to a person.
func block(t turn.Turn, record *spine.Record, code handoff.Code, why string) error {
	reason := handoff.Reason{Code: code, Text: why}
	return ApplyEvent(t, record, item.Event{Kind: item.Blocked, Reason: reason})
}

// askApproval has an item wait until a person approves what the request covers.
func askApproval(t turn.Turn, record *spine.Record, gate, covers, why string) error {
	return ApplyEvent(t, record, item.Event{
		Kind:   item.ApprovalAsked,
		Reason: handoff.Reason{Text: why},
		At:     t.Now,
		Gate:   gate,
		Covers: covers,
	})
}

// currentRecord gives the record of an entry that is open, after storing the event that made it so.
func currentRecord(t turn.Turn, entry queue.Entry) (*spine.Record, error) {
	record := t.EnsureRecord(entry.ID, entry.Title)
	if entry.Due == "" {
		return record, nil
	}
	record.Title = turn.Shorten(entry.Title)
	return record, ApplyEvent(t, record, item.Event{Kind: entry.Due})
}

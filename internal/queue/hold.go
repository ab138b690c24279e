package queue

import (
	"fmt"
	"time"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// withHold adds to an open entry why it cannot start now, if it cannot.
func withHold(t turn.Turn, entry Entry) Entry {
	record := *entry.Record
	pull := t.Facts.Pulls[record.Target.Series]
	branchJustWent := t.Facts.Stale && record.Target.Live() && t.Facts.Branches[record.Target.Branch] == ""
	switch {
	case entry.Claimed:
		entry.Held = "is being worked on"
	case branchJustWent:
		entry.Held = "waits for a look at what became of its branch"
	case pull.Reopened && pull.Open && HasClosedPull(t, record):
		entry.Held = fmt.Sprintf("waits for the reopened pull request #%d to be merged or closed", pull.Number)
	case len(record.Parts) > 0:
		entry.Held = fmt.Sprintf("is being done in %d parts", len(record.Parts))
	case entry.Blocked != "":
		entry.Held = entry.Blocked
	case record.Issue != nil:
		entry.Held = whyIssueIsHeld(t, entry)
	case t.Contract() != nil:
		return withTask(t, entry)
	case t.Loop.IsRecurring() && !isUnderWay(record):
		entry.Held = whyNotDue(t)
		entry.NotDue = entry.Held != ""
	}
	return entry
}

// HasClosedPull reports whether an unfinished item's last pull request was closed.
// It is for queues only, since a mission or a goal also goes on after a merge.
func HasClosedPull(t turn.Turn, record spine.Record) bool {
	if !t.Loop.HasQueue() || record.Status == spine.Done {
		return false
	}
	return record.Target.Ended && record.Target.PullRequest != 0
}

func whyIssueIsHeld(t turn.Turn, entry Entry) string {
	personsPull, looked := t.Facts.TakenBy[entry.Issue]
	switch {
	case entry.Record.Target.Live():
		return ""
	case personsPull != 0:
		return fmt.Sprintf("is left to a person, who has pull request #%d open for it", personsPull)
	case !looked:
		return "waits for a look at its issue"
	}
	return ""
}

func isUnderWay(record spine.Record) bool {
	return record.Attempts > 0 || record.Checkpoint != nil || record.Target.Live()
}

// whyNotDue allows a little slack, or a daily schedule that fires a minute early would skip a day.
func whyNotDue(t turn.Turn) string {
	record := t.Ledger().Loops[t.Loop.Name]
	period := t.Loop.Period()
	slack := min(period/20, 30*time.Minute)
	due := record.Done.Add(period - slack)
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

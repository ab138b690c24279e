package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// A closed pull request is not watched, or every beat would cost a call for each one that was ever closed.
// It is looked at once more just before its item would start again or be withdrawn. If it has been reopened
// and still holds the item's work, the event item.Reopened has the loop follow it again.

// ClosedPullsToRecheck lists the closed pull requests of items that are about to start again or be withdrawn.
func ClosedPullsToRecheck(t turn.Turn) []spine.Target {
	var targets []spine.Target
	for _, loop := range t.Loops {
		owner := t.As(loop.Name)
		hasClosedPull := func(record spine.Record) bool { return queue.HasClosedPull(owner, record) }
		if !slices.ContainsFunc(t.Ledger().Items, hasClosedPull) {
			continue
		}
		for _, entry := range queue.List(owner) {
			aboutToMove := entry.Status == spine.Open || t.Facts.Withdrawn[entry.Issue]
			if aboutToMove && hasClosedPull(*entry.Record) {
				targets = append(targets, entry.Record.Target)
			}
		}
	}
	return targets
}

// pullWasReopened reports whether an item's closed pull request has been reopened, and still holds its work.
// A stack comes back only by being merged, since another may have been begun.
func pullWasReopened(t turn.Turn, record spine.Record) bool {
	target := record.Target
	if !queue.HasClosedPull(t, record) || !t.Facts.InReopened[target.Commit] {
		return false
	}
	isAlone := !t.Stacks() && target.Start == target.Base && target.Top == ""
	return isAlone || t.Facts.Pulls[target.Series].Merged
}

// recordStackTop tells the lower items of a closed stack that its branch's tip is the loop's own,
// so that a retry may replace it.
func recordStackTop(t turn.Turn, stack spine.Target) {
	records := t.Ledger().Items
	// Work that was pushed after the closing is kept on that branch, and is no item's target any more.
	isTop := func(record spine.Record) bool { return record.Target.Commit == stack.Commit }
	if !slices.ContainsFunc(records, isTop) {
		return
	}
	for i, record := range records {
		if queue.HasClosedPull(t, record) && record.Target.Series == stack.Series && !isTop(record) {
			records[i].Target.Top = stack.Commit
		}
	}
}

package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// A closed pull request is not watched, or every beat would cost a call for each one that was ever closed.
// It is looked at once more when its item is about to start again (after a retry, or a dated skip) or be withdrawn,
// and when its files change on the base, as they do if it is merged. So reopening alone does nothing.
// If it has been reopened and still holds the item's work, the event item.Reopened has the loop follow it again:
// a merged one ticks the item, and an open one gets a follow-up from Claim. An item of an open stack is held instead.

// EntriesWithClosedPull lists the unfinished items of all loops whose last pull request was closed.
func EntriesWithClosedPull(t turn.Turn) []queue.Entry {
	var entries []queue.Entry
	for _, loop := range t.Loops {
		owner := t.As(loop.Name)
		hasClosedPull := func(record spine.Record) bool { return queue.HasClosedPull(owner, record) }
		if !slices.ContainsFunc(t.Ledger().Items, hasClosedPull) {
			continue
		}
		for _, entry := range queue.List(owner) {
			if hasClosedPull(*entry.Record) {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// ClosedPullsToRecheck lists the closed pull requests that are worth another look now.
func ClosedPullsToRecheck(t turn.Turn) []spine.Target {
	var targets []spine.Target
	for _, entry := range EntriesWithClosedPull(t) {
		target := entry.Record.Target
		aboutToMove := entry.Status == spine.Open || t.Facts.Withdrawn[entry.Issue]
		files := t.Facts.ClosedFiles[target.Commit]
		if aboutToMove || files != "" && files != target.Rechecked {
			targets = append(targets, target)
		}
	}
	return targets
}

// recordRecheck spares later beats another look at a closed pull request, until its files change again.
func recordRecheck(t turn.Turn, target *spine.Target) {
	_, looked := t.Facts.Pulls[target.Series]
	if files := t.Facts.ClosedFiles[target.Commit]; looked && files != "" {
		target.Rechecked = files
	}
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

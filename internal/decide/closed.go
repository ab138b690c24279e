package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// Closed lists the closed pull requests of items that are about to start again or be withdrawn. Only
// those are looked at once more, or every beat would cost a call for each one that was ever closed.
func (t Turn) Closed() (targets []spine.Target) {
	for _, loop := range t.Loops {
		if t := t.As(loop.Name); slices.ContainsFunc(t.ledger().Items, t.wasClosed) {
			for _, entry := range t.Queue() {
				if t.wasClosed(*entry.Record) && (entry.Status == spine.Open || t.Facts.Withdrawn[entry.Issue]) {
					targets = append(targets, entry.Record.Target)
				}
			}
		}
	}
	return targets
}

// wasClosed is for queues only: a mission or a goal also goes on after a merge.
func (t Turn) wasClosed(record spine.Record) bool {
	return t.Loop.HasQueue() && record.Status != spine.Done && record.Target.Ended && record.Target.PullRequest != 0
}

// isBack reports whether an item's closed pull request has been reopened, and still holds its work.
// A stack comes back only by being merged, since another may have been begun.
func (t Turn) isBack(record spine.Record) bool {
	target := record.Target
	alone := !t.stacks() && target.Start == target.Base && target.Top == ""
	return t.wasClosed(record) && t.Facts.InReopened[target.Commit] && (alone || t.Facts.Pulls[target.Series].Merged)
}

// noteTop tells the lower items of a closed stack that its branch's tip is the loop's own, so that a retry may replace it.
func (t Turn) noteTop(stack spine.Target) {
	items := t.ledger().Items
	// Work that was pushed after the closing is kept on that branch, and is no target any more.
	if !slices.ContainsFunc(items, func(r spine.Record) bool { return r.Target.Commit == stack.Commit }) {
		return
	}
	for i, record := range items {
		if t.wasClosed(record) && record.Target.Series == stack.Series && record.Target.Commit != stack.Commit {
			items[i].Target.Top = stack.Commit
		}
	}
}

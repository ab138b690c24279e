package overview

import (
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Advice says what a person can do after a beat, or gives "".
func Advice(t turn.Turn, outcome spine.Outcome, itemID string) string {
	t = queue.LoopOf(t, itemID)
	record := t.Record(itemID)
	switch {
	case t.ActivePause() != nil:
		return "To end the pause: " + inbox.HowTo(t, "resume")
	case outcome == spine.OverBudget && itemID == "":
		return "To go on: raise that cap, or wait. A day ends at 00:00 UTC, and a week is the last seven days"
	case record == nil:
		return ""
	case outcome == spine.Proposed && record.Target.WithoutPull:
		return "To take the work: review and merge the branch " + record.Target.Branch
	}
	return inbox.NextStep(t, *record)
}

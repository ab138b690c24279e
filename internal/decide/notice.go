package decide

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// Notices gives, by key, what chat has not been told: escalations, and the pause or cap that ended
// the beat. It records them as told, and forgets conditions that are over, so that one that returns is told again.
func (t Turn) Notices(outcome spine.Outcome, reason string) map[string]string {
	holding, today := map[string]string{}, "cap "+t.Now.Format(time.DateOnly)
	for _, board := range t.Boards() {
		for id, entry := range board.Inbox() {
			// The pause that the loop set itself is told as a pause.
			if entry.ByLoop && !entry.Done && !selfPaused.has(entry) {
				holding["entry "+id] = entry.Title
			}
		}
	}
	if pause := t.ledger().Pause; pause != nil && (pause.Until.IsZero() || t.Now.Before(pause.Until)) {
		holding["pause"] = strings.TrimSuffix("The loop was paused by "+pause.By+": "+pause.Reason, ": ")
	} else if outcome == spine.Halted {
		holding["pause"] = "The loop is " + reason
	}
	if outcome == spine.OverBudget {
		holding[today+" "+Digest(capName.FindString(reason))] = "A cap stopped the loop: " + reason
	}
	told := t.ledger().Notified
	t.ledger().Notified = slices.DeleteFunc(slices.Clone(told), func(key string) bool { return holding[key] == "" && !strings.HasPrefix(key, today) })
	maps.DeleteFunc(holding, func(key, _ string) bool { return slices.Contains(told, key) })
	t.ledger().Notified = append(t.ledger().Notified, slices.Sorted(maps.Keys(holding))...)
	return holding
}

var capName = regexp.MustCompile(`\w+_max_\w+`)

// Untold takes back notices that could not be posted, for the next beat to try.
func (t Turn) Untold(keys []string) {
	t.ledger().Notified = slices.DeleteFunc(t.ledger().Notified, func(key string) bool { return slices.Contains(keys, key) })
}

package decide

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// Notices gives, by key, what a chat has not been told: escalations, and the pause or cap that ended
// the beat. It records them as told, and forgets conditions that are over, so that one that returns is told again.
func (t Turn) Notices(chat string, outcome spine.Outcome, reason string) map[string]string {
	today := "cap " + t.Now.Format(time.DateOnly)
	holding := t.conditions(outcome, reason, today)
	ledger := t.ledger()
	ledger.Notified = slices.DeleteFunc(slices.Clone(ledger.Notified), func(key string) bool {
		_, condition, _ := strings.Cut(key, " ")
		return holding[condition] == "" && !strings.HasPrefix(condition, today)
	})
	untold := map[string]string{}
	for _, condition := range slices.Sorted(maps.Keys(holding)) {
		if key := chat + " " + condition; !slices.Contains(ledger.Notified, key) {
			untold[key] = holding[condition]
			ledger.Notified = append(ledger.Notified, key)
		}
	}
	return untold
}

func (t Turn) conditions(outcome spine.Outcome, reason, today string) map[string]string {
	holding := map[string]string{}
	for _, board := range t.Boards() {
		for id, entry := range board.Inbox() {
			// The pause that the loop set itself is told as a pause.
			if entry.ByLoop && !entry.Done && !selfPaused.has(entry) {
				holding["entry "+id] = entry.Title
			}
		}
	}
	if pause := t.ledger().Pause; pause != nil && (pause.Until.IsZero() || t.Now.Before(pause.Until)) {
		// No beat may have run since the last pause was cleared, so each has a key of its own.
		holding["pause "+Digest(pause.At.UTC().Format(time.RFC3339)+pause.Reason)] = strings.TrimSuffix("The loop was paused by "+pause.By+": "+pause.Reason, ": ")
	} else if outcome == spine.Halted {
		holding["pause"] = "The loop is " + reason
	}
	if outcome == spine.OverBudget {
		holding[today+" "+Digest(capName().FindString(reason))] = "A cap stopped the loop: " + reason
	}
	return holding
}

var capName = lazy.Regexp(`\w+_max_\w+`)

// Untold takes back notices that could not be posted, for the next beat to try.
func (t Turn) Untold(keys []string) {
	t.ledger().Notified = slices.DeleteFunc(t.ledger().Notified, func(key string) bool { return slices.Contains(keys, key) })
}

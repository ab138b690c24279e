package outbox

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// TakeNotices gives, by key, what a chat has not been told: inbox entries, and the pause or cap that ended the beat.
// It records them as told. It forgets conditions that are over, so that one that returns is told again.
func TakeNotices(t turn.Turn, chat string, outcome spine.Outcome, reason handoff.Reason) map[string]string {
	ledger := t.Ledger()
	current := conditions(t, outcome, reason)
	ledger.Notified = slices.DeleteFunc(slices.Clone(ledger.Notified), func(key string) bool {
		_, condition, _ := strings.Cut(key, " ")
		return current[condition] == "" && !strings.HasPrefix(condition, todaysCaps(t))
	})
	notices := map[string]string{}
	for _, condition := range slices.Sorted(maps.Keys(current)) {
		key := chat + " " + condition
		if !slices.Contains(ledger.Notified, key) {
			notices[key] = current[condition]
			ledger.Notified = append(ledger.Notified, key)
		}
	}
	return notices
}

// todaysCaps starts the key of a cap's notice. Each cap is told once a day.
func todaysCaps(t turn.Turn) string { return "cap " + t.Now.Format(time.DateOnly) }

// conditions gives, by key, the text of everything that people should know of now.
func conditions(t turn.Turn, outcome spine.Outcome, reason handoff.Reason) map[string]string {
	current := map[string]string{}
	for _, owner := range t.PerStateFile() {
		for id, entry := range inbox.Entries(owner) {
			// The pause that the loop set itself is told as a pause.
			if entry.ByLoop && !entry.Done && !inbox.SelfPaused.Matches(entry) {
				current["entry "+id] = entry.Title
			}
		}
	}
	if pause := t.ActivePause(); pause != nil {
		// No beat may have run since the last pause was cleared, so each has a key of its own.
		key := "pause " + turn.Digest(pause.At.UTC().Format(time.RFC3339)+pause.Reason)
		current[key] = strings.TrimSuffix("The loop was paused by "+pause.By+": "+pause.Reason, ": ")
	} else if outcome == spine.Halted {
		current["pause"] = "The loop is " + reason.Text
	}
	if outcome == spine.OverBudget {
		key := todaysCaps(t) + " " + turn.Digest(string(reason.Code.Cap()))
		current[key] = "A cap stopped the loop: " + reason.Text
	}
	return current
}

// ReturnNotices takes back notices that could not be posted, for the next beat to try.
func ReturnNotices(t turn.Turn, keys []string) {
	ledger := t.Ledger()
	ledger.Notified = slices.DeleteFunc(ledger.Notified, func(key string) bool { return slices.Contains(keys, key) })
}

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

// down is kept like a condition for a chat whose last post failed.
const down = "is down"

// Notices are what one chat has not been told.
type Notices struct {
	Chat     string
	Texts    map[string]string // by key
	recorded bool              // as told, ahead of being posted
}

// TakeNotices gives what a chat has not been told: inbox entries, and the pause or cap that ended the beat.
// It forgets conditions that are over, so that one that returns is told again.
//
// It records the notices as told, so that two beats cannot both post one. For a chat that is down it does not,
// since each beat would then commit once to take them and once to give them back.
func TakeNotices(t turn.Turn, chat string, outcome spine.Outcome, reason handoff.Reason) Notices {
	ledger := t.Ledger()
	current := conditions(t, outcome, reason)
	ledger.Notified = slices.DeleteFunc(slices.Clone(ledger.Notified), func(key string) bool {
		_, condition, _ := strings.Cut(key, " ")
		return current[condition] == "" && condition != down && !strings.HasPrefix(condition, todaysCaps(t))
	})
	notices := Notices{Chat: chat, Texts: map[string]string{}}
	notices.recorded = !slices.Contains(ledger.Notified, chat+" "+down)
	for _, condition := range slices.Sorted(maps.Keys(current)) {
		key := chat + " " + condition
		if slices.Contains(ledger.Notified, key) {
			continue
		}
		notices.Texts[key] = current[condition]
		if notices.recorded {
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

// RecordPosts records what came of posting notices. Those that were not posted are left for the next beat.
func RecordPosts(t turn.Turn, notices Notices, unposted []string) {
	if len(notices.Texts) == 0 {
		return
	}
	ledger := t.Ledger()
	for _, key := range slices.Sorted(maps.Keys(notices.Texts)) {
		wasPosted := !slices.Contains(unposted, key)
		if wasPosted || notices.recorded {
			setNotified(ledger, key, wasPosted)
		}
	}
	setNotified(ledger, notices.Chat+" "+down, len(unposted) > 0)
}

func setNotified(ledger *spine.Ledger, key string, holds bool) {
	at := slices.Index(ledger.Notified, key)
	switch {
	case holds && at < 0:
		ledger.Notified = append(ledger.Notified, key)
	case !holds && at >= 0:
		ledger.Notified = slices.Delete(slices.Clone(ledger.Notified), at, at+1)
	}
}

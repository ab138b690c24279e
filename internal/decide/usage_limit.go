package decide

import (
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// longestUsageLimit is a week and a day. The time comes from an agent's output, so it must not stop a loop for good.
const longestUsageLimit = 8 * 24 * time.Hour

// pauseUntilReset pauses the loop while a subscription allows no more. A pause that lasts longer stays.
func pauseUntilReset(t turn.Turn, result handoff.Result) {
	if !result.LimitResets.After(t.Now) {
		return
	}
	until := t.Now.Add(min(result.LimitResets.Sub(t.Now), longestUsageLimit)).UTC().Truncate(time.Second)
	if pause := t.ActivePause(); pause != nil && (pause.Until.IsZero() || pause.Until.After(until)) {
		return
	}
	t.Ledger().Pause = &spine.Pause{Reason: turn.Shorten(result.Trace.Reason), By: "loopbeat", At: t.Now, Until: until}
}

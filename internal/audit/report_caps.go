package audit

import (
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

// addCaps gives each day the caps under which its last beat began.
// A loop's own caps count only where all the spend that is shown for the day is that loop's.
func (m *spanMeasurement) addCaps(days []DayTotal, charges []budget.Charge) {
	dateOf := func(at time.Time) string { return at.UTC().Format(time.DateOnly) }
	last := map[string]spine.Trace{}
	for _, trace := range m.traceOf {
		if date := dateOf(trace.Started); trace.Started.After(last[date].Started) {
			last[date] = trace
		}
	}
	othersSpent := map[string]bool{}
	for _, charge := range charges {
		if date := dateOf(charge.At); charge.Loop != "" && charge.Loop != last[date].Loop {
			othersSpent[date] = true
		}
	}
	for i, day := range days {
		caps := last[day.Date].DailyCaps
		if own := last[day.Date].LoopDailyCaps; !othersSpent[day.Date] {
			caps.Tokens = tighter(caps.Tokens, own.Tokens)
			caps.Cost = tighter(caps.Cost, own.Cost)
			caps.Runs = tighter(caps.Runs, own.Runs)
		}
		days[i].Caps = caps
	}
}

// tighter takes 0 for no cap.
func tighter[T ~int64](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

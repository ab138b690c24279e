package overview

import (
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const recentBeats = 10

// Dashboard is the same whichever loop the beat was for, so that loops do not rewrite it in turn.
func Dashboard(t turn.Turn, p policy.Policy) render.Dashboard {
	p.Named = false
	p.Loop = p.Loops[0]
	t.Named = false
	t.Loop = t.Loops[0]
	charges := t.Spine.Charges(t.Now)
	log := t.Spine.Log()
	return render.Dashboard{
		Status:  Status(t, p, t.Loop.Name),
		Days:    spendByDay(charges, t.Now),
		Reports: missionReports(t),
		Capped:  whyCapped(t, p, charges),
		Recent:  log[max(0, len(log)-recentBeats):],
	}
}

func spendByDay(charges []budget.Charge, now time.Time) []render.Day {
	var days []render.Day
	for day := budget.WeekStart(now); !day.After(now); day = day.AddDate(0, 0, 1) {
		end := day.AddDate(0, 0, 1)
		untilEnd := slices.DeleteFunc(slices.Clone(charges), func(c budget.Charge) bool { return !c.At.Before(end) })
		days = append(days, render.Day{Date: day, Total: budget.Sum(untilEnd, "", day).Daily})
	}
	return days
}

// missionReports gives the last trace of each mission, where that has a summary.
func missionReports(t turn.Turn) []spine.Trace {
	var reports []spine.Trace
	for _, record := range t.Ledger().Items {
		if !t.As(record.Loop).Loop.IsRecurring() || len(record.Evidence) == 0 {
			continue
		}
		trace, err := t.Spine.Trace(record.Evidence[len(record.Evidence)-1])
		if err == nil && trace.Summary != "" {
			reports = append(reports, trace)
		}
	}
	return reports
}

// whyCapped says which cap keeps every loop from starting. While a beat holds a reservation, that is not known.
func whyCapped(t turn.Turn, p policy.Policy, charges []budget.Charge) string {
	if len(t.Ledger().Claims) > 0 {
		return ""
	}
	var refusal string
	for _, loop := range p.Loops {
		_, refusal = p.Limits.Reserve(loop.Name, charges, t.Now)
		if refusal == "" {
			return ""
		}
	}
	return refusal
}

package audit

import (
	"cmp"
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Report is what a loop spent and achieved in a span of days. Its JSON is the public form.
type Report struct {
	From     string       `json:"from"` // a UTC day, like To; both are included
	To       string       `json:"to"`
	Total    budget.Total `json:"total"`
	Days     []DayTotal   `json:"days"`     // oldest first, with none left out
	Outcomes []Share      `json:"outcomes"` // commonest first
	Proof    Proofs       `json:"proof"`
	Pulls
	Claims              int         `json:"iterations_claiming_success"`
	FalseCompletions    int         `json:"false_completions"`
	FalseCompletionRate *float64    `json:"false_completion_rate"`
	Items               []ItemTotal `json:"items"` // dearest first
	Beats               []Beat      `json:"beats"` // oldest first

	Problems spine.Problems `json:"problems"`
}

// DayTotal is the spend of a UTC day.
type DayTotal struct {
	Date string `json:"date"`
	budget.Total
	Caps budget.Total `json:"caps,omitzero"` // that day's; a figure is 0 where there was none, or none is on record
}

// Share is the beats that had one outcome.
type Share struct {
	Outcome spine.Outcome `json:"outcome"`
	Beats   int           `json:"beats"`
	budget.Spend
}

// ItemTotal is what an item cost in the span, and where it stands now.
type ItemTotal struct {
	Loop        string       `json:"loop"`
	ID          string       `json:"id"`
	Title       string       `json:"title"`
	Status      spine.Status `json:"status"`
	PullRequest int          `json:"pull_request"`
	budget.Total
}

// Beat is an entry of the run log, with what its trace adds.
type Beat struct {
	Time            time.Time     `json:"time"`
	Loop            string        `json:"loop"`
	Item            string        `json:"item"`
	Title           string        `json:"title"`
	Outcome         spine.Outcome `json:"outcome"`
	Reason          string        `json:"reason"`
	FalseCompletion bool          `json:"false_completion"`
	budget.Spend
	Millis int64        `json:"duration_ms"`
	Phases []spine.Step `json:"phases"`
}

// Other stands for the outcome of another tool's entry.
const Other spine.Outcome = "other"

// Span is what a report covers: the days from Start on, for one loop or for all.
type Span struct {
	Start time.Time
	Loop  string
}

// holds follows the budget: a record that names no loop counts toward every loop.
func (s Span) holds(at time.Time, loop string) bool {
	return !at.Before(s.Start) && (s.Loop == "" || loop == "" || loop == s.Loop)
}

// Past is a spine with all that it has kept.
type Past struct {
	*store.Snapshot
	State   fs.FS
	Log     []spine.Entry   // with the archived entries
	Charges []budget.Charge // from the span's start, if not earlier
}

// Summarize counts spend as the budget does, and claims and pull requests as Measure does.
func Summarize(past Past, span Span) Report {
	outside := func(e spine.Entry) bool { return !span.holds(e.At, e.Loop) }
	log := slices.DeleteFunc(slices.Clone(past.Log), outside)
	chargedOutside := func(c budget.Charge) bool { return !span.holds(c.At, c.Loop) }
	charges := slices.DeleteFunc(slices.Clone(past.Charges), chargedOutside)
	m := measureSpan(past, span, log)
	r := Report{
		From:                span.Start.Format(time.DateOnly),
		To:                  past.Now.Format(time.DateOnly),
		Pulls:               m.Pulls,
		Claims:              m.Claims,
		FalseCompletions:    m.FalseCompletions,
		FalseCompletionRate: evidence.Ratio(m.FalseCompletions, m.Claims),
		Proof:               m.proofs(),
		Items:               m.byItem(charges),
		Beats:               m.beats(log),
		Problems:            m.caveats(span, log),
	}
	r.Days, r.Total = byDay(charges, span.Start, past.Now)
	m.addCaps(r.Days, charges)
	r.Outcomes = byOutcome(r.Beats)
	return r
}

func plus(total budget.Total, charge budget.Charge) budget.Total {
	return budget.Total{Spend: total.Plus(charge.Spend), Runs: total.Runs + charge.Runs}
}

// byDay counts future dates today.
func byDay(charges []budget.Charge, start, now time.Time) (days []DayTotal, total budget.Total) {
	for day := start; !day.After(now); day = day.AddDate(0, 0, 1) {
		days = append(days, DayTotal{Date: day.Format(time.DateOnly)})
	}
	for _, charge := range charges {
		day := &days[min(int(charge.At.Sub(start)/(24*time.Hour)), len(days)-1)]
		day.Total = plus(day.Total, charge)
		total = plus(total, charge)
	}
	return days, total
}

func byOutcome(beats []Beat) []Share {
	shares := []Share{}
	for _, beat := range beats {
		at := slices.IndexFunc(shares, func(s Share) bool { return s.Outcome == beat.Outcome })
		if at < 0 {
			at = len(shares)
			shares = append(shares, Share{Outcome: beat.Outcome})
		}
		shares[at].Beats++
		shares[at].Spend = shares[at].Plus(beat.Spend)
	}
	slices.SortFunc(shares, func(a, b Share) int { return cmp.Or(b.Beats-a.Beats, cmp.Compare(a.Outcome, b.Outcome)) })
	return shares
}

func (m *spanMeasurement) byItem(charges []budget.Charge) []ItemTotal {
	totals := map[spine.Key]budget.Total{}
	items := []ItemTotal{}
	for _, charge := range charges {
		if key := (spine.Key{Loop: charge.Loop, ID: charge.Item}); key.ID != "" {
			totals[key] = plus(totals[key], charge)
		}
	}
	for key, total := range totals {
		record := m.recordOf[key]
		items = append(items, ItemTotal{
			Loop:        key.Loop,
			ID:          key.ID,
			Title:       record.Title,
			Status:      record.Status,
			PullRequest: record.Target.PullRequest,
			Total:       total,
		})
	}
	slices.SortFunc(items, func(a, b ItemTotal) int {
		costliestFirst := cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Tokens, a.Tokens))
		return cmp.Or(costliestFirst, cmp.Compare(a.Loop, b.Loop), cmp.Compare(a.ID, b.ID))
	})
	return items
}

func (m *spanMeasurement) beats(log []spine.Entry) []Beat {
	known := []spine.Outcome{
		spine.Proposed, spine.Reported, spine.Halted, spine.OverBudget, spine.Waiting, spine.Failed, spine.Unsafe,
	}
	beats := make([]Beat, len(log))
	isFalse := map[string]bool{}
	for _, beat := range m.falseBeats {
		isFalse[beat] = beat != ""
	}
	for i, e := range log {
		trace := m.traceOf[e.Beat]
		beats[i] = Beat{
			Time:            e.At.UTC(),
			Loop:            e.Loop,
			Item:            e.Item,
			Title:           cmp.Or(trace.Title, m.recordOf[spine.Key{Loop: e.Loop, ID: e.Item}].Title),
			Outcome:         e.Outcome,
			Reason:          e.Reason,
			FalseCompletion: isFalse[e.Beat],
			Spend:           e.Spend,
			Millis:          cmp.Or(trace.Millis, e.Duration.Milliseconds()),
			Phases:          append([]spine.Step{}, trace.Steps...),
		}
		if e.Beat == "" || !slices.Contains(known, e.Outcome) {
			beats[i].Outcome = Other
			beats[i].Reason = cmp.Or(e.Reason, e.Status)
		}
	}
	return beats
}

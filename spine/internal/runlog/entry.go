package runlog

import (
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// Entry is one run in the log.
type Entry struct {
	At        time.Time
	Beat      string // the claim's id; empty if another tool wrote the entry
	Loop      string
	Item      string
	Status    string // completed, partial or aborted; other tools have their own words
	Level     string
	Reason    string
	Branch    string
	Trace     string
	Plan      string
	Outcome   string
	Duration  time.Duration
	Spend     budget.Spend
	Artifacts []string
	Repairs   int
}

// JSONLine has the keys that the tools around the root layout read, and the rest under our name.
type JSONLine struct {
	RunID       string          `json:"run_id"`
	Pattern     string          `json:"pattern"`
	Seconds     int64           `json:"duration_s"`
	Found       int             `json:"items_found"`
	Actions     int             `json:"actions_taken"`
	Escalations int             `json:"escalations"`
	Tokens      budget.Tokens   `json:"tokens_estimate"`
	Cost        budget.MicroUSD `json:"cost_usd"`
	Outcome     string          `json:"outcome"`
	Own         OwnFields       `json:"loopbeat"`
}

// OwnFields are those that only loopbeat writes.
type OwnFields struct {
	Beat      string   `json:"beat"`
	Item      string   `json:"item,omitempty"`
	Status    string   `json:"status,omitempty"`
	Outcome   string   `json:"outcome,omitempty"`
	Reason    string   `json:"reason,omitempty"`
	Level     string   `json:"level,omitempty"`
	Branch    string   `json:"branch,omitempty"`
	Trace     string   `json:"trace,omitempty"`
	Plan      string   `json:"plan,omitempty"`
	Artifacts []string `json:"artifacts,omitempty"`
	Repairs   int      `json:"repairs,omitempty"`
}

func (j JSONLine) entry(at time.Time) Entry {
	return Entry{
		At:        at,
		Loop:      j.Pattern,
		Duration:  time.Duration(j.Seconds) * time.Second,
		Spend:     budget.Spend{Tokens: j.Tokens, Cost: j.Cost},
		Beat:      j.Own.Beat,
		Item:      j.Own.Item,
		Status:    j.Own.Status,
		Level:     j.Own.Level,
		Reason:    j.Own.Reason,
		Branch:    j.Own.Branch,
		Trace:     j.Own.Trace,
		Plan:      j.Own.Plan,
		Outcome:   j.Own.Outcome,
		Artifacts: j.Own.Artifacts,
		Repairs:   j.Own.Repairs,
	}
}

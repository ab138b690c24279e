// Package trial judges what loopbeat try has seen: a loop's baseline, and whether its work could be delivered.
// It runs nothing. Each trouble comes with what would mend it.
package trial

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/secret"
)

// Status is how one thing went.
type Status string

// Only Trouble makes the trial fail.
const (
	Passed  Status = "passed"
	Trouble Status = "trouble"
	Warning Status = "warning"
	Unseen  Status = "not_looked_at"
)

// Finding is one thing that was tried, or that could not be.
type Finding struct {
	Status  Status `json:"status"`
	Code    string `json:"code"`
	Loop    string `json:"loop,omitempty"` // empty for what all loops share
	Message string `json:"message"`
	Output  string `json:"output,omitempty"`
	Fix     string `json:"fix,omitempty"`
	Config  string `json:"config,omitempty"` // a line for the config; words in capitals are for the user to fill in
}

// Report is a whole trial.
type Report struct {
	OK       bool      `json:"ok"`
	Base     string    `json:"base"`
	Commit   string    `json:"commit"`
	Config   string    `json:"config"` // the file's path
	Findings []Finding `json:"findings"`
}

// With gives the report with its findings, and with no secret in them.
func (r Report) With(findings []Finding, secrets *secret.Set) Report {
	r.Findings = slices.Clone(findings)
	for i := range r.Findings {
		f := &r.Findings[i]
		for _, text := range []*string{&f.Message, &f.Output, &f.Fix, &f.Config} {
			*text = secrets.Scrub(*text)
		}
	}
	r.OK = len(r.Having(Trouble)) == 0
	return r
}

// Having gives the findings of one status.
func (r Report) Having(status Status) []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Status != status })
}

// Package contract judges a loop contract: its health, its score and the honesty of its record.
// It reads a workspace through an fs.FS, and runs nothing that it finds there.
package contract

import (
	"path/filepath"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

// Issue is a problem in the form that reports give it.
type Issue struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Path    string `json:"path"` // absolute; empty if no file is at fault
	Line    int    `json:"line"`
	Fix     string `json:"fix"`
}

// Issues gives the problems of one severity, for the workspace at root. It is never nil.
func Issues(root string, problems spine.Problems, severity spine.Severity) []Issue {
	issues := []Issue{}
	for _, p := range problems {
		if p.Severity != severity {
			continue
		}
		issue := Issue{Code: p.Code, Message: p.Message}
		if cut := strings.LastIndex(p.Message, "; "); cut >= 0 {
			issue.Message = p.Message[:cut]
			issue.Fix = p.Message[cut+2:]
		}
		if p.File != "" {
			issue.Path = filepath.Join(root, p.File)
			issue.Line = max(1, p.Line)
		}
		issues = append(issues, issue)
	}
	return issues
}

// Health is doctor's report. Warnings do not count against OK.
type Health struct {
	OK             bool              `json:"ok"`
	Paths          map[string]string `json:"paths"`
	ValidationMode string            `json:"validation_mode"`
	SchemasChecked []string          `json:"schemas_checked"`
	Lifecycle      string            `json:"lifecycle"`
	Issues         []Issue           `json:"issues"`
	Warnings       []Issue           `json:"warnings"`
}

// Inspection is inspect's report.
type Inspection struct {
	Target   string   `json:"target"`
	Score    int      `json:"score"`
	Endings  int      `json:"terminal_states_covered"`
	Present  []string `json:"present"`
	Gaps     []string `json:"gaps"`
	Verdict  string   `json:"verdict"`
	Warnings []Issue  `json:"warnings"` // files that could not be read
}

// Weak is the verdict that fails an inspection.
const Weak = "weak"

// Verdict puts a score out of 100 into a word.
func Verdict(score int) string {
	switch {
	case score >= 80:
		return "strong"
	case score >= 50:
		return "ok"
	}
	return Weak
}

// Metrics is the report of the metrics command. A nil figure has nothing to be computed from.
type Metrics struct {
	Schema              string     `json:"schema"`
	Loop                string     `json:"loop"`
	Claims              int        `json:"iterations_claiming_success"`
	FalseCompletions    int        `json:"false_completions"`
	FalseCompletionRate float64    `json:"false_completion_rate"`
	Repairs             int        `json:"repair_passes"`
	ProductiveRepairs   int        `json:"productive_repairs"`
	RepairProductivity  *float64   `json:"repair_productivity"`
	CostPerSuccess      *float64   `json:"cost_per_success_usd"`
	EvidenceBacked      bool       `json:"evidence_backed"`
	Provenance          Provenance `json:"provenance"`
	Warnings            []Issue    `json:"warnings"` // files that could not be read

	inputs []string
}

// Provenance says what the figures were computed from, and what was left out.
type Provenance struct {
	ClaimSources   []string    `json:"fcr_source"`
	RepairSources  []string    `json:"rp_source"`
	VerdictSources []string    `json:"holdout_source"`
	Rejected       []Rejection `json:"rejected_records"`
	Unanchored     []string    `json:"unanchored_records"`
	Unrecognized   []string    `json:"unrecognized_outcomes"`
	Unmatched      []string    `json:"unmatched_verify"`
	Verdicts       []Digest    `json:"holdout_verdicts"`
	HoldoutRate    *float64    `json:"false_completion_rate_holdout"`
	MethodsAgree   *bool       `json:"fcr_methods_agree"`
}

// Rejection is a repair record that does not count.
type Rejection struct {
	Record string `json:"record"`
	Reason string `json:"reason"`
}

// Digest pins the content of a file.
type Digest struct {
	Source string `json:"source"`
	SHA256 string `json:"sha256"`
}

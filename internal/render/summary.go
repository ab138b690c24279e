package render

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/spine"
)

// Summary is how a beat went. Its JSON is the public form.
type Summary struct {
	Outcome     spine.Outcome `json:"outcome"`
	Reason      string        `json:"reason"`
	Item        string        `json:"item"`
	Branch      string        `json:"branch"`
	PullRequest int           `json:"pull_request"`
	Proof       string        `json:"proof"` // empty with no proposal
	budget.Spend
	Prompt string `json:"prompt,omitempty"` // of a dry run

	DryRun   bool           `json:"-"` // a dry run found work
	Advice   string         `json:"-"` // what a person can do next
	Trace    *spine.Trace   `json:"-"`
	Problems spine.Problems `json:"-"` // warnings
}

// ExitCode maps an outcome to the process's status.
func (s Summary) ExitCode() int {
	if s.Outcome == spine.Failed || s.Outcome == spine.Unsafe {
		return 1
	}
	return 0
}

// String gives one line.
func (s Summary) String() string {
	if s.DryRun { // it is idle only to a program
		return safetext.Terminal(safetext.OneLine(s.Reason))
	}
	line := strings.TrimSpace(string(s.Outcome) + " " + s.Item)
	if s.Reason != "" {
		line += ": " + strings.TrimPrefix(s.Reason, line+" ")
	}
	var details []string
	if s.PullRequest != 0 {
		details = append(details, fmt.Sprintf("pull request #%d", s.PullRequest))
	}
	if s.Branch != "" {
		details = append(details, "branch "+s.Branch)
	}
	if s.Spend != (budget.Spend{}) {
		details = append(details, tokensAndCost(s.Spend))
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	return safetext.Terminal(safetext.OneLine(line))
}

// Line is String with the outcome in its colour.
func (s Summary) Line(style Style) string {
	if rest, found := strings.CutPrefix(s.String(), string(s.Outcome)); found {
		return style.Outcome(s.Outcome, string(s.Outcome)) + rest
	}
	return s.String()
}

// Markdown gives the beat's part of a step summary.
func (s Summary) Markdown() string {
	text := "### loopbeat: " + safetext.Inline(strings.TrimSpace(string(s.Outcome)+" "+s.Item)) + "\n\n"
	if s.Reason != "" {
		text += safetext.Inline(s.Reason) + "\n\n"
	}
	if s.Advice != "" {
		text += safetext.Inline(s.Advice) + "\n\n"
	}
	if s.PullRequest != 0 {
		text += fmt.Sprintf("**Pull request:** #%d\n\n", s.PullRequest)
	}
	if s.Branch != "" {
		text += "**Branch:** " + safetext.Code(s.Branch) + "\n\n"
	}
	if s.Trace != nil {
		if len(s.Trace.Warnings) > 0 {
			text += "**Warnings:**\n" + bullets("", s.Trace.Warnings, safetext.Inline) + "\n"
		}
		if line := proofLine(s.Trace.Proof); line != "" {
			text += line + "\n\n"
		}
		text += evidence(*s.Trace) + "**Cost:** " + tokensAndCost(s.Spend) + ", in " + units.Millis(s.Trace.Millis) + "\n\n"
	}
	return text
}

// ErrorMarkdown gives the step summary of a beat that could not start.
func ErrorMarkdown(message string) string {
	return "### loopbeat stopped\n\n" + bullets("", strings.Split(message, "\n"), safetext.Inline) + "\n"
}

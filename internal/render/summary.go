package render

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Summary is how a beat went. Its JSON is the public form.
type Summary struct {
	Outcome     spine.Outcome `json:"outcome"`
	Reason      string        `json:"reason"`
	Item        string        `json:"item"`
	Branch      string        `json:"branch"`
	PullRequest int           `json:"pull_request"`
	budget.Spend
	Prompt string `json:"prompt,omitempty"` // of a dry run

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
	line := strings.TrimSpace(string(s.Outcome) + " " + s.Item)
	if s.Reason != "" {
		line += ": " + s.Reason
	}
	var details []string
	if s.PullRequest != 0 {
		details = append(details, fmt.Sprintf("pull request #%d", s.PullRequest))
	}
	if s.Branch != "" {
		details = append(details, "branch "+s.Branch)
	}
	if s.Spend != (budget.Spend{}) {
		details = append(details, Spend(s.Spend))
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	return Terminal(oneLine(line))
}

// Line is String with the outcome in its colour.
func (s Summary) Line(style Style) string {
	return style.Outcome(s.Outcome, string(s.Outcome)) + strings.TrimPrefix(s.String(), string(s.Outcome))
}

// Markdown gives the beat's part of a step summary.
func (s Summary) Markdown() string {
	text := "### loopbeat: " + inline(strings.TrimSpace(string(s.Outcome)+" "+s.Item)) + "\n\n"
	if s.Reason != "" {
		text += inline(s.Reason) + "\n\n"
	}
	if s.PullRequest != 0 {
		text += fmt.Sprintf("**Pull request:** #%d\n\n", s.PullRequest)
	}
	if s.Branch != "" {
		text += "**Branch:** " + code(s.Branch) + "\n\n"
	}
	if s.Trace != nil {
		if len(s.Trace.Warnings) > 0 {
			text += "**Warnings:**\n" + bullets("", s.Trace.Warnings, inline) + "\n"
		}
		text += Evidence(*s.Trace) + "**Cost:** " + Spend(s.Spend) + ", in " + Millis(s.Trace.Millis) + "\n\n"
	}
	return text
}

// ErrorMarkdown gives the step summary of a beat that could not start.
func ErrorMarkdown(message string) string {
	return "### loopbeat stopped\n\n" + bullets("", strings.Split(message, "\n"), inline) + "\n"
}

// LogEntry is a run-log entry in its public form.
type LogEntry struct {
	Time    time.Time     `json:"time"`
	Loop    string        `json:"loop"`
	Item    string        `json:"item"`
	Status  string        `json:"status"`
	Outcome spine.Outcome `json:"outcome"`
	Reason  string        `json:"reason"`
	budget.Spend
	Branch string `json:"branch"`
	Trace  string `json:"trace"`
}

// Log converts entries of the run log.
func Log(entries []spine.Entry) []LogEntry {
	log := make([]LogEntry, len(entries))
	for i, e := range entries {
		log[i] = LogEntry{e.At, e.Loop, e.Item, e.Status, e.Outcome, e.Reason, e.Spend, e.Branch, e.Trace}
	}
	return log
}

// LogTable shows entries a line each.
func LogTable(log []LogEntry, style Style) string {
	if len(log) == 0 {
		return "No beat has run yet; loopbeat status says what the next would do.\n"
	}
	rows := [][]string{{"TIME (UTC)", "ITEM", "OUTCOME", "TOKENS", "COST", "REASON"}}
	for _, e := range log {
		outcome := e.Status
		if e.Outcome != "" {
			outcome = string(e.Outcome)
		}
		rows = append(rows, []string{e.Time.UTC().Format("2006-01-02 15:04"), e.Item, outcome, e.Tokens.String(), e.Cost.String(), textfile.Cut(e.Reason, 100)})
	}
	lines := strings.Split(table("", rows), "\n")
	lines[0] = style.Bold(lines[0])
	for i, e := range log {
		if e.Outcome != "" {
			lines[i+1] = strings.Replace(lines[i+1], "  "+string(e.Outcome)+"  ", "  "+style.Outcome(e.Outcome, string(e.Outcome))+"  ", 1)
		}
	}
	return strings.Join(lines, "\n")
}

func table(indent string, rows [][]string) string {
	var text, trimmed strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // a Builder cannot fail
	for line := range strings.Lines(text.String()) {
		trimmed.WriteString(indent + strings.TrimRight(line, " \n") + "\n")
	}
	return Terminal(trimmed.String())
}

package render

import (
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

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

// LogTable shows entries a line each. On a terminal, a line is cut to its width.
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
		when := e.Time.UTC().Format("2006-01-02 15:04")
		reason := textfile.Cut(e.Reason, 100)
		rows = append(rows, []string{when, e.Item, outcome, e.Tokens.String(), e.Cost.String(), reason})
	}
	lines := strings.Split(table("", rows, 0), "\n")
	for i, line := range lines {
		if style.Width > 0 {
			lines[i] = cutLine(line, style.Width)
		}
	}
	lines[0] = style.Bold(lines[0])
	for i, e := range log {
		if e.Outcome != "" {
			plain := string(e.Outcome)
			lines[i+1] = strings.Replace(lines[i+1], "  "+plain+"  ", "  "+style.Outcome(e.Outcome, plain)+"  ", 1)
		}
	}
	return strings.Join(lines, "\n")
}

package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Status is where a loop stands. Its JSON is the public form.
type Status struct {
	Layout       spine.Layout       `json:"layout"`
	Loop         string             `json:"loop"`
	Location     string             `json:"location"`
	LastRun      string             `json:"last_run"`
	Paused       bool               `json:"paused"`
	PauseReason  string             `json:"pause_reason"`
	Queue        []Entry            `json:"queue"`
	Unmerged     []string           `json:"unmerged,omitempty"` // branches of finished work without a pull request
	Proposed     []Entry            `json:"proposed,omitempty"` // all work that counts toward max_open
	HighPriority []Entry            `json:"high_priority"`
	Watch        []Entry            `json:"watch"`
	Caps         map[budget.Key]Cap `json:"caps"`
	Spent        budget.Spent       `json:"spent"`
	Enforced     []Rule             `json:"enforced"`
	Asked        []Rule             `json:"asked"`
	LogEntries   int                `json:"log_entries"`
	Next         string             `json:"next"`
	Problems     spine.Problems     `json:"problems"`
}

// Entry is an item that is not finished.
type Entry struct {
	ID          string       `json:"id"`
	Title       string       `json:"title"`
	Status      spine.Status `json:"status"`
	Detail      string       `json:"detail,omitempty"`
	Loop        string       `json:"loop,omitempty"` // unless it is the default one
	Issue       int          `json:"issue,omitempty"`
	PullRequest int          `json:"pull_request,omitempty"`
	ByLoop      bool         `json:"-"` // the loop wrote the entry, and made up its id
}

// Rule is a constraint and where it is stated.
type Rule struct {
	Kind   string `json:"kind"`
	Text   string `json:"text"`
	Source string `json:"source"`
}

// Cap is a limit with the spend that counts toward it.
type Cap struct {
	budget.Cap
	Key  budget.Key
	Used int64
}

// MarshalJSON gives the value, in dollars for a cost, and its source.
func (c Cap) MarshalJSON() ([]byte, error) {
	value, _ := json.Marshal(c.Value)
	if c.Key.IsCost() {
		value, _ = json.Marshal(budget.MicroUSD(c.Value))
	}
	return json.Marshal(struct {
		Value  json.RawMessage `json:"value"`
		Source string          `json:"source"`
	}{value, c.Source})
}

const longestSection = 25

// Text is the report for a terminal.
func (s Status) Text(style Style) string {
	section := func(title string, rows [][]string) string { return section(title, rows, style) }
	state := "off"
	if s.Paused {
		state = s.PauseReason
	}
	location := s.Location
	if s.Layout != spine.DotLoop {
		location += fmt.Sprintf(" (%s layout)", s.Layout)
	}
	head := [][]string{
		{"Spine", location},
		{"Last run", fmt.Sprintf("%s, %d in the log", cmp.Or(s.LastRun, "never"), s.LogEntries)},
		{"Kill switch", state},
		{"Next beat", s.Next},
	}
	if len(s.Unmerged) > 0 {
		head = append(head, []string{"Work branch", strings.Join(s.Unmerged, ", ")})
	}
	text := table("", head, style.Width)
	text += section("Queue", entryRows(s.notProposed(), true))
	text += section("Waiting to be merged", entryRows(s.Proposed, true))
	text += section("High Priority", entryRows(s.HighPriority, false))
	text += section("Watch List", entryRows(s.Watch, false))
	text += section("Caps", s.capRows())
	text += section("Enforced in code", ruleRows(s.Enforced))
	text += section("Only asked of the agent", ruleRows(s.Asked))
	var problems [][]string
	for _, p := range s.Problems {
		problems = append(problems, []string{string(p.Severity), p.String()})
	}
	return text + section("Problems", problems)
}

// notProposed is the queue without the items that only wait to be merged, which have a section of their own.
func (s Status) notProposed() []Entry {
	return slices.DeleteFunc(slices.Clone(s.Queue), func(e Entry) bool {
		isSame := func(proposed Entry) bool { return proposed.ID == e.ID && proposed.Loop == e.Loop }
		return e.Status == spine.Covered && slices.ContainsFunc(s.Proposed, isSame)
	})
}

// statusWords says a stored status as the manual does.
func statusWords(status spine.Status) string {
	switch status {
	case spine.Covered:
		return "proposed"
	case spine.Paused:
		return "awaiting approval"
	}
	return string(status)
}

func section(title string, rows [][]string, style Style) string {
	if len(rows) == 0 {
		return ""
	}
	text := "\n" + style.Bold(title) + "\n" + table("  ", rows[:min(len(rows), longestSection)], style.Width)
	if more := len(rows) - longestSection; more > 0 {
		text += fmt.Sprintf("  and %d more; --json lists all\n", more)
	}
	return text
}

func entryRows(entries []Entry, withStatus bool) (rows [][]string) {
	for _, e := range entries {
		row := []string{cmp.Or(e.ID, "-"), textfile.Cut(e.Title, 500)}
		if withStatus {
			row = []string{row[0], statusWords(e.Status), textfile.Cut(e.Title, 70), textfile.Cut(e.Detail, 100)}
		}
		rows = append(rows, row)
	}
	return rows
}

func (s Status) capRows() (rows [][]string) {
	for _, key := range budget.Keys() {
		limit, set := s.Caps[key]
		if !set {
			continue
		}
		figure := key.Format(limit.Value)
		if !strings.HasPrefix(string(key), "per_run") {
			figure = key.Format(limit.Used) + " of " + figure
		}
		rows = append(rows, []string{string(key), figure, limit.Source})
	}
	return rows
}

// ruleRows gives a row for each rule, but puts several denied paths from one file on a row.
func ruleRows(rules []Rule) (rows [][]string) {
	for _, rule := range rules {
		if rule.Kind != "denied path" {
			rows = append(rows, []string{rule.Kind, textfile.Cut(rule.Text, 80), rule.Source})
			continue
		}
		file, _, _ := strings.Cut(rule.Source, ":")
		if len(rows) > 0 {
			last := rows[len(rows)-1]
			if last[0] == rule.Kind && last[2] == file && len(last[1]) < 60 {
				last[1] += " " + rule.Text
				continue
			}
		}
		rows = append(rows, []string{rule.Kind, rule.Text, file})
	}
	return rows
}

package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Dashboard is what the dashboard issue shows. Nothing in it changes with the clock alone, but for the day.
type Dashboard struct {
	Status
	Capped  string        // why no beat can start, if a cap is the reason
	Days    []Day         // the week, oldest first
	Reports []spine.Trace // each recurring loop's last
	Recent  []spine.Entry // oldest first
}

// Day is one UTC day's spend.
type Day struct {
	Date time.Time
	budget.Total
}

// Brief gives the switch, the spend and the queue in a few lines.
func (d Dashboard) Brief() string {
	state := "The loop is running."
	if d.Paused {
		state = "**The loop is " + safetext.Inline(d.PauseReason) + ".**"
	} else if d.Capped != "" {
		state = "**A cap holds the loop: " + safetext.Inline(d.Capped) + ".**"
	}
	counts := map[spine.Status]int{}
	for _, entry := range d.Queue {
		counts[entry.Status]++
	}
	return fmt.Sprintf("%s\n\nToday: %s, in %s.\n\nItems: %d open, %d in review, %d awaiting approval, %d blocked. High Priority: %d.\n\n",
		state, tokensAndCost(d.Spent.Daily.Spend), Count(int(d.Spent.Daily.Runs), "run"),
		counts[spine.Open], counts[spine.Covered], counts[spine.Paused], counts[spine.Blocked], len(d.HighPriority))
}

// Markdown is the dashboard's text.
func (d Dashboard) Markdown(links Links) string {
	text := d.Brief() + "## Spend\n\n" + d.capsTable() + d.chart()
	inReview := func(e Entry) bool { return e.PullRequest != 0 }
	text += entryList("Open pull requests", slices.DeleteFunc(slices.Clone(d.Queue), func(e Entry) bool { return !inReview(e) }))
	text += entryList("Queue", slices.DeleteFunc(slices.Clone(d.Queue), inReview)) + entryList("High Priority", d.HighPriority)
	for _, report := range d.Reports {
		text += fmt.Sprintf("## Report of %s, %s\n\n%s\n\n", safetext.Inline(report.Loop), report.Started.Format(time.DateOnly), quotedSummary(report))
	}
	return text + d.recent(links) + "---\nloopbeat rewrites this issue. Steer the loop with a comment: " +
		"`/loop pause`, `/loop resume`, `/loop status`, or `/loop approve`, `retry` or `skip` with an item's id.\n"
}

func (d Dashboard) capsTable() string {
	text := "| Cap | Used | | Set in |\n|---|---|---|---|\n"
	for _, key := range budget.Keys() {
		if limit, set := d.Caps[key]; set && !strings.HasPrefix(string(key), "per_run") {
			text += fmt.Sprintf("| %s | %s of %s | `%s` | %s |\n", safetext.Code(string(key)),
				safetext.Inline(key.Format(limit.Used)), safetext.Inline(key.Format(limit.Value)), bar(limit.Used, limit.Value, 10), safetext.Cell(safetext.Code(limit.Source)))
		}
	}
	return text + "\n"
}

// chart draws the week against the daily cap: in dollars, or in tokens where only those are capped.
func (d Dashboard) chart() string {
	key := budget.DailyCost
	if _, set := d.Caps[key]; !set {
		key = budget.DailyTokens
	}
	of := func(day Day) int64 { return budget.Spent{Daily: day.Total}.Against(key) }
	full := d.Caps[key].Value
	for _, day := range d.Days {
		full = max(full, of(day))
	}
	text := "```text\n"
	for _, day := range d.Days {
		text += fmt.Sprintf("%s  %s  %s\n", day.Date.Format("Mon 02 Jan"), bar(of(day), full, 24), key.Format(of(day)))
	}
	return text + "```\n\n"
}

func entryList(title string, entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}
	text := "## " + title + "\n\n"
	for _, e := range entries[:min(len(entries), longestList)] {
		line := safetext.Inline(textfile.Cut(e.Title, 200))
		if number := cmp.Or(e.PullRequest, e.Issue); number != 0 {
			line = fmt.Sprintf("#%d %s", number, line)
		} else if e.ID != "" {
			line = safetext.Code(e.ID) + " " + line
		}
		if e.Status != spine.Open && e.Status != spine.Covered {
			line += " (" + string(e.Status) + ")"
		}
		text += "- " + line + "\n"
	}
	if more := len(entries) - longestList; more > 0 {
		text += fmt.Sprintf("- and %d more\n", more)
	}
	return text + "\n"
}

func (d Dashboard) recent(links Links) string {
	if len(d.Recent) == 0 {
		return ""
	}
	text := "## Recent beats\n\n| Time (UTC) | Item | Outcome | Spend |\n|---|---|---|---|\n"
	for _, e := range slices.Backward(d.Recent) {
		outcome := safetext.Inline(cmp.Or(string(e.Outcome), e.Status))
		if e.Trace != "" {
			outcome = "[" + outcome + "](" + links.To(e.Trace) + ")"
		}
		text += fmt.Sprintf("| %s | %s | %s | %s |\n", e.At.UTC().Format("2006-01-02 15:04"), safetext.Inline(e.Item), outcome, safetext.Inline(tokensAndCost(e.Spend)))
	}
	return text + "\n"
}

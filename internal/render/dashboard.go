package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Board is what the dashboard shows. Nothing in it changes with the clock alone, but for the day.
type Board struct {
	Status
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
func (b Board) Brief() string {
	state := "The loop is running."
	if b.Paused {
		state = "**The loop is " + inline(b.PauseReason) + ".**"
	}
	counts := map[spine.Status]int{}
	for _, entry := range b.Queue {
		counts[entry.Status]++
	}
	return fmt.Sprintf("%s\n\nToday: %s, in %s.\n\nItems: %d open, %d in review, %d awaiting approval, %d blocked. High Priority: %d.\n\n",
		state, Spend(b.Spent.Daily.Spend), Count(int(b.Spent.Daily.Runs), "run"),
		counts[spine.Open], counts[spine.Covered], counts[spine.Paused], counts[spine.Blocked], len(b.HighPriority))
}

// Markdown is the dashboard's text.
func (b Board) Markdown(links Links) string {
	text := b.Brief() + "## Spend\n\n" + b.capsTable() + b.chart()
	inReview := func(e Entry) bool { return e.PullRequest != 0 }
	text += entryList("Open pull requests", slices.DeleteFunc(slices.Clone(b.Queue), func(e Entry) bool { return !inReview(e) }))
	text += entryList("Queue", slices.DeleteFunc(slices.Clone(b.Queue), inReview)) + entryList("High Priority", b.HighPriority)
	for _, report := range b.Reports {
		text += fmt.Sprintf("## Report of %s, %s\n\n> %s\n\n", inline(report.Loop), report.Started.Format(time.DateOnly),
			strings.ReplaceAll(prose(textfile.Cut(report.Summary, longestSummary)), "\n", "\n> "))
	}
	return text + b.recent(links) + "---\nloopbeat rewrites this issue. Steer the loop with a comment: " +
		"`/loop pause`, `/loop resume`, `/loop status`, or `/loop approve`, `retry` or `skip` with an item's id.\n"
}

func bar(part, whole int64, width int) string {
	filled := 0
	if whole > 0 && part > 0 {
		filled = max(1, min(width, int(float64(part)/float64(whole)*float64(width)+0.5)))
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

func (b Board) capsTable() string {
	text := "| Cap | Used | | Set in |\n|---|---|---|---|\n"
	for _, key := range budget.Keys() {
		if limit, set := b.Caps[key]; set && !strings.HasPrefix(string(key), "per_run") {
			text += fmt.Sprintf("| %s | %s of %s | `%s` | %s |\n", code(string(key)),
				inline(key.Format(limit.Used)), inline(key.Format(limit.Value)), bar(limit.Used, limit.Value, 10), cell(code(limit.Source)))
		}
	}
	return text + "\n"
}

// chart draws the week against the daily cap: in dollars, or in tokens where only those are capped.
func (b Board) chart() string {
	key := budget.DailyCost
	if _, set := b.Caps[key]; !set {
		key = budget.DailyTokens
	}
	of := func(day Day) int64 { return budget.Spent{Daily: day.Total}.Against(key) }
	full := b.Caps[key].Value
	for _, day := range b.Days {
		full = max(full, of(day))
	}
	text := "```text\n"
	for _, day := range b.Days {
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
		line := inline(textfile.Cut(e.Title, 200))
		if number := cmp.Or(e.PullRequest, e.Issue); number != 0 {
			line = fmt.Sprintf("#%d %s", number, line)
		} else if e.ID != "" {
			line = code(e.ID) + " " + line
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

func (b Board) recent(links Links) string {
	if len(b.Recent) == 0 {
		return ""
	}
	text := "## Recent beats\n\n| Time (UTC) | Item | Outcome | Spend |\n|---|---|---|---|\n"
	for _, e := range slices.Backward(b.Recent) {
		outcome := inline(cmp.Or(string(e.Outcome), e.Status))
		if e.Trace != "" {
			outcome = "[" + outcome + "](" + links.To(e.Trace) + ")"
		}
		text += fmt.Sprintf("| %s | %s | %s | %s |\n", e.At.UTC().Format("2006-01-02 15:04"), inline(e.Item), outcome, inline(Spend(e.Spend)))
	}
	return text + "\n"
}

// Chat makes text safe for Slack and Discord: no mention, no link under other words.
func Chat(text string) string {
	return strings.NewReplacer("<", "‹", ">", "›", "@", "@"+joiner, "](", "] (").Replace(textfile.Cut(oneLine(text), 500))
}

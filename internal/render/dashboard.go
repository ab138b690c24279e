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
	today := tokensAndCost(d.Spent.Daily.Spend) + ", in " + Count(int(d.Spent.Daily.Runs), "run")
	text := state + " Today: " + today + ".\n\n"
	var items []string
	add := func(count int, words string) {
		if count > 0 {
			items = append(items, fmt.Sprint(count, " ", words))
		}
	}
	add(counts[spine.Open], "open")
	add(counts[spine.Covered], "in review")
	add(counts[spine.Paused], "awaiting approval")
	add(counts[spine.Blocked], "blocked")
	add(counts[spine.Skipped], "skipped")
	add(len(d.HighPriority), "under High Priority")
	return text + "Items: " + cmp.Or(strings.Join(items, ", "), "none") + ".\n\n"
}

// Markdown is the dashboard's text. What waits for a person comes first.
func (d Dashboard) Markdown(links Links) string {
	var proposed, queued []Entry
	for _, entry := range d.Queue {
		if entry.PullRequest != 0 {
			proposed = append(proposed, entry)
		} else {
			queued = append(queued, entry)
		}
	}
	text := d.Brief()
	text += entryList("High Priority", d.HighPriority)
	text += entryList("Open pull requests", onePerPull(proposed))
	text += entryList("Queue", queued)
	for _, report := range d.Reports {
		day := report.Started.Format(time.DateOnly)
		text += fmt.Sprintf("## Report of %s, %s\n\n%s\n\n", safetext.Inline(report.Loop), day, quotedSummary(report))
	}
	text += d.recent(links)
	text += "<details><summary>Spend against the caps</summary>\n\n" + d.capsTable() + d.chart() + "</details>\n\n"
	return text + "<sub>loopbeat rewrites this issue. Steer the loop with a comment: " +
		"`/loop pause`, `/loop resume`, `/loop status`, " +
		"or `/loop approve`, `retry` or `skip` with an item's id, " +
		"or words of its title in quotes if it has none.</sub>\n"
}

// onePerPull joins the items of a stack under their pull request. One that is held up keeps a line of its own.
func onePerPull(entries []Entry) (joined []Entry) {
	for _, e := range entries {
		at := slices.IndexFunc(joined, func(first Entry) bool {
			return first.PullRequest == e.PullRequest && first.Status == e.Status
		})
		if at < 0 {
			joined = append(joined, e)
		} else {
			joined[at].Title += "; " + e.Title
		}
	}
	return joined
}

func (d Dashboard) capsTable() string {
	text := "| Cap | Used | | Set in |\n|---|---|---|---|\n"
	for _, key := range budget.Keys() {
		if limit, set := d.Caps[key]; set && !strings.HasPrefix(string(key), "per_run") {
			used := safetext.Inline(key.Format(limit.Used)) + " of " + safetext.Inline(key.Format(limit.Value))
			source := safetext.Cell(safetext.Code(limit.Source))
			text += tableRow(safetext.Code(string(key)), used, "`"+bar(limit.Used, limit.Value, 10)+"`", source)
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
		longest := 200
		if e.ByLoop { // Its words name the item, and the dashboard's last line has the commands.
			longest = 500 // A question comes at their end.
			e.ID = ""
			e.Title = withoutNextSteps(e.Title)
		}
		line := safetext.MarkdownLine(textfile.Cut(e.Title, longest))
		if number := cmp.Or(e.PullRequest, e.Issue); number != 0 {
			line = fmt.Sprintf("#%d %s", number, line)
		} else if e.ID != "" {
			line = safetext.Code(e.ID) + " " + line
		}
		if e.Status != spine.Open && e.Status != spine.Covered {
			line += " (" + statusWords(e.Status) + ")"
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
		when := e.At.UTC().Format("2006-01-02 15:04")
		text += tableRow(when, safetext.Inline(e.Item), outcome, safetext.Inline(tokensAndCost(e.Spend)))
	}
	return text + "\n"
}

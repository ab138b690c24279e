package render

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/spine"
)

// Links makes addresses of the spine's files on GitHub.
type Links struct{ Repository, Branch string }

// To gives a file's address.
func (l Links) To(path string) string {
	escaped := (&url.URL{Path: l.Branch + "/" + path}).EscapedPath()
	return l.Repository + "/blob/" + strings.NewReplacer("(", "%28", ")", "%29").Replace(escaped)
}

// Proposal is one item's verified work.
type Proposal struct {
	Trace     spine.Trace
	TracePath string
	Closes    int          // the issue that the item came from
	Spend     budget.Spend // over all the item's beats
}

// PullTitle names a pull request after its first item.
func PullTitle(proposals []Proposal) string {
	title := safetext.Title(proposals[0].Trace.Item+": "+proposals[0].Trace.Title, 120)
	if more := len(proposals) - 1; more > 0 {
		title += fmt.Sprintf(" (and %d more)", more)
	}
	return title
}

const (
	longestSummary = 4000
	longestList    = 30
)

// PullBody gives the warnings first, then for each item what changed and the proof.
func PullBody(proposals []Proposal, links Links, ciWaits bool) string {
	var body strings.Builder
	var warnings []string
	for _, p := range proposals {
		for _, warning := range p.Trace.Warnings {
			if len(proposals) > 1 {
				warning = p.Trace.Item + ": " + warning
			}
			warnings = append(warnings, warning)
		}
	}
	if len(warnings) > 0 {
		body.WriteString("> [!WARNING]\n> Look at these before you merge:\n")
		body.WriteString(bullets("> ", warnings, safetext.Inline) + "\n")
	}
	for _, p := range proposals {
		fmt.Fprintf(&body, "## %s: %s\n\n", safetext.Inline(p.Trace.Item), safetext.Inline(p.Trace.Title))
		body.WriteString(evidence(p.Trace))
		if p.Closes != 0 {
			fmt.Fprintf(&body, "Closes #%d\n\n", p.Closes)
		}
		fmt.Fprintf(&body,
			"**Cost:** %s. **Engine:** %s. [Trace](%s)\n\n",
			tokensAndCost(p.Spend), safetext.Inline(p.Trace.Engine), links.To(p.TracePath))
	}
	if ciWaits {
		body.WriteString("> [!NOTE]\n> This was opened with `GITHUB_TOKEN`, " +
			"so your own CI is waiting for approval: choose **Approve workflows to run** below. " +
			"On GitHub Enterprise Server it does not start at all. With a GitHub App's token it starts by itself.\n\n")
	}
	body.WriteString("---\nloopbeat never merges. Merge this and the work is ticked off; " +
		"close it and it is not proposed again. " +
		"For changes, review it and comment `/loop retry`.\n")
	return body.String()
}

// evidence gives a beat's summary, files, checks and review as Markdown.
func evidence(trace spine.Trace) string {
	var text strings.Builder
	if trace.Summary != "" {
		fmt.Fprintf(&text, "The agent says:\n\n%s\n\n", quotedSummary(trace))
	}
	if len(trace.Artifacts) > 0 {
		fmt.Fprintf(&text, "**Changed:**\n%s\n", bullets("", trace.Artifacts, safetext.Code))
	}
	if len(trace.Unplanned) > 0 {
		fmt.Fprintf(&text, "**Touched outside the plan:**\n%s\n", bullets("", trace.Unplanned, safetext.Code))
	}
	text.WriteString(checksTable(trace))
	text.WriteString(goal(trace.Goal))
	text.WriteString(review(trace.Review))
	if len(trace.Notices) > 0 {
		fmt.Fprintf(&text, "**About this beat:**\n%s\n", bullets("", trace.Notices, safetext.Inline))
	}
	return text.String()
}

func quotedSummary(trace spine.Trace) string {
	return "> " + strings.ReplaceAll(safetext.Prose(textfile.Cut(trace.Summary, longestSummary)), "\n", "\n> ")
}

func checksTable(trace spine.Trace) string {
	if len(trace.Checks)+len(trace.Holdouts) == 0 {
		return ""
	}
	table := fmt.Sprintf("**Checks** that loopbeat ran on a fresh checkout of %.7s", trace.Commit)
	if trace.Repairs > 0 {
		table += ", after " + Count(trace.Repairs, "repair")
	}
	table += ":\n\n| Check | Command | Result | Time |\n|---|---|---|---|\n"
	for _, check := range slices.Concat(trace.Checks, trace.Holdouts) {
		command := "held out from the agent"
		if check.Command != "" {
			command = safetext.Cell(safetext.Code(check.Command))
		}
		table += tableRow(safetext.Inline(check.Name), command, string(check.Result), units.Millis(check.Millis))
	}
	return table + "\n"
}

// tableRow joins cells that are Markdown already.
func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

func goal(goal *spine.Goal) string {
	if goal == nil {
		return ""
	}
	text := "**Goal:** not met yet; the loop goes on."
	if goal.Met {
		text = "**Goal:** met."
	}
	if goal.Score != nil {
		text += fmt.Sprintf(" The score went from %g to %g.", *goal.Before, *goal.Score)
	}
	return text + "\n\n"
}

func review(review *spine.Review) string {
	if review == nil {
		return ""
	}
	verdict := "rejected"
	if review.Approved {
		verdict = "approved"
	}
	text := fmt.Sprintf("**Review:** %s by %s.\n", verdict, safetext.Inline(review.Engine))
	text += bullets("", review.Findings, safetext.Inline) + "\n"
	var scores []string
	for _, dimension := range slices.Sorted(maps.Keys(review.Scores)) {
		scores = append(scores, fmt.Sprintf("%s %g", safetext.Inline(dimension), review.Scores[dimension]))
	}
	if len(scores) > 0 {
		text += "Advisory scores out of 10: " + strings.Join(scores, ", ") + ".\n\n"
	}
	return text
}

func bullets(prefix string, entries []string, show func(string) string) string {
	var list strings.Builder
	for _, entry := range entries[:min(len(entries), longestList)] {
		list.WriteString(prefix + "- " + show(textfile.Cut(entry, 500)) + "\n")
	}
	if more := len(entries) - longestList; more > 0 {
		fmt.Fprintf(&list, "%s- and %d more, in the trace\n", prefix, more)
	}
	return list.String()
}

// CommitStatus gives the state and description of the loopbeat/verify status. Unverified work is not a success.
func CommitStatus(trace spine.Trace) (state, description string) {
	checks := len(trace.Checks) + len(trace.Holdouts)
	if checks == 0 {
		return "pending", "No check has passed on this commit: the loop has none to run"
	}
	description = Count(checks, "check") + " passed on this commit"
	if len(trace.Warnings) > 0 {
		description += ", with " + Count(len(trace.Warnings), "warning")
	}
	return "success", description
}

var (
	nextSteps = lazy.Regexp(`(?s) (The plan is in|The work is on the branch|To go on:|To try again:) .*?(”?)$`)
	planPath  = lazy.Regexp(`\.loop/plans/[\w-]+\.yml`)
)

// IssueTitle is the title of an inbox entry's issue. The loop's instructions are left to the body.
func IssueTitle(entry spine.Item) string {
	if entry.ByLoop {
		entry.Title = nextSteps().ReplaceAllString(entry.Title, "$2")
	}
	if id := spine.LeadingID(entry.Text); id != "" {
		return safetext.Title(id+": "+entry.Title, 120)
	}
	return safetext.Title(entry.Title, 120)
}

// IssueBody is the text of an inbox entry's issue.
func IssueBody(entry spine.Item, statePath string, links Links) string {
	text := safetext.Prose(entry.Text)
	if plans := planPath().FindAllString(entry.Text, -1); entry.ByLoop && plans != nil {
		text += "\n\n[Read the plan](" + links.To(plans[len(plans)-1]) + ")"
	}
	return fmt.Sprintf("%s\n\n---\nThis mirrors an entry under High Priority in [%s](%s). "+
		"Closing it only ticks the entry.\n",
		text, safetext.Inline(statePath), links.To(statePath))
}

// Reply is an answer in a comment.
func Reply(text string) string {
	if text == "" {
		return ""
	}
	return safetext.Prose(text) + "\n\n"
}

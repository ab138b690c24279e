package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/spine"
)

// evidence gives a beat's checks and review, and the files that it changed.
func evidence(trace spine.Trace) string {
	return checksTable(trace) + proofDetails(trace.Proof) + goal(trace.Goal) + review(trace.Review) +
		fileList("Changed", trace.Artifacts) + fileList("Touched outside the plan", trace.Unplanned)
}

// fileList takes one line, since GitHub has a page of its own for the files.
func fileList(label string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	const mostFiles = 10
	var shown []string
	for _, name := range names[:min(len(names), mostFiles)] {
		shown = append(shown, safetext.Code(name))
	}
	if more := len(names) - mostFiles; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return "**" + label + ":** " + strings.Join(shown, ", ") + "\n\n"
}

func notices(trace spine.Trace) string {
	if len(trace.Notices) == 0 {
		return ""
	}
	return "**About this beat:**\n" + bullets("", trace.Notices, notice) + "\n"
}

// notice keeps what is in backticks as code, so that a line for the config can be copied.
func notice(text string) string {
	if strings.Contains(text, "`") {
		return safetext.MarkdownLine(text)
	}
	return safetext.Inline(text)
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
	text += bullets("", review.Findings, safetext.MarkdownLine) + "\n"
	var scores []string
	for _, dimension := range slices.Sorted(maps.Keys(review.Scores)) {
		scores = append(scores, fmt.Sprintf("%s %g", safetext.Inline(dimension), review.Scores[dimension]))
	}
	if len(scores) > 0 {
		text += "Advisory scores out of 10: " + strings.Join(scores, ", ") + ".\n\n"
	}
	return text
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

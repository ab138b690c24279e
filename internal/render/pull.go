package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

// Proposal is one item's verified work.
type Proposal struct {
	Trace     spine.Trace
	TracePath string
	Closes    int          // the issue that the item came from
	Spend     budget.Spend // over all the item's beats
	PartOf    *Whole       // nil unless the item is a part of a larger one
}

// Whole is an item that is being done in parts.
type Whole struct {
	Title string
	Issue int
	Left  []string
}

// whatIsLeft tells a reviewer whether a pull request of parts is complete.
func whatIsLeft(whole *Whole) string {
	if whole == nil {
		return ""
	}
	name := safetext.MarkdownLine(whole.Title)
	if whole.Issue != 0 {
		name += fmt.Sprintf(" (#%d)", whole.Issue)
	}
	if len(whole.Left) == 0 {
		return "**This completes:** " + name + "\n\n"
	}
	return "**This is part of:** " + name + "\n\nStill to come:\n" + bullets("", whole.Left, safetext.MarkdownLine) + "\n"
}

// PullTitle names a pull request after its first commit, or after the item that its commits are parts of.
func PullTitle(proposals []Proposal) string {
	if whole := proposals[0].PartOf; whole != nil && whole.Title != "" {
		return safetext.Subject(whole.Title)
	}
	first := proposals[0].Trace
	title := cmp.Or(safetext.Subject(first.Title), safetext.Subject(first.Item))
	if more := len(proposals) - 1; more > 0 {
		title += fmt.Sprintf(" (and %d more)", more)
	}
	return title
}

// PullBody gives the warnings and what the tests show, then for each item what changed and why, and the evidence.
// The first item's description follows the project's template, if there is one.
func PullBody(proposals []Proposal, template string, links Links, ciWaits bool) string {
	var body strings.Builder
	body.WriteString(pullWarnings(proposals))
	body.WriteString(pullProof(proposals))
	body.WriteString(whatIsLeft(proposals[len(proposals)-1].PartOf))
	for i, p := range proposals {
		if len(proposals) > 1 {
			fmt.Fprintf(&body, "## %s: %s\n\n", safetext.Inline(p.Trace.Item), safetext.MarkdownLine(p.Trace.Title))
		}
		description := summary(p.Trace)
		if i == 0 && template != "" {
			description = fillTemplate(template, description)
		}
		if description != "" {
			body.WriteString(description + "\n\n")
		}
		if p.Closes != 0 {
			fmt.Fprintf(&body, "Closes #%d\n\n", p.Closes)
		}
		// Above the line are the agent's words, and below it what the program found.
		body.WriteString("---\n\n" + evidence(p.Trace) + notices(p.Trace))
		fmt.Fprintf(&body, "<sub>Written by %s for %s: %s. [Trace](%s)</sub>\n\n",
			safetext.Inline(p.Trace.Engine), safetext.Inline(p.Trace.Item),
			tokensAndCost(p.Spend), links.To(p.TracePath))
	}
	if ciWaits {
		body.WriteString("> [!NOTE]\n> This was opened with `GITHUB_TOKEN`, " +
			"so your own CI is waiting for approval: choose **Approve workflows to run** below.\n\n")
	}
	body.WriteString("<sub>For changes, say what you want and comment `/loop retry`. " +
		"Close this, and it is not proposed again.</sub>\n")
	return body.String()
}

func pullWarnings(proposals []Proposal) string {
	var warnings []string
	for _, p := range proposals {
		for _, warning := range p.Trace.Warnings {
			if len(proposals) > 1 {
				warning = p.Trace.Item + ": " + warning
			}
			warnings = append(warnings, warning)
		}
	}
	if len(warnings) == 0 {
		return ""
	}
	return "> [!WARNING]\n> Look at these before you merge:\n" + bullets("> ", warnings, safetext.Inline) + "\n"
}

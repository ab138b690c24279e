package render

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/safetext"
)

// Health is doctor's report for a terminal.
func Health(h contract.Health) string {
	root := h.Paths["workspace"]
	verdict := "No issues"
	if !h.OK {
		verdict = Count(len(h.Issues), "issue")
	} else if len(h.Warnings) > 0 {
		verdict = "Only " + Count(len(h.Warnings), "warning")
	}
	issues := issueList(root, "", h.Issues) + issueList(root, "warning: ", h.Warnings)
	return safetext.Terminal(fmt.Sprintf("%s%s in %s (%s).\n", issues, verdict, root, h.Lifecycle))
}

// issueList gives paths from root, where it can.
func issueList(root, prefix string, issues []contract.Issue) string {
	var text strings.Builder
	for _, issue := range issues {
		if name, err := filepath.Rel(root, issue.Path); err == nil && issue.Path != "" {
			fmt.Fprintf(&text, "%s:%d: ", name, issue.Line)
		} else if issue.Path != "" {
			fmt.Fprintf(&text, "%s:%d: ", issue.Path, issue.Line)
		}
		fmt.Fprintf(&text, "%s%s [%s]\n", prefix, issue.Message, issue.Code)
		if issue.Fix != "" {
			fmt.Fprintf(&text, "  fix: %s\n", issue.Fix)
		}
	}
	return text.String()
}

// Inspection is inspect's report for a terminal.
func Inspection(in contract.Inspection) string {
	return safetext.Terminal(fmt.Sprintf("%s%d out of 100: %s\n%s%s", issueList(in.Target, "warning: ", in.Warnings),
		in.Score, in.Verdict, titledList("In place", in.Present), titledList("Gaps", in.Gaps)))
}

func titledList(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + title + ":\n  " + strings.Join(lines, "\n  ") + "\n"
}

// Metrics is the report of metrics for a terminal.
func Metrics(m contract.Metrics) string {
	rows := metricRow("False completions", outOf(m.FalseCompletions, m.Claims, "claim")) +
		metricRow("Productive repairs", outOf(m.ProductiveRepairs, m.Repairs, "repair")) +
		metricRow("Cost per success", dollarsIfKnown(m.CostPerSuccess)) + metricRow("Held-out checks", heldOut(m))
	warnings := issueList("", "warning: ", m.Warnings)
	return safetext.Terminal(warnings + rows + titledList("Not borne out, or left out", leftOut(m.Provenance)))
}

func outOf(part, whole int, noun string) string {
	if whole == 0 {
		return "no " + noun + "s"
	}
	return fmt.Sprintf("%d of %s (%.0f%%)", part, Count(whole, noun), 100*float64(part)/float64(whole))
}

func heldOut(m contract.Metrics) string {
	p := m.Provenance
	switch {
	case p.HoldoutRate == nil && m.EvidenceBacked:
		return "set up, with no verdict yet"
	case p.HoldoutRate == nil:
		return "none"
	}
	agreement := "agrees"
	if p.MethodsAgree != nil && !*p.MethodsAgree {
		agreement = "disagrees"
	}
	verdicts := Count(len(p.Verdicts), "verdict")
	return fmt.Sprintf("%.0f%% false in %s, which %s with the bundles", 100**p.HoldoutRate, verdicts, agreement)
}

func leftOut(p contract.Provenance) (lines []string) {
	for _, rejected := range p.Rejected {
		lines = append(lines, rejected.Record+": rejected, as "+rejected.Reason)
	}
	for _, name := range p.Unanchored {
		lines = append(lines, name+": counted, though no bundle has a score")
	}
	for _, name := range p.Unmatched {
		lines = append(lines, name+": belongs to no iteration")
	}
	for _, token := range p.Unrecognized {
		lines = append(lines, token+": not a known outcome")
	}
	return lines
}

// Figures is Metrics, and what became of the pull requests.
func Figures(f audit.Figures) string {
	rate := ""
	if f.MergeRate != nil {
		rate = fmt.Sprintf(" (%.0f%%)", 100**f.MergeRate)
	}
	pulls := fmt.Sprintf("%d merged%s, %d closed, %d open", f.Merged, rate, f.Closed, f.Open)
	rows := metricRow("Pull requests", pulls) + metricRow("Cost per merge", dollarsIfKnown(f.CostPerMerged))
	return Metrics(f.Metrics) + "\n" + rows
}

func metricRow(name, value string) string { return fmt.Sprintf("%-21s%s\n", name, value) }

func dollarsIfKnown(dollars *float64) string {
	if dollars == nil {
		return "not known"
	}
	return fmt.Sprintf("$%.2f", *dollars)
}

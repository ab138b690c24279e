package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/trial"
)

// Trial is the report of try for a terminal. The trouble comes last, where it stays on the screen.
func Trial(report trial.Report, style Style) string {
	namesLoops := slices.ContainsFunc(report.Findings, func(f trial.Finding) bool {
		return f.Loop != "" && f.Loop != "default"
	})
	var text strings.Builder
	section := func(heading string, status trial.Status) {
		findings := report.Having(status)
		if len(findings) > 0 {
			text.WriteString("\n" + heading + "\n")
		}
		for _, finding := range findings {
			if namesLoops && finding.Loop != "" {
				finding.Message = "loop " + finding.Loop + ": " + finding.Message
			}
			text.WriteString(safetext.Terminal(showFinding(finding)))
		}
	}
	section(style.Good("Passed:"), trial.Passed)
	section(style.Bold("Not looked at:"), trial.Unseen)
	section(style.Warn("Warnings:"), trial.Warning)
	section(style.Bad("Trouble:"), trial.Trouble)
	return text.String() + "\n" + safetext.Terminal(trialVerdict(report))
}

func showFinding(finding trial.Finding) string {
	text := "  - " + safetext.OneLine(finding.Message) + "\n"
	for line := range strings.Lines(finding.Output) {
		text += "      │ " + strings.TrimRight(line, "\r\n") + "\n"
	}
	if finding.Fix != "" {
		text += "    fix: " + safetext.OneLine(finding.Fix) + "\n"
	}
	if finding.Config != "" {
		text += "      " + finding.Config + "\n"
	}
	return text
}

func trialVerdict(report trial.Report) string {
	where := fmt.Sprintf("%s at %.7s", report.Base, report.Commit)
	troubles := report.Having(trial.Trouble)
	switch {
	case report.OK && len(report.Having(trial.Unseen)) > 0:
		return "No trouble on " + where + ", in what could be looked at.\n"
	case report.OK:
		return "No trouble on " + where + ".\n"
	}
	text := fmt.Sprintf("%s to mend on %s.", Count(len(troubles), "thing"), where)
	if slices.ContainsFunc(troubles, func(f trial.Finding) bool { return f.Config != "" }) {
		text += fmt.Sprintf(" The config is %s; loopbeat try --local tries an edit before you commit it.", report.Config)
	}
	return text + "\n"
}

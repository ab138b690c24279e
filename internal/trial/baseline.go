package trial

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// Loop is a loop whose baseline is judged.
type Loop struct {
	handoff.Instructions
	Environ []string // the program's own
}

// Baseline judges how the loop's setup, services and checks went on the base.
func (l Loop) Baseline(baseline workspace.Baseline) (findings []Finding) {
	for _, variable := range baseline.Variables {
		findings = append(findings, FromText(Trouble, "bad_variable", variable.Message))
	}
	isRed := len(baseline.Red()) > 0
	for _, gap := range baseline.Gaps {
		status := Warning
		if isRed {
			status = Trouble
		}
		findings = append(findings, Finding{Status: status, Code: "incomplete_checkout", Message: gap})
	}
	for _, ran := range baseline.Setup {
		findings = append(findings, l.judgeRun(setupStep, ran, baseline))
	}
	for _, ran := range baseline.Services {
		findings = append(findings, l.judgeRun(serviceStep, ran, baseline))
	}
	for _, ran := range baseline.Checks {
		findings = append(findings, l.judgeRun(checkStep, ran, baseline))
	}
	findings = append(findings, l.network(baseline)...)
	if baseline.Unprovable != "" {
		findings = append(findings, FromText(Trouble, "unprovable", "no work could be proved: "+baseline.Unprovable))
	}
	if len(baseline.Checks) == 0 && len(l.BaseChecks()) > 0 {
		const message = "the checks, which cannot start until the trouble is mended"
		findings = append(findings, Finding{Status: Unseen, Code: "checks", Message: message})
	}
	var later []string
	if len(l.Loop.Fix) > 0 {
		later = append(later, "fix")
	}
	if len(l.Loop.Holdout.List) > 0 {
		later = append(later, "holdout")
	}
	if len(later) > 0 {
		message := "the config's " + strings.Join(later, " and ") + " commands, which run only on an agent's work"
		findings = append(findings, Finding{Status: Unseen, Code: "later_commands", Message: message})
	}
	return findings
}

// OverTime is the finding for a baseline that was ended at the time cap.
func OverTime(limit time.Duration) Finding {
	return Finding{
		Status:  Trouble,
		Code:    "over_time",
		Message: fmt.Sprintf("setup and the checks had not ended after %s, which is all that a beat gets", limit),
		Fix:     "See that none of them watches files or waits for input, or raise max_duration_seconds in the budget.",
	}
}

// step is the kind of a command.
type step string

const (
	setupStep   step = "setup"
	serviceStep step = "service"
	checkStep   step = "check"
)

func (l Loop) judgeRun(kind step, ran verify.Run, baseline workspace.Baseline) Finding {
	subject := fmt.Sprintf("the check %s (%s)", ran.Name, ran.Command)
	switch kind {
	case setupStep:
		subject = fmt.Sprintf("setup (%s)", ran.Command)
	case serviceStep:
		subject = fmt.Sprintf("the %s (%s)", ran.Name, ran.Command)
	}
	switch {
	case ran.Result != spine.Passed:
		finding := l.diagnose(kind, ran, len(baseline.Gaps) > 0)
		finding = l.blameNetwork(finding, ran, baseline.Refused)
		finding.Status = Trouble
		finding.Message = subject + " " + howItFailed(kind, ran)
		finding.Output = strings.TrimSpace(ran.Output)
		return finding
	case len(ran.Changed) > 0:
		return l.rewrites(kind, ran, subject)
	case slices.Contains(baseline.Flaky, ran.Name):
		return Finding{Status: Warning, Code: "flaky", Message: subject + " failed, and passed when it ran again"}
	}
	return Finding{Status: Passed, Code: string(kind), Message: subject + ", in " + units.Millis(ran.Millis)}
}

func howItFailed(kind step, ran verify.Run) string {
	switch {
	case kind == serviceStep:
		return "did not get ready"
	case ran.ExitCode < 0:
		return "did not run to its end"
	}
	return fmt.Sprintf("exited %d", ran.ExitCode)
}

func (l Loop) rewrites(kind step, ran verify.Run, subject string) Finding {
	finding := Finding{
		Status:  Trouble,
		Code:    "rewrites_files",
		Message: subject + " changes tracked files, which every pull request would then carry: " + ran.ChangedFiles(),
		Output:  strings.TrimSpace(ran.Output),
		Fix:     "Commit what it changes, or use a form of it that changes nothing, such as npm ci for npm install.",
	}
	if kind == checkStep {
		finding.Fix = "Run it yourself and commit the result. " +
			"Keep under verify only a form of it that changes nothing, and have it run after the agent:"
		finding.Config = listLine("fix", l.Loop.Fix, ran.Command)
	}
	return finding
}

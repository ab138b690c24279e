package trial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/spine"
)

// Delivery is what was seen of the way from a commit to a pull request.
type Delivery struct {
	audit.Surroundings
	Health     audit.Health
	Local      bool  // work stays in the checkout
	OpensPulls bool  // the level of some loop has it propose changes
	PushErr    error // of a push that sent nothing
	PullsErr   error // of listing the pull requests
	Signing    Signing
}

// Findings judges it.
func (d Delivery) Findings() (findings []Finding) {
	findings = append(findings, d.push())
	findings = append(findings, d.signing()...)
	if d.GitHub != nil && d.GitHub.Err == nil {
		findings = slices.Concat(findings, d.rules(), d.pulls(), d.setup())
	}
	for _, problem := range slices.Concat(d.Health.Issues, d.Health.Notes) {
		status := Warning
		if slices.Contains(d.Health.Stops, problem) {
			status = Trouble
		} else if slices.Contains(d.Health.Unseen, problem) {
			status = Unseen
		}
		findings = append(findings, FromProblem(status, problem))
	}
	return findings
}

func (d Delivery) push() Finding {
	switch {
	case d.PushErr != nil && d.NoToken != "" && d.Health.CanRun:
		const message = "whether the workflow may push: this machine has no login to ask with"
		return Finding{Status: Unseen, Code: "push", Message: message}
	case d.PushErr != nil:
		return FromText(Trouble, "push", "the loop could not push from here: "+d.PushErr.Error())
	case d.Local:
		return Finding{Status: Passed, Code: "push", Message: "work can go to local branches; no remote was looked at"}
	case d.GitHub == nil && d.NoToken == "":
		const message = "this machine may push; origin is not on GitHub, " +
			"so no pull request opens, and its rules cannot be read"
		return Finding{Status: Passed, Code: "push", Message: message}
	}
	return Finding{Status: Passed, Code: "push", Message: "this machine's login may push"}
}

func (d Delivery) rules() []Finding {
	isRule := func(problem spine.Problem) bool { return problem.Code == "branch_rule" }
	if slices.ContainsFunc(slices.Concat(d.Health.Issues, d.Health.Notes), isRule) {
		return nil
	}
	const classic = "classic protection of branches that do not exist yet, which shows only when they are pushed"
	return []Finding{
		{Status: Passed, Code: "branch_rule", Message: "no ruleset refuses the work branches or the loop's state"},
		{Status: Unseen, Code: "classic_protection", Message: classic},
	}
}

func (d Delivery) pulls() (findings []Finding) {
	if !d.OpensPulls {
		return nil
	}
	if d.PullsErr != nil {
		return []Finding{FromText(Trouble, "pull_requests", d.PullsErr.Error())}
	}
	isTold := slices.ContainsFunc(slices.Concat(d.Health.Issues, d.Health.Notes), func(problem spine.Problem) bool {
		return strings.HasPrefix(problem.Code, "pull_requests_")
	})
	setting := Finding{Code: "actions_setting"}
	switch {
	case isTold:
	case d.GitHub.ForbidsPulls():
		setting.Status = Warning
		setting.Message = "Actions may not open pull requests, which will stop a workflow that uses the job's own token"
		setting.Fix = d.GitHub.HowToAllowPulls()
	case d.GitHub.Settings == nil:
		setting.Status = Unseen
		setting.Message = "whether Actions may open pull requests, which only an administrator's token can read"
	default:
		setting.Status = Passed
		setting.Message = "Actions may open pull requests"
	}
	if setting.Status != "" {
		findings = append(findings, setting)
	}
	const message = "whether this machine's token may open a pull request: it can read them, and GitHub tells no more"
	return append(findings, Finding{Status: Unseen, Code: "pull_requests", Message: message})
}

// FromProblem keeps the problem's place in its message.
func FromProblem(status Status, problem spine.Problem) Finding {
	finding := FromText(status, problem.Code, problem.Message)
	if problem.File != "" {
		finding.Message = fmt.Sprintf("%s:%d: %s", problem.File, max(problem.Line, 1), finding.Message)
	}
	return finding
}

// FromText takes a message that has its remedy after its last semicolon.
func FromText(status Status, code, text string) Finding {
	at := strings.LastIndex(text, "; ")
	if at < 0 {
		return Finding{Status: status, Code: code, Message: text}
	}
	return Finding{Status: status, Code: code, Message: text[:at], Fix: text[at+len("; "):]}
}

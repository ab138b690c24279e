//go:build image && linux

package testrig

import (
	"fmt"
	"strings"
	"testing"
)

const emptyQueue = `
-- .loop/state.md --
## Queue
`

// onIssue is an event on issue 1. what is its label or its comment.
func onIssue(name, action, sender, what string) event {
	kind := "User"
	if strings.HasSuffix(sender, "[bot]") {
		kind = "Bot"
	}
	return event{name: name, payload: fmt.Sprintf(`{"action": %q, "issue": {"number": 1}, "sender": {"login": %q, "type": %q}, %s}`, action, sender, kind, what)}
}

func labelled(sender, label string) event {
	return onIssue("issues", "labeled", sender, fmt.Sprintf(`"label": {"name": %q}`, label))
}

func commented(sender, body string) event {
	return onIssue("issue_comment", "created", sender, fmt.Sprintf(`"comment": {"id": 1, "body": %q}`, body))
}

// skips checks that no event starts the action, which always gives an outcome.
func (p *project) skips(events ...event) {
	p.Helper()
	for _, e := range events {
		p.equal("the outcome of "+e.payload, p.inDocker(e).outputs["outcome"], "")
	}
	p.equal("API calls of skipped jobs", p.do("calls"), "")
}

func TestLabelQueuesAnIssue(t *testing.T) {
	p := newProject(t, nodeProject+emptyQueue+nodeAgent, "--engine", "command")
	p.do("open-issue", "stranger", "Say goodbye", "It only says hello.")
	p.do("label", "1", "loop")
	p.skips(labelled("maintainer", "bug"), labelled("maintainer", "loophole"), labelled("other[bot]", "loop"))
	p.matches("a label of no loop", p.inDocker(labelled("maintainer", "loop:none")).outputs["reason"], `not a loop's`)

	j := p.inDocker(labelled("maintainer", "loop"))
	p.equal("the outcome", j.outputs["outcome"]+" "+j.outputs["item"], "proposed issue-1")
	p.matches("pull requests", p.do("pulls"), `^#2 draft loopbeat/default/issue-1 .*Say goodbye$`)
	p.matches("its body", p.do("pull", "2"), `(?m)^Closes #1$`)
	p.equal("the change", p.remote("diff", "--name-only", "main...loopbeat/default/issue-1"), "part.js")
}

func TestCommentsPauseAndResume(t *testing.T) {
	p := newProject(t, nodeProject+nodeAgent, "--engine", "command")
	p.do("open-issue", "maintainer", "Release week", "")
	p.do("comment", "1", "maintainer", "/loop pause for the release")
	p.skips(commented("maintainer", "Shall I say /loop pause?"), commented("other[bot]", "/loop pause"))

	p.equal("the outcome", p.inDocker(commented("maintainer", "/loop pause for the release")).outputs["outcome"], "paused")
	p.matches("the ledger", p.remote("show", "loopbeat-state:.loop/ledger.yaml"), `for the release`)
	p.matches("the reply", p.do("comments", "1"), `^maintainer .*\n.*Paused the loop.*$`)
	p.equal("pull requests while paused", p.do("pulls"), "")

	p.do("comment", "1", "maintainer", "/loop resume")
	p.equal("the next outcome", p.inDocker(commented("maintainer", "/loop resume")).outputs["outcome"], "proposed")
	p.matches("pull requests", p.do("pulls"), `^#\d+ draft `+branch+` `)
}

// change pushes a branch from main that holds the files of a txtar archive, and gives its commit.
func (p *project) change(name, files string) string {
	p.git("switch", "-q", "-C", name, "main")
	p.write("checkout", files)
	p.git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-qam", "Change the budget")
	p.git("push", "-q", p.github.GitDir(), name)
	return p.git("rev-parse", "HEAD")
}

func TestCheckTellsAndFails(t *testing.T) {
	const (
		budget   = "-- .loop/budget.md --\ndaily: {max_cost_usd: %s}\n"
		workflow = "loopbeat-check.yml"
	)
	p := newProject(t, nodeProject+fmt.Sprintf(budget, "5"))
	head := p.change("raise", fmt.Sprintf(budget, "50"))
	p.do("open-pull", "maintainer", "raise", "Raise the cap", "")
	j := p.inDocker(event{name: "pull_request", workflow: workflow, payload: fmt.Sprintf(
		`{"action": "opened", "number": 1, "pull_request": {"number": 1, "state": "open", "base": {"ref": "main"}, "head": {"ref": "raise", "sha": %q}}}`, head)})
	p.matches("statuses", p.do("statuses"), `^`+head[:7]+` loopbeat/spine success .*1 loosening it$`)
	p.matches("the comment", p.do("comments", "1"), `^\S+ .*daily cap raised from .*5 to .*50.*$`)
	p.matches("the summary", j.summary, `daily cap raised`)

	base := p.git("rev-parse", "main")
	head = p.change("gh-readonly-queue/main/pr-2", fmt.Sprintf(budget, "plenty"))
	p.inDocker(event{name: "merge_group", workflow: workflow, fails: true, payload: fmt.Sprintf(
		`{"action": "checks_requested", "merge_group": {"base_ref": "refs/heads/main", "base_sha": %q, "head_sha": %q}}`, base, head)})
	p.matches("statuses", p.do("statuses"), `\n`+head[:7]+` loopbeat/spine failure 1 fault`)
	p.equal("main", p.remote("rev-parse", "main"), base)
}

func ran(conclusion, branch string) event {
	return event{name: "workflow_run", payload: fmt.Sprintf(`{"action": "completed", "repository": {"default_branch": "main"},
		"workflow_run": {"id": 7, "run_attempt": 1, "name": "CI", "event": "push", "conclusion": %q, "head_branch": %q}}`, conclusion, branch)}
}

func TestFailedRunWakesTheSweeper(t *testing.T) {
	p := newProject(t, nodeProject+emptyQueue+nodeAgent, "--engine", "command", "--pattern", "ci-sweeper")
	p.skips(ran("success", "main"), ran("cancelled", "main"), ran("failure", "feature"))
	p.equal("the outcome of the schedule", p.inDocker(event{}).outputs["outcome"], "idle")

	p.equal("the outcome", p.inDocker(ran("failure", "main")).outputs["outcome"], "proposed")
	p.matches("pull requests", p.do("pulls"), `^#\d+ draft loopbeat/ci-sweeper/`)
}

package ghclient

import (
	"fmt"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

func TestRulesOfABranchThatDoesNotExist(t *testing.T) {
	r := newRig(t)
	r.do("protect", "*", "signatures")
	branch, err := r.Branch(r.ctx, "loopbeat/default/T1")
	r.ok(err)
	r.is(fmt.Sprint(branch), "{ false [copilot_code_review required_signatures]}")

	r.do("fail", "403", "GET", "rules")
	if _, err := r.Branch(r.ctx, "main"); err == nil {
		t.Error("rules that could not be read were taken for none")
	}
}

func TestWorkflowSettingsAreForAdministrators(t *testing.T) {
	r := newRig(t)
	settings, err := r.WorkflowSettings(r.ctx)
	r.ok(err)
	r.is(fmt.Sprint(settings), "<nil>")
	for state, want := range map[string]string{"on": "&{false true}", "off": "&{false false}"} {
		r.do("setting", "actions-pull-requests", state)
		settings, err = r.as(fakegithub.MaintainerToken).WorkflowSettings(r.ctx)
		r.ok(err)
		r.is(fmt.Sprint(settings), want)
	}
}

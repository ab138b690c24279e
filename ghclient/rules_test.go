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

func TestSignaturesAreSeenInRulesetsAndInClassicProtection(t *testing.T) {
	r := newRig(t)
	r.branch("topic")
	for _, c := range []struct {
		protect []string
		want    bool
	}{
		{[]string{"protect", "main"}, false},
		{[]string{"protect", "main", "ruleset"}, false},
		{[]string{"protect", "main", "signatures"}, true},
		{[]string{"protect", "main", "classic-signatures"}, true},
	} {
		r.do(c.protect...)
		for _, token := range []string{fakegithub.ActionsToken, fakegithub.MaintainerToken} {
			required, err := r.as(token).RequiresSignatures(r.ctx, "main")
			r.ok(err)
			if required != c.want {
				t.Errorf("after %v, %s sees %v", c.protect, token, required)
			}
		}
	}

	// Where one of the two is hidden, the other still counts.
	r.do("fail", "403", "GET", "rules")
	required, err := r.RequiresSignatures(r.ctx, "main")
	r.is(fmt.Sprint(required, err), "true <nil>")
	r.do("fail", "403", "POST", "graphql")
	required, err = r.RequiresSignatures(r.ctx, "main")
	r.is(fmt.Sprint(required, err), "false <nil>")
}

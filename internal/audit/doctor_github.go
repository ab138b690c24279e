package audit

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/store"
)

func (e *examination) workflowSettings() *ghclient.WorkflowSettings {
	if e.GitHub == nil {
		return nil
	}
	return e.GitHub.Settings
}

func (e *examination) examineGitHub() {
	switch {
	case e.NoToken != "":
		e.report(unseen, "", "no_token", "branch rules and the Actions settings were not looked up: %s", e.NoToken)
	case e.GitHub == nil:
	case e.GitHub.Err != nil:
		e.report(unseen, "", "github_unreachable",
			"branch rules and the Actions settings could not be looked up: %v", e.GitHub.Err)
	default:
		e.examineSetup()
		e.examineStateBranch()
		e.examineSigning()
		if slices.ContainsFunc(e.Loops, Loop.writes) {
			e.examineWorkBranch(e.GitHub.Work)
			e.examinePullSetting()
		}
	}
}

// examineStateBranch judges the branch that state is on, or that the next beat would move it to.
func (e *examination) examineStateBranch() {
	base := e.unmet(e.GitHub.Base)
	state := e.GitHub.State
	if state.Name == base.Name {
		e.examinePush(base, "state", "set spine.branch to auto, so that state moves to a branch of its own")
		return
	}
	e.examinePush(state, "state", store.ExemptBranches)
	copies := e.Config.Spine.Branch == "auto" && !e.Config.Spine.Review
	isProtected := len(base.refusals()) > 0 || base.hasClassicProtection()
	if copies && isProtected && state.Commit == "" {
		e.report(advice, "", "base_protected",
			"%s is protected, so the current state file and run log may be only on %s; "+
				"see that no classic protection pattern covers the loop's branches, as that cannot be looked up",
			base.Name, state.Name)
	}
}

func (e *examination) examineWorkBranch(work Branch) {
	e.examinePush(work, "work", store.ExemptBranches)
	if rules := work.having("non_fast_forward", "deletion"); rules != nil {
		e.report(advice, "", "branch_rule",
			"a ruleset (%s) covers %s, so a beat cannot replace or remove an item's earlier work; %s",
			strings.Join(rules, ", "), work.Name, store.ExemptBranches)
	}
}

func (e *examination) examinePush(branch Branch, what, fix string) {
	branch = e.unmet(branch)
	level := fatal
	if len(e.beats) > 0 && !slices.ContainsFunc(e.beats, usesJobsToken) { // another token may be allowed to bypass
		level = advice
	}
	harmless := []string{"creation", "deletion", "non_fast_forward", "required_linear_history", "copilot_code_review"}
	unjudged := slices.DeleteFunc(slices.Clone(branch.Rules), func(rule string) bool {
		return slices.Contains(harmless, rule)
	})
	switch refusals := branch.refusals(); {
	case refusals != nil:
		e.report(level, "", "branch_rule",
			"a ruleset (%s) refuses the push of %s to %s; %s", strings.Join(refusals, ", "), what, branch.Name, fix)
	case len(unjudged) > 0:
		e.report(advice, "", "branch_rule",
			"a ruleset (%s) may refuse the push of %s to %s; if it does, %s",
			strings.Join(unjudged, ", "), what, branch.Name, fix)
	case branch.hasClassicProtection():
		e.report(advice, "", "branch_rule",
			"branch protection may refuse the push of %s to %s; if it does, %s", what, branch.Name, fix)
	}
}

// hasClassicProtection reports whether something other than a ruleset protects the branch.
func (b Branch) hasClassicProtection() bool { return b.Protected && len(b.Rules) == 0 }

// refusals gives the rules that turn down any plain, unsigned push of a new commit.
func (b Branch) refusals() []string {
	rules := b.having("update", "pull_request", "required_status_checks", signatureRule,
		"required_deployments", "merge_queue", "workflows", "code_scanning")
	if b.Commit == "" {
		return append(b.having("creation"), rules...)
	}
	return rules
}

func (b Branch) having(types ...string) (rules []string) {
	for _, rule := range b.Rules {
		if slices.Contains(types, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func usesJobsToken(use actionUse) bool { return !use.hasOwnToken() }

const pullSetting = `"Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General`

// examinePullSetting matters only to a job's own token.
func (e *examination) examinePullSetting() {
	at := slices.IndexFunc(e.beats, usesJobsToken)
	switch {
	case at < 0:
	case e.GitHub.ForbidsPulls():
		e.report(fatal, e.beats[at].source(), "pull_requests_forbidden",
			"Actions may not open pull requests in this repository; %s", e.GitHub.HowToAllowPulls())
	case e.GitHub.Settings == nil:
		e.report(unseen, e.beats[at].source(), "pull_requests_unknown",
			"only an administrator's token can read whether Actions may open pull requests, which is off by default; "+
				"look at %s", pullSetting)
	}
}

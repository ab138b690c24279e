package config

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestABranchPatternGivesEachItemAValidBranch(t *testing.T) {
	for pattern, want := range map[string]string{
		"feature/x":        "add {item}",
		"feature/{id}":     "only {loop} and {item}",
		"my work/{item}":   `does not allow " "`,
		"a..b/{item}":      `does not allow ".."`,
		"a/{item}.lock":    `does not allow ".lock"`,
		"a/{item}/":        `does not allow "/"`,
		"-a/{item}":        `does not allow "-"`,
		"refs/tags/{item}": `does not allow "refs/"`,
		"{item}":           "clash with the branch main",
		"main/{item}":      "clash with the branch main",
		"loopbeat-{item}":  "clash with the branch loopbeat-state",
		"feature/{item}":   "the loops default and docs would share branches",
	} {
		_, problems := load("loops: {docs: {level: L2}}\npull_requests: {branch: \"" + pattern + "\"}\n")
		if len(problems) != 1 || problems[0].Line != 2 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%s: got %v, want %q", pattern, problems, want)
		}
	}
}

func TestABranchPatternNamesAndMatches(t *testing.T) {
	config, problems := load(`pull_requests: {branch: "bot+{loop}/{item}-x"}`)
	pattern := config.Loop(DefaultLoop).PullRequests.Branch
	name := pattern.Name(spine.Key{Loop: "docs", ID: "T1"})
	if len(problems) > 0 || name != "bot+docs/T1-x" || !pattern.Matches("docs", name) || pattern.Matches("ci", name) {
		t.Errorf("got %s, %v", name, problems)
	}
}

func TestGitFlowPointsToTheKeysThatWork(t *testing.T) {
	_, problems := load("git_flow:\n  branch_prefix: feature/\n")
	if len(problems) != 1 || problems.Err() != nil || !strings.Contains(problems[0].Message, "under pull_requests") {
		t.Errorf("got %v", problems)
	}
}

package audit

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/spine"
)

const soundWorkflow = `on: {schedule: [{cron: "17 * * * *"}]}
jobs:
  beat:
    runs-on: ubuntu-latest
    permissions: write-all
    steps:
      - uses: me/loopbeat@v1
        with: {vars: "${{ toJSON(vars) }}"}
        env: {ANTHROPIC_API_KEY: "${{ secrets.KEY }}"}
`

func examine(workflow, check string, github *GitHub) Health {
	files := fstest.MapFS{".loop/state.md": {Data: []byte("## Queue\n")}, ".github/workflows/a.yml": {Data: []byte(workflow)}}
	read := readVersion(files, spine.Paths{}, time.Now())
	loop := Loop{Loop: read.loops["default"], CanProve: true, Checks: []spine.Command{{Name: "test", Run: check}}}
	return Doctor(Subject{Snapshot: read.Snapshot, Loops: []Loop{loop}}, Surroundings{GitHub: github})
}

// codes lists the issues, a bar, and the notes.
func codes(health Health) string {
	var all []string
	for _, problem := range slices.Concat(health.Issues, spine.Problems{{Code: "|"}}, health.Notes) {
		all = append(all, problem.Code)
	}
	return strings.Join(all, " ")
}

func TestWorkflows(t *testing.T) {
	const key, steps = `env: {ANTHROPIC_API_KEY: "${{ secrets.KEY }}"}`, "    steps:\n"
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for name := 'b'; name < 'k'; name++ {
		bomb += strings.NewReplacer("N", string(name), "P", string(name-1)).Replace("N: &N [*P,*P,*P,*P,*P,*P,*P,*P,*P]\n")
	}
	for name, c := range map[string]struct {
		edits       []string
		check, want string
		delivers    bool
	}{
		"sound":                {nil, "", "|", true},
		"key of the job":       {[]string{key, "", steps, "    " + key + "\n" + steps}, "", "|", true},
		"a login":              {[]string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}, "", "|", true},
		"no key":               {[]string{key, ""}, "", "workflow_key |", false},
		"key of a step before": {[]string{key, "", steps, steps + "      - uses: vault/export@v1\n"}, "", "| workflow_key", true},
		"another engine":       {[]string{"{vars", "{engine: codex, vars"}, "", "workflow_key |", false},
		"unknown loop":         {[]string{"{vars", "{loop: nightly, vars"}, "", "workflow_input |", false},
		"read only":            {[]string{"write-all", "read-all"}, "", strings.Repeat("missing_permission ", 4) + "|", false},
		"no statuses":          {[]string{"write-all", "{contents: write, pull-requests: write, issues: write}"}, "", "missing_permission | missing_permission", true},
		"no permissions":       {[]string{"    permissions: write-all\n", ""}, "", "| default_permissions", false},
		"an App's token":       {[]string{"write-all", "{}", "{vars", `{github-token: "${{ secrets.APP }}", other`}, "", "| own_token vars_not_wired", false},
		"a short step":         {[]string{key, key + "\n        timeout-minutes: 30"}, "", "timeout_too_short |", true},
		"a timeout to come":    {[]string{steps, "    timeout-minutes: ${{ vars.T }}\n" + steps}, "", "|", true},
		"Go in Docker":         {nil, "go test ./...", "tool_not_in_image |", false},
		"Go on the host":       {[]string{"@v1", "/action/host@v1"}, "go test ./...", "|", true},
		"a claim step":         {[]string{"{vars", "{step: claim, vars", key, "timeout-minutes: 15"}, "go test ./...", "|", true},
		"a work step":          {[]string{"{vars", "{step: work, vars", "write-all", "{contents: read, issues: read}"}, "", "|", true},
		"work without a key":   {[]string{"{vars", "{step: work, vars", key, ""}, "", "workflow_key |", false},
		"all beats":            {[]string{"{vars", "{beats: all, timeout-minutes: 360, vars"}, "", "|", true},
		"no limit told":        {[]string{"{vars", "{beats: all, vars"}, "", "| timeout_not_told", true},
		"a short limit told":   {[]string{"{vars", "{timeout-minutes: 44, vars"}, "", "timeout_too_short |", true},
		"a limit that fits":    {[]string{"{vars", "{timeout-minutes: 45, vars"}, "", "|", true},
		"a wrong limit told":   {[]string{"{vars", "{timeout-minutes: 120, vars", steps, "    timeout-minutes: 45\n" + steps}, "", "timeout_too_short |", true},
		"a rehearsal":          {[]string{"{vars", "{dry-run: true, vars"}, "", "| dry_run missing_key", false},
		"on push":              {[]string{`{schedule: [{cron: "17 * * * *"}]}`, "push"}, "", "workflow_trigger | no_workflow missing_key", false},
		"only a check":         {[]string{`{schedule: [{cron: "17 * * * *"}]}`, "[pull_request]", "write-all", "{}"}, "", "| no_workflow missing_key", false},
		"a check's job":        {[]string{"write-all", "{}\n    if: github.event_name == 'pull_request'"}, "", "| no_workflow missing_key", false},
		"broken":               {[]string{steps, "    steps: 3\n    other:\n"}, "", "invalid_yaml | missing_key", false},
		"aliases without end":  {[]string{"jobs:", bomb + "jobs:"}, "", "invalid_yaml | missing_key", false},
		"not ours":             {[]string{"loopbeat", "other", "jobs:", "jobs: ["}, "", "| no_workflow missing_key", false},
	} {
		health := examine(strings.NewReplacer(c.edits...).Replace(soundWorkflow), cmp.Or(c.check, "npm test"), nil)
		if codes(health) != c.want || health.CanDeliver() != c.delivers {
			t.Errorf("%s: got %q, delivers %t; want %q, %t\n%v", name, codes(health), health.CanDeliver(), c.want, c.delivers, health)
		}
	}
}

func TestBranchRules(t *testing.T) {
	ruled := func(commit string, rules ...string) ghclient.Branch {
		return ghclient.Branch{Commit: commit, Protected: commit != "", Rules: rules}
	}
	for name, c := range map[string]struct {
		base, state, work ghclient.Branch
		want              string
	}{
		"an open base":           {base: ruled("c", "deletion", "creation"), state: ruled("", "creation"), want: "branch_rule |"},
		"classic protection":     {base: ruled("c"), want: "| base_protected"},
		"state cannot be made":   {base: ruled("c", "update"), state: ruled("", "creation"), want: "branch_rule | base_protected"},
		"state has been made":    {base: ruled("c", "update"), state: ruled("c", "creation"), want: "|"},
		"work cannot be amended": {work: ruled("", "non_fast_forward"), want: "| branch_rule"},
		"a rule of tomorrow":     {work: ruled("", "unheard_of"), want: "| branch_rule"},
	} {
		github := &GitHub{Base: Branch{"main", c.base}, State: Branch{"state", c.state}, Work: Branch{"work", c.work}}
		github.Settings = &ghclient.WorkflowSettings{OpensPulls: true}
		if got := codes(examine(soundWorkflow, "npm test", github)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

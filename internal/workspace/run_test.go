//go:build unix

package workspace

import (
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

func TestChangesToTrackedFilesAreSeenAfterEachCommand(t *testing.T) {
	r := newRig(t, "echo old >a; echo old >b; mkdir .loop; touch .loop/state.md")
	f := r.beat()
	defer f.Close()
	outcome := must(f.RunFresh(t.Context(), r.base, commands(
		"touch a untracked; echo x >.loop/state.md", "echo new >a", "git checkout -q a", "rm b; chmod +x README", "true")))
	for i, want := range []string{"", "a", "a", "README, b", ""} {
		if got := outcome.Checks[i].ChangedFiles(); got != want {
			t.Errorf("%q changed %q", outcome.Checks[i].Command, got)
		}
	}
	if got := must(r.repo.Paths(t.Context(), r.base, outcome.Rewritten)); !slices.Equal(got, []string{"README", "b"}) {
		t.Errorf("the commit changes %v", got)
	}
}

func TestABaselineFindsChangesThatCannotBeTakenIn(t *testing.T) {
	for setup, want := range map[string]string{
		"echo tidy >a":                    "",
		"echo more >>a":                   "changes a on every run",
		"echo x >.github/workflows/c.yml": "which no commit may",
		`echo "token=$TOKEN" >a`:          "which no commit may",
	} {
		t.Run(setup, func(t *testing.T) {
			r := newRig(t, "mkdir -p .github/workflows; touch a .github/workflows/c.yml")
			r.Setup = commands(setup)
			r.Loop.Secrets = []string{"TOKEN"}
			r.environ = append(r.environ, "TOKEN=made-up-value-123")
			f := r.beat()
			defer f.Close()
			got := must(f.Baseline(t.Context())).Unprovable
			if !strings.Contains(got, want) || (got == "") != (want == "") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestACheckThatNeedsItsOwnFirstRunIsNoFlake(t *testing.T) {
	r := newRig(t, "")
	f := r.warmBeat()
	check := commands("test -e snapshot -o -e ~/.cache/c || { touch snapshot; mkdir -p ~/.cache/c; false; }")
	if outcome := must(f.Verify(t.Context(), r.base, check)); len(outcome.Red()) != 1 || len(outcome.Flaky) > 0 {
		t.Errorf("got %+v", outcome)
	}
}

func TestTwoRunsAreMerged(t *testing.T) {
	outcome := func(results ...spine.CheckResult) (o Outcome) {
		for i, result := range results {
			o.Checks = append(o.Checks, verify.Run{Check: spine.Check{Name: string(rune('a' + i)), Result: result}})
		}
		return o
	}
	second := outcome(spine.Red, spine.Passed, spine.Red)
	second.Checks[0].Changed = []string{"file"}
	second.Rewritten = "commit"
	got := merge(outcome(spine.Passed, spine.Red, spine.Red, spine.Passed), second)
	if red := got.Red(); len(red) != 1 || red[0].Name != "c" || !slices.Equal(got.Flaky, []string{"a", "b"}) {
		t.Errorf("red are %+v, and flaky %v", red, got.Flaky)
	}
	if len(got.Rewriters()) != 1 || got.Rewritten != "commit" {
		t.Errorf("the second run's change is lost: %+v", got)
	}
}

func TestServicesStartAfterSetupAndEndBeforeTheNextWorkspace(t *testing.T) {
	r := newRig(t, "")
	r.Setup = commands("echo configured >$TMPDIR/settings")
	r.Loop.Services = config.Services{
		{Name: "db", Run: "(sleep 0.2; mkdir -p data ~/.db/rows; cp $TMPDIR/settings data; exec sleep 60) & echo $! >$TMPDIR/pid", Ready: "test -e data/settings", WaitSeconds: 60},
		{Name: "web", Run: "cp data/settings $TMPDIR/web; exec sleep 60", Ready: "test -e $TMPDIR/web", WaitSeconds: 60},
	}
	const runs = "test -d /proc/$(cat $TMPDIR/pid) || kill -0 $(cat $TMPDIR/pid)"
	r.Verify = commands(runs, "touch ~/.db/rows/of-the-base")
	f := r.warmBeat()
	w := r.openForAgent(f)
	if got := r.asAgent(w, runs+" && cat $TMPDIR/web; ls ~/.db/rows; touch work.txt"); got != "configured" {
		t.Errorf("the agent found %q", got)
	}
	if !r.passes(f, r.base, runs) || w.Resume() != nil || strings.Contains(r.asAgent(w, runs+" && echo runs"), "runs") {
		t.Error("the services did not take turns")
	}
	if got := must(r.repo.Paths(t.Context(), r.base, must(w.Tree.Commit(t.Context(), "Work")))); !slices.Equal(got, []string{"work.txt"}) {
		t.Errorf("the work is %v", got)
	}
}

func TestAServiceThatFailsIsNamedWithItsOutput(t *testing.T) {
	for run, want := range map[string][]string{
		"echo port taken; exit 3":      {"port taken", "ended before it was ready"},
		"echo starting; exec sleep 60": {"starting", "not ready after 2s, which is its wait_seconds"},
	} {
		t.Run(run, func(t *testing.T) {
			r := newRig(t, "")
			r.Loop.Services = config.Services{{Name: "db", Run: run, Ready: "false", WaitSeconds: 2}}
			r.Verify = commands("true")
			f := r.beat()
			defer f.Close()
			baseline := must(f.Baseline(t.Context()))
			failed := baseline.Failed()
			if failed == nil || failed.Name != "service db" || len(baseline.Checks) > 0 {
				t.Fatalf("got %+v", baseline)
			}
			if !strings.Contains(failed.Output, want[0]) || !strings.Contains(failed.Output, want[1]) {
				t.Errorf("it said %q", failed.Output)
			}
		})
	}
}

func TestSecretsReachNeitherTheAgentNorTheCaches(t *testing.T) {
	const value = "https://made-up-value-123.example.invalid"
	r := newRig(t, "")
	r.Loop.Env = []string{"PLAIN"}
	r.Loop.Secrets = []string{"PIP_INDEX_URL"} // which a sandbox would inherit
	r.Loop.Fix = []string{`echo "fix has $PLAIN$PIP_INDEX_URL." >fixed`}
	r.environ = append(r.environ, "PLAIN=plain", "PIP_INDEX_URL="+value)
	r.Setup = commands(`mkdir -p ~/.cache/a ~/.cache/b; echo "url=$PIP_INDEX_URL" | tee ~/.piprc .env ~/.cache/a/login`)
	r.Loop.Services = config.Services{{Name: "db", Run: "echo $$ >$TMPDIR/pid; exec sleep 60", Ready: "test -s $TMPDIR/pid", WaitSeconds: 60}}
	r.Verify = commands("grep -c made-up ~/.piprc")
	f := r.warmBeat()
	w := r.openForAgent(f)
	if err := w.Fix(t.Context()); err != nil {
		t.Fatal(err)
	}
	got := r.asAgent(w, `cat fixed ~/.piprc; echo $PLAIN; env | grep made-up; grep -rl made-up . ~ $TMPDIR`)
	if got != "fix has plain.\nurl=***\nplain" {
		t.Errorf("the agent found %q", got)
	}
	if got := r.asAgent(w, "grep -c made-up /proc/$(cat $TMPDIR/pid)/environ"); got == "1" && len(proc.Weaknesses(true)) == 0 {
		t.Error("the agent can read the service's environment")
	}
	if len(f.warm) != 1 || f.warm[0].Path != "home/.cache/b" || !r.wasTold("home/.cache/a holds one of the loop's secrets") {
		t.Errorf("kept %v", f.warm)
	}
}

func TestVariablesAreCheckedByValue(t *testing.T) {
	environ := []string{
		"GITHUB_TOKEN=dummy-github-token", "ANTHROPIC_API_KEY=dummy-model-key", "PASSWORD=dummy-password", "BLANK= ", "PIN=1234",
		"REGISTRY=https://x:dummy-github-token@example.invalid", "LLM=dummy-model-key", "URL=db://u:dummy-password@localhost",
		"LOOPBEAT_CACHE_MB=lots", "COPILOT_GITHUB_TOKEN=dummy-copilot-token", "COPY=dummy-copilot-token",
		"OPENAI_CUSTOM_HEADERS=X-Team: tools\nX-Gateway-Key: dummy-gateway-key", "GATEWAY=dummy-gateway-key",
	}
	loop := config.Loop{
		Level:   config.DraftPulls,
		Env:     []string{"PIN", "UNSET", "LLM", "URL", "GATEWAY", "COPY"},
		Secrets: []string{"PASSWORD", "BLANK", "PIN", "REGISTRY"},
	}
	want := []string{
		"env: lists UNSET, which is not set", "env: lists LLM, which holds the model's key",
		"env: lists URL, which would give the agent the secret in PASSWORD",
		"env: lists GATEWAY, which holds the model's key from OPENAI_CUSTOM_HEADERS",
		"env: lists COPY, which holds the loop's own GitHub token", "secrets: lists BLANK, which is not set",
		"secrets: lists PIN, which has under 8", "secrets: lists REGISTRY, which holds the loop's own GitHub token",
		`LOOPBEAT_CACHE_MB cannot be "lots"`,
	}
	got := CheckVariables(environ, loop)
	if !slices.EqualFunc(got, want, func(e VariableError, start string) bool {
		return strings.HasPrefix(e.Message, start) && !strings.Contains(e.Message, "dummy")
	}) {
		t.Errorf("got %q", got)
	}
}

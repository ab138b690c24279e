package trial

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

func failing(command, output string) (baseline workspace.Baseline) {
	check := spine.Check{Name: "test", Command: command, Result: spine.Red, ExitCode: 1}
	baseline.Checks = []verify.Run{{Check: check, Output: output}}
	return baseline
}

func TestEachKindOfTroubleGetsALineThatTheConfigTakes(t *testing.T) {
	var loop Loop
	loop.Setup = []spine.Command{{Run: `echo "a: b"`}}
	loop.Loop.Env = []string{"MODE"}
	const setup = `setup: ["echo \"a: b\"", "COMMAND THAT `
	for _, c := range []struct{ command, output, want string }{
		{"pnpm test", "sh: 1: pnpm: not found", setup + `INSTALLS pnpm"]`},
		{"npm test", "sh: line 1: vitest: command not found", setup + `INSTALLS vitest"]`},
		{"make", "make: cargo: No such file or directory", setup + `INSTALLS cargo"]`},
		{"./t", "/usr/bin/env: 'ruby': No such file or directory", setup + `INSTALLS ruby"]`},
		{"./t", "sh: 1: ./t: not found", setup + `MAKES ./t"]`},
		{"pytest", "ModuleNotFoundError: No module named 'yaml'", setup + `INSTALLS yaml"]`},
		{"./t", "./t: 2: DATABASE_URL: parameter not set", "env: [MODE, DATABASE_URL]"},
		{"pytest", "KeyError: 'REGION'", "env: [MODE, REGION]"},
		{"prisma", "error: Environment variable not found: DATABASE_URL.", "env: [MODE, DATABASE_URL]"},
		{"go test", "panic: API_TOKEN must be set", "secrets: [API_TOKEN]"},
		{`test -n "$MODE" -a -n "${DB}"`, "", "env: [MODE, DB]"},
		{"npm ci", "npm error code E401", "secrets: [VARIABLE]"},
		{"npm test", "Error: connect ECONNREFUSED 127.0.0.1:6379", `services: {redis: {run: "COMMAND THAT STARTS IT", ready: "redis-cli ping"}}`},
		{"psql", `connection to server at "localhost" (::1), port 5432 failed: Connection refused`, "services: {postgres: "},
		{"curl x", "curl: (7) Failed to connect to 127.0.0.1 port 81 after 0 ms", "services: {server: "},
		{"git describe", "fatal: No names found, cannot describe anything.", "history: full"},
		{"git log HEAD~5", "fatal: ambiguous argument 'HEAD~5': unknown revision or path", "history: full"},
		{"N=1; test $N = 2", "MODE is required; user: not found", `verify: {test: "COMMAND THAT PASSES"}`},
	} {
		found := loop.Baseline(failing(c.command, c.output))[0]
		if found.Status != Trouble || found.Output != c.output || !strings.HasPrefix(found.Config, c.want) {
			t.Errorf("%q: got %+v, want the line %s", c.output, found, c.want)
		}
		if _, problems := config.Load(fstest.MapFS{config.Path: {Data: []byte(found.Config)}}); len(problems) > 0 {
			t.Errorf("%s: %v", found.Config, problems)
		}
	}
}

func TestAVariableThatNoConfigMayNameIsNotSuggested(t *testing.T) {
	for _, name := range []string{"GITHUB_TOKEN", "OPENAI_API_KEY"} {
		found := Loop{}.Baseline(failing("pytest", "KeyError: '"+name+"'"))[0]
		if found.Config != "secrets: [VARIABLE]" || !strings.Contains(found.Fix, name+"=$VARIABLE") {
			t.Errorf("for %s, the finding is %+v", name, found)
		}
	}
}

func summary(findings []Finding) string {
	var words []string
	for _, finding := range findings {
		words = append(words, string(finding.Status)+":"+finding.Code)
	}
	return strings.Join(words, " ")
}

func TestAGapIsTroubleOnlyWhereSomethingFails(t *testing.T) {
	baseline := failing("make", "no rule")
	baseline.Gaps = []string{"The submodule lib is empty."}
	if got := summary(Loop{}.Baseline(baseline)); got != "trouble:incomplete_checkout trouble:incomplete_checkout" {
		t.Error(got)
	}
	baseline.Checks[0].Result = spine.Passed
	if got := summary(Loop{}.Baseline(baseline)); got != "warning:incomplete_checkout passed:check" {
		t.Error(got)
	}
}

func TestWhatCouldNotBeSeenIsNeverAPass(t *testing.T) {
	on := func(settings *ghclient.WorkflowSettings) audit.Surroundings {
		return audit.Surroundings{GitHub: &audit.GitHub{Settings: settings}}
	}
	refused := errors.New("refused")
	const rules = "passed:push passed:branch_rule not_looked_at:classic_protection "
	for want, delivery := range map[string]Delivery{
		rules + "not_looked_at:actions_setting not_looked_at:pull_requests": {Surroundings: on(nil)},
		rules + "warning:actions_setting not_looked_at:pull_requests":       {Surroundings: on(&ghclient.WorkflowSettings{})},
		rules + "trouble:pull_requests":                                     {Surroundings: on(nil), PullsErr: refused},

		"passed:push":  {Surroundings: audit.Surroundings{GitHub: &audit.GitHub{Err: refused}}},
		"trouble:push": {Surroundings: audit.Surroundings{NoToken: "none"}, PushErr: refused},
		"not_looked_at:push": {
			Surroundings: audit.Surroundings{NoToken: "none"}, PushErr: refused, Health: audit.Health{CanRun: true},
		},
	} {
		delivery.OpensPulls = true
		if got := summary(delivery.Findings()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAReportHoldsNoSecret(t *testing.T) {
	const value = "made-up-value-123"
	finding := Finding{Status: Trouble, Message: value, Output: value, Fix: value, Config: value}
	report := Report{}.With([]Finding{finding}, secret.NewSet(value))
	got := report.Findings[0]
	if report.OK || strings.Contains(got.Message+got.Output+got.Fix+got.Config, value) {
		t.Errorf("%+v", report)
	}
}

func TestAProgramThatIsInstalledIsNotCalledMissing(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	loop := Loop{Environ: []string{"PATH=" + filepath.Dir(program)}}
	name := filepath.Base(program)
	found := loop.Baseline(failing(name, "sh: 1: "+name+": not found"))[0]
	if found.Code != "unreachable_program" || !strings.Contains(found.Fix, program) || found.Config != "" {
		t.Errorf("got %+v", found)
	}
}

func TestOnlyCommandsThatTheConfigHasAreSaidToBeUntried(t *testing.T) {
	var loop Loop
	loop.Loop.Fix = []string{"cargo fmt"}
	findings := loop.Baseline(workspace.Baseline{})
	const want = "the config's fix commands, which run only on an agent's work"
	if got := findings[len(findings)-1].Message; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHostIsNamedOnce(t *testing.T) {
	var loop Loop
	loop.Loop.Network = config.WatchedNetwork
	var baseline workspace.Baseline
	baseline.Hosts.Contacted = []egress.Host{{Name: "npm.test"}}
	baseline.Hosts.Registries = []egress.Host{{Name: "npm.test"}, {Name: "go.test"}}
	const want = "it would allow npm.test (contacted just now); go.test (named as a registry)"
	if got := loop.Baseline(baseline)[0].Message; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAVariableThatStayedOutsideComesBeforeTheRefusalThatFollows(t *testing.T) {
	refused := failing(`psql "$DATABASE_URL"`, `connection to server on socket "/run/.s.PGSQL.5432" failed`)
	loop := Loop{Environ: []string{"DATABASE_URL=postgres://127.0.0.1/app"}}
	if found := loop.Baseline(refused)[0]; found.Config != "env: [DATABASE_URL]" {
		t.Errorf("got %+v", found)
	}
	loop.Loop.Env = []string{"DATABASE_URL"}
	if found := loop.Baseline(refused)[0]; found.Code != "refused_connection" {
		t.Errorf("once it is passed, got %+v", found)
	}
}

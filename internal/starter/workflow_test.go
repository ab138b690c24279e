package starter

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/project"
)

type workflowStep struct {
	Uses, Run string
	Env, With map[string]string
}

// initIn runs Init on the files of a txtar archive.
func initIn(t *testing.T, files string) Initialised {
	t.Helper()
	return initWith(t, files, InitOptions{})
}

func initWith(t *testing.T, files string, options InitOptions) Initialised {
	t.Helper()
	dir := t.TempDir()
	project, err := txtar.FS(txtar.Parse([]byte(files)))
	if err == nil {
		err = os.CopyFS(dir, project)
	}
	if err != nil {
		t.Fatal(err)
	}
	options.Dir = dir
	options.Environ = []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	options.ActionRef = cmp.Or(options.ActionRef, "acme/loopbeat@v1")
	done, err := Init(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return done
}

// initSteps gives the steps of the workflow that Init writes.
func initSteps(t *testing.T, files string) []workflowStep {
	t.Helper()
	dir := initIn(t, files).Root
	var parsed struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	text, _ := os.ReadFile(filepath.Join(dir, workflowPath))
	err := yaml.Unmarshal(text, &parsed)
	steps := parsed.Jobs["beat"].Steps
	toolchains := max(0, len(steps)-2) // beside Go and the action
	if err != nil || len(steps) == 0 || strings.Count(string(text), "\n") > 37+2*toolchains {
		t.Fatalf("want a workflow of about 35 lines, and two for each toolchain; got %v in\n%s", err, text)
	}
	return steps
}

func TestWorkflowRunsWhereTheChecksCan(t *testing.T) {
	const (
		docker = "acme/loopbeat@v1"
		host   = "acme/loopbeat/action/host@v1"
		withGo = "actions/setup-go@v6, " + host
		rust   = "rustup toolchain install 1.85.0, " + host

		node     = "-- package.json --\n" + `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "30"}}` + "\n"
		golang   = "-- go.mod --\nmodule example.com/m\n"
		cargo    = "-- Cargo.toml --\n[package]\n"
		settings = "-- .loop/config.yaml --\n"
	)
	for name, c := range map[string]struct{ files, want string }{
		"nothing":            {"", docker},
		"npm":                {node + "-- package-lock.json --\n", docker},
		"pnpm":               {node + "-- pnpm-lock.yaml --\n", docker},
		"yarn 1":             {node + "-- yarn.lock --\n", docker},
		"yarn 4":             {node + "-- yarn.lock --\n-- .yarnrc.yml --\n", docker},
		"go":                 {golang, withGo},
		"go and node":        {golang + node, withGo},
		"unittest":           {"-- test_m.py --\nimport unittest\n", host},
		"pytest":             {"-- test_m.py --\ndef test_m(): pass\n", host},
		"rust":               {cargo, host},
		"pinned rust":        {cargo + "-- rust-toolchain --\n1.85.0\n", rust},
		"pinned in TOML":     {cargo + "-- rust-toolchain.toml --\n[toolchain]\nprofile = \"minimal\"\nchannel = \"1.85.0\"\n", rust},
		"a pin that is code": {cargo + "-- rust-toolchain --\n1; echo hello\n", host},
		"make drives node":   {node + "-- Makefile --\ntest:\n\tnpm test\n", host},
		"make drives go":     {"-- Makefile --\ntest:\n\tcd server && go test\n", host},
		"bun":                {node + "-- bun.lock --\n", docker},
		"the image's node":   {node + "-- .nvmrc --\n22.4.0\n", docker},
		"a fix in python":    {node + settings + "fix: [black .]\n", host},
		"a database":         {node + settings + "services: {db: {run: postgres, ready: pg_isready}}\n", host},
		"a script":           {settings + "verify: {test: cd web && CI=1 ./test.sh}\n", docker},
		"a script beside go": {golang + settings + "verify: {test: sh test.sh}\n", withGo},
		"a second command":   {settings + "verify: {test: npm test && mvn verify}\n", host},
		"a holdout":          {node + settings + "holdout: {e2e: make e2e}\n", host},
		"an agent in python": {node + settings + "engine: {name: command, run: python3 agent.py}\n", host},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, step := range initSteps(t, c.files) {
				got = append(got, step.Uses+step.Run)
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got the steps %q, want %s", got, c.want)
			}
		})
	}
}

func TestGoIsSetUpForLoopbeatOnlyWhereItMayBeBuilt(t *testing.T) {
	for ref, want := range map[string]int{"v1": 0, "v1.2.3": 0, "main": 3, "v2-next": 3, strings.Repeat("a", 40): 3} {
		options := InitOptions{ActionRef: "acme/loopbeat@" + ref, Split: true}
		text, err := os.ReadFile(filepath.Join(initWith(t, "-- Cargo.toml --\n[package]\n", options).Root, workflowPath))
		if got := strings.Count(string(text), "actions/setup-go"); err != nil || got != want {
			t.Errorf("at %s, %d jobs set up Go, want %d (%v)", ref, got, want, err)
		}
	}
}

func TestWorkflowPassesTheKeysThatItsEnginesNeed(t *testing.T) {
	for settings, want := range map[string]string{
		"engine: claude":   "ANTHROPIC_API_KEY",
		"engine: codex":    "OPENAI_API_KEY",
		"engine: gemini":   "GEMINI_API_KEY",
		"engine: opencode": "ANTHROPIC_API_KEY",
		"engine: {name: command, run: ./agent.sh}": "",
		"{engine: claude, reviewer: codex}":        "ANTHROPIC_API_KEY OPENAI_API_KEY",
		"{engine: codex, reviewer: none}":          "OPENAI_API_KEY",

		"engine: {name: opencode, model: openai/a, models: {plan: google/b}}":      "GEMINI_API_KEY OPENAI_API_KEY",
		"engine: {name: opencode, model: openrouter/a, env: [OPENROUTER_API_KEY]}": "OPENROUTER_API_KEY",
	} {
		var got []string
		for name, value := range initSteps(t, "-- .loop/config.yaml --\n"+settings)[0].Env {
			got = append(got, name)
			if value != "${{ secrets."+name+" }}" {
				t.Errorf("%s: %s is %s, not its secret", settings, name, value)
			}
		}
		slices.Sort(got)
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got the keys %q, want %s", settings, got, want)
		}
	}
}

func TestWorkflowSetsUpTheProjectsVersions(t *testing.T) {
	const ci = "-- .github/workflows/ci.yml --\non: push\njobs:\n  test:\n    steps:\n"
	ownRuby := "ruby/setup-ruby@" + strings.Repeat("a", 40)
	for _, c := range []struct{ files, step, input, want string }{
		{"-- go.mod --\n-- .go-version --\n1.24.3\n", "actions/setup-go@v6", "go-version", "1.24.3"},
		{"-- go.mod --\n-- .go-version --\n1.19\n", "actions/setup-go@v6", "go-version", "stable"},
		{"-- package.json --\n{}\n-- .nvmrc --\nv20.18.1\n", "actions/setup-node@v6", "node-version", "20.18.1"},
		{"-- setup.py --\n-- .python-version --\n3.10\n", "actions/setup-python@v6", "python-version", "3.10"},
		{"-- pom.xml --\n<java.version>21</java.version>\n", "actions/setup-java@v5", "java-version", "21"},
		{"-- Gemfile --\n-- .rspec --\n", setupRuby, "ruby-version", usualRuby},
		{
			"-- Gemfile --\n-- .rspec --\n" + ci + "    - {uses: " + ownRuby + ", with: {ruby-version: 3.3}}\n",
			ownRuby, "ruby-version", "3.3",
		},
		{"-- composer.json --\n" + `{"require": {"php": "^8.2", "ext-intl": "*"}}`, setupPHP, "extensions", "intl"},
		{
			"-- a.sln --\n-- t/A.Tests.csproj --\n<TargetFrameworks>net9.0;net8.0</TargetFrameworks>\n",
			"actions/setup-dotnet@v5", "dotnet-version", "8.0.x\n9.0.x",
		},
		{
			"-- Cargo.toml --\n-- rust-toolchain --\n1.85.0\n" + ci + "    - run: cargo clippy\n",
			"rustup toolchain install 1.85.0 --component clippy", "", "",
		},
		{
			"-- package.json --\n{}\n" + ci + "    - run: sudo apt-get install -y libvips-dev && npm test\n",
			"sudo apt-get update && sudo apt-get install -y libvips-dev", "", "",
		},
	} {
		steps := initSteps(t, c.files)
		isWanted := func(s workflowStep) bool { return s.Uses+s.Run == c.step && s.With[c.input] == c.want }
		if !slices.ContainsFunc(steps, isWanted) {
			t.Errorf("got %v, want %s with %s: %q", steps, c.step, c.input, c.want)
		}
	}
}

func TestWorkflowPassesTheVariablesThatTheConfigNames(t *testing.T) {
	got := initSteps(t, "-- .loop/config.yaml --\nengine: {name: command, run: ./a.sh}\nenv: [DB]\nsecrets: [NPM_TOKEN]\n")[0].Env
	if want := map[string]string{"DB": "${{ vars.DB }}", "NPM_TOKEN": "${{ secrets.NPM_TOKEN }}"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWorkflowRunsSeldomAndFull(t *testing.T) {
	for _, pattern := range Patterns() {
		for _, split := range []bool{false, true} {
			done := initWith(t, "", InitOptions{Pattern: pattern, Split: split})
			text, _ := os.ReadFile(filepath.Join(done.Root, workflowPath))
			var parsed struct {
				On struct{ Schedule []struct{ Cron string } }
			}
			err := yaml.Unmarshal(text, &parsed)
			if err != nil || len(parsed.On.Schedule) != 1 {
				t.Fatalf("%s: want one schedule; got %v in\n%s", pattern, err, text)
			}
			var minute, everyHours int
			_, err = fmt.Sscanf(parsed.On.Schedule[0].Cron, "%d */%d * * *", &minute, &everyHours)
			if err != nil || 31*(23/everyHours+1) > 250 {
				t.Errorf("%s: %v may run over 250 times a month: %v", pattern, parsed.On.Schedule, err)
			}
		}
	}
	for files, want := range map[string]string{"": "120", "-- .loop/budget.md --\nper_run: {max_duration_seconds: 7200}\n": "210"} {
		if with := initSteps(t, files)[0].With; with["beats"] != "all" || with["timeout-minutes"] != want {
			t.Errorf("got %v, want all beats within %s minutes", with, want)
		}
	}
}

func TestInitSaysWhatItDetected(t *testing.T) {
	for files, want := range map[string]string{
		"-- go.mod --\n":    "Detected, to run on each change:\n  vet: go vet ./...\n  test: go test ./...\n",
		"-- README.md --\n": "only verify is needed\n\n" + config.ExampleCommands,
	} {
		if got := initIn(t, files).String(); !strings.Contains(got, want) {
			t.Errorf("got\n%s\nwant in it\n%s", got, want)
		}
	}
}

func TestInitWithoutAnOriginSaysWhatALocalRunNeeds(t *testing.T) {
	said := initIn(t, "-- go.mod --\nmodule m\n").String()
	if !strings.Contains(said, "ANTHROPIC_API_KEY in your shell") || strings.Contains(said, "Settings > Actions") {
		t.Errorf("got\n%s", said)
	}
}

func TestAGoProjectIsToldThatItsChecksNeedTheGoStep(t *testing.T) {
	for kind, want := range map[string]string{"go": "for your checks", "node, go": "for your checks", "rust": "builds loopbeat"} {
		if got := setupSteps(project.Conventions{ProjectType: kind}, false)[0].Comment; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

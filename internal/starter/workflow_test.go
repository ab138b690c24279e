package starter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"gopkg.in/yaml.v3"
)

type workflowStep struct {
	Uses, Run string
	Env       map[string]string
}

// initSteps runs Init on the files of a txtar archive, and gives the steps of the workflow that it writes.
func initSteps(t *testing.T, files string) []workflowStep {
	t.Helper()
	dir := t.TempDir()
	project, err := txtar.FS(txtar.Parse([]byte(files)))
	if err == nil {
		err = os.CopyFS(dir, project)
	}
	if err == nil {
		environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
		_, err = Init(t.Context(), InitOptions{Dir: dir, Environ: environ, ActionRef: "acme/loopbeat@v1"})
	}
	if err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	text, _ := os.ReadFile(filepath.Join(dir, workflowPath))
	if err := yaml.Unmarshal(text, &parsed); err != nil || len(parsed.Jobs["beat"].Steps) == 0 || strings.Count(string(text), "\n") > 35 {
		t.Fatalf("want a workflow of about 30 lines; got %v in\n%s", err, text)
	}
	return parsed.Jobs["beat"].Steps
}

func TestWorkflowRunsWhereTheChecksCan(t *testing.T) {
	const (
		docker = "acme/loopbeat@v1"
		host   = "actions/setup-go@v6, acme/loopbeat/action/host@v1"
		rust   = "actions/setup-go@v6, rustup toolchain install 1.85.0, acme/loopbeat/action/host@v1"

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
		"go":                 {golang, host},
		"go and node":        {golang + node, host},
		"unittest":           {"-- test_m.py --\nimport unittest\n", host},
		"pytest":             {"-- test_m.py --\ndef test_m(): pass\n", host},
		"rust":               {cargo, host},
		"pinned rust":        {cargo + "-- rust-toolchain --\n1.85.0\n", rust},
		"pinned in TOML":     {cargo + "-- rust-toolchain.toml --\n[toolchain]\nprofile = \"minimal\"\nchannel = \"1.85.0\"\n", rust},
		"a pin that is code": {cargo + "-- rust-toolchain --\n1; echo hello\n", host},
		"make drives node":   {node + "-- Makefile --\ntest:\n\tnpm test\n", host},
		"make drives go":     {"-- Makefile --\ntest:\n\tcd server && go test\n", host},
		"a script":           {settings + "verify: {test: cd web && CI=1 ./test.sh}\n", docker},
		"a script beside go": {golang + settings + "verify: {test: sh test.sh}\n", host},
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

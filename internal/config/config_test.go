package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

func load(text string) (Config, spine.Problems) {
	return Load(fstest.MapFS{Path: {Data: []byte(text)}})
}

func mustLoop(t *testing.T, text, name string) Loop {
	t.Helper()
	config, problems := load(text)
	if err := config.Knows(name, nil); len(problems) > 0 || err != nil {
		t.Fatalf("%v, %v", problems, err)
	}
	return config.Loop(name)
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "# nothing\n", "---\n", "verify:\nengine:\n"} {
		if got := mustLoop(t, text, DefaultLoop); !reflect.DeepEqual(got, defaultLoop()) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestLoopsOverrideTheTopLevelAndNotEachOther(t *testing.T) {
	const text = "\ufeffplan: true\r\nengine: {name: claude, model: m}\r\nverify: {z: last, a: true}\r\npull_requests: {max_open: 2}\r\n" +
		"loops:\r\n  docs: {plan: false, engine: codex, verify: none, pull_requests: {per: loop}}\r\n  deps: {level: L1}\r\n"
	docs := mustLoop(t, text, "docs")
	deps := mustLoop(t, text, "deps")
	pulls := PullRequests{Per: "loop", MaxOpen: 2, MarkReady: true}
	if docs.Plans() || docs.Engine.Model != "" || !docs.Verify.None || !reflect.DeepEqual(docs.PullRequests, pulls) {
		t.Errorf("docs is %+v", docs)
	}
	want := []spine.Command{{Name: "z", Run: "last"}, {Name: "a", Run: "true"}}
	if !deps.Plans() || deps.Engine.Model != "m" || !slices.Equal(deps.Verify.List, want) || deps.Level != ReportOnly {
		t.Errorf("deps is %+v", deps)
	}
}

func TestTheCommandEngineNeitherPlansNorReviewsUnlessAsked(t *testing.T) {
	loop := mustLoop(t, "engine: {name: command, run: ./a}", DefaultLoop)
	if _, reviews := loop.ReviewEngine(); reviews || loop.Plans() {
		t.Errorf("plans %v, reviews %v", loop.Plans(), reviews)
	}
	if reviewer, reviews := defaultLoop().ReviewEngine(); !reviews || reviewer.Name != "claude" || !defaultLoop().Plans() {
		t.Errorf("claude is checked by %+v", reviewer)
	}
	if _, reviews := mustLoop(t, "reviewer: none", DefaultLoop).ReviewEngine(); reviews {
		t.Error("reviewer: none still reviews")
	}
}

func TestGatesFollowThePresetUnlessSet(t *testing.T) {
	loop := mustLoop(t, "autonomy: {preset: ownership}\ngates: {plan_gate: {on_plan: proceed}, budget_gate: {threshold_usd: 1.5}}", DefaultLoop)
	if loop.Gate(PlanGate) == Ask || loop.Gate(PullGate) != Ask || loop.Gate(BudgetGate) != Ask || loop.Threshold() != 3*budget.Dollar/2 {
		t.Errorf("gates are %+v", loop.Gates)
	}
}

func TestProblemsNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"level: L2\nengnie: claude":          `:2: unknown key "engnie"; did you mean "engine"?`,
		"frobnicate: 1":                      `:1: unknown key "frobnicate"; use one of allow_hosts, allow_paths, autonomy,`,
		"level: L2\nverfy:\n":                `:2: unknown key "verfy"; did you mean "verify"?`,
		"pull_requests:\n  max_opne: 3":      `:2: unknown key "max_opne"; did you mean "max_open"?`,
		"loops:\n  a:\n    levl: L1":         `:3: unknown key "levl"; did you mean "level"?`,
		"loops:\n  a:\n    base: dev":        `:3: loops.a.base cannot be "dev"; all loops share this key`,
		"loops:\n  A b: {}":                  `:2: loops.A b cannot be this map; name a loop with small letters`,
		"engine: claud":                      `:1: engine cannot be "claud"; did you mean "claude"?`,
		"engine: command":                    `:1: engine cannot be "command"; write it like {name: command, run: ./agent.sh}`,
		"engine: {name: command}":            `:1: engine is incomplete; write it like {name: command, run: ./agent.sh}`,
		"repair_cap: -1":                     `:1: repair_cap cannot be "-1"; write a whole number from 0 to 20`,
		"repair_cap: '5'":                    `:1: repair_cap cannot be 5 in quotes; write a whole number`,
		"repair_cap: .nan":                   `:1: repair_cap cannot be ".nan"`,
		"verify: go test":                    `:1: verify cannot be "go test"; write names and commands`,
		"setup:\n  - ok\n  - a: b":           `:3: setup.1 cannot be this map; write a shell command, in quotes`,
		"spine: {state: ../x}":               `:1: spine.state cannot be "../x"; write a path inside the repository`,
		"- a":                                `:1: the file cannot be a list`,
		"level: L1\nlevel: L2":               `:2: not valid YAML: mapping key "level" already defined at line 1; keep one`,
		"level: L1\n---\nlevel: L2":          `:2: a second YAML document`,
		"level: L1\n<<<<<<< HEAD\n=======\n": `:2: merge-conflict markers`,
	} {
		_, problems := load(text)
		if err := problems.Err(); err == nil || len(problems) != 1 || !strings.HasPrefix(err.Error(), Path+want) {
			t.Errorf("%q gives %v\nwant %s", text, problems, want)
		}
	}
}

func TestAnotherToolsConfigIsLeftAlone(t *testing.T) {
	files := fstest.MapFS{Path: {Data: []byte("project: x\nagents: [a]\nengine: 7\ntimeout: 3\n")}}
	if config, problems := Load(files); problems.Err() != nil || len(problems) != 1 || config.Path != ownPath {
		t.Errorf("got %s, %v", config.Path, problems)
	}
	files[ownPath] = &fstest.MapFile{Data: []byte("base: dev")}
	if config, problems := Load(files); len(problems) != 0 || config.Base != "dev" {
		t.Errorf("got %+v, %v", config, problems)
	}
}

func TestKeysThatMeanNothingHereOnlyWarn(t *testing.T) {
	_, problems := load("autonomy: {preset: minimal, execution_context: headless}\ngates:\n  notification_gate: {on_complete: skip}\n")
	if problems.Err() != nil || len(problems) != 2 || problems[1].Line != 3 {
		t.Errorf("got %v", problems)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("engine: &e {name: codex, models: {plan: m}}\nloops: {a: {reviewer: *e, <<: {level: L1}}}\nsetup: [a]\nprices: {m: {input: 1, output: 2}}")
	f.Fuzz(func(t *testing.T, text string) {
		config, problems := load(text)
		if err := config.Knows(DefaultLoop, nil); err != nil {
			t.Error(err)
		}
		for _, p := range problems {
			if p.Line < 1 || !strings.Contains(p.Message, "; ") || strings.HasSuffix(p.Message, "; ") {
				t.Errorf("no line or no fix: %v", p)
			}
		}
	})
}

package spine

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// today is a Wednesday noon, the time at which these tests read their files.
func today() time.Time { return time.Date(2031, 3, 12, 12, 0, 0, 0, time.UTC) }

type texts map[string]string

func (files texts) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func (files texts) read() *Spine { return Read(files.tree(), files.tree(), Paths{}, today()) }

func (files texts) after(s *Spine) texts {
	next := maps.Clone(files)
	for name, content := range s.Changes() {
		next[name] = string(content)
	}
	return next
}

// reporter is a test, a benchmark or a property.
type reporter interface {
	Helper()
	Errorf(string, ...any)
}

func same[T any](t reporter, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

func wantProblem(t *testing.T, s *Spine, severity Severity, start, part string) {
	t.Helper()
	if !slices.ContainsFunc(s.Problems, func(p Problem) bool {
		return p.Severity == severity && strings.HasPrefix(p.String(), start) && strings.Contains(p.Message, part)
	}) {
		t.Errorf("want %s at %s with %q, got: %v", severity, start, part, s.Problems)
	}
}

const (
	ownState     = "# Loop state\n\n## Queue\n\n- [ ] Paint the shed\n"
	foreignState = "# Orchestrator\n\nphase: 3\n\n- [ ] their step\n"
	someCap      = "Max tokens per day: 90k\n"
)

func TestLayouts(t *testing.T) {
	dot := Paths{dotState, dotBudget, dotLog, rootConstraints, ""}
	root := Paths{rootState, rootBudget, rootLog, rootConstraints, ""}
	for name, c := range map[string]struct {
		files  texts
		layout Layout
		paths  Paths
		found  bool
	}{
		"nothing":            {texts{"README.md": ""}, DotLoop, dot, false},
		"dotloop":            {texts{dotState: ownState}, DotLoop, dot, true},
		"dotloop checklist":  {texts{dotState: "- [ ] Paint\n"}, DotLoop, dot, true},
		"root":               {texts{rootState: ownState}, Root, root, true},
		"root budget alone":  {texts{rootBudget: someCap}, Root, root, true},
		"unrelated STATE.md": {texts{rootState: "# State management\n\nWe keep it in a store.\n"}, DotLoop, dot, false},
		"dotloop wins":       {texts{dotState: ownState, rootState: ownState}, DotLoop, dot, true},
		"any case": {
			texts{"State.md": "- [ ] Paint\n", "LOOP-BUDGET.MD": someCap}, Root,
			Paths{"State.md", "LOOP-BUDGET.MD", rootLog, rootConstraints, ""}, true,
		},
		"folder in capitals": {
			texts{".LOOP/State.md": ownState}, DotLoop, Paths{".LOOP/State.md", ".LOOP/budget.md", ".LOOP/run-log.md", rootConstraints, ""}, true,
		},
		"mixed":               {texts{rootState: ownState, dotBudget: someCap}, Root, Paths{rootState, dotBudget, rootLog, rootConstraints, ""}, true},
		"foreign beside root": {texts{dotState: foreignState, rootState: ownState}, Root, root, true},
		"foreign alone": {
			texts{dotState: foreignState, dotLog: "1. started\n2. stopped\n"}, DotLoop, Paths{spareState, dotBudget, spareLog, rootConstraints, ""}, false,
		},
	} {
		s := c.files.read()
		same(t, name, []any{s.Layout, s.Paths, s.Found, s.Problems.Err(), len(s.Changes())}, []any{c.layout, c.paths, c.found, nil, 0})
	}
}

func TestCreateReadsBackAndLeavesOtherToolsAlone(t *testing.T) {
	files := texts{dotState: foreignState, dotLog: "1. started\n"}
	s := files.read()
	wantProblem(t, s, Warning, ".loop/state.md:1", "another tool's")
	s.Create("shed\n## Queue\n- [ ] forged", Conventions{ProjectType: "go", Verify: []Command{{"test", "go test ./..."}}})
	s.State.Add(Queue, Item{Text: "Paint"})
	same(t, "written", slices.Sorted(maps.Keys(s.Changes())), []string{dotBudget, spareLog, spareState})

	again := files.after(s).read()
	same(t, "problems", again.Problems, nil)
	same(t, "paths", again.Paths, s.Paths)
	same(t, "caps", again.Budget.Caps, s.Budget.Caps)
	same(t, "daily tokens", s.Budget.Caps[budget.DailyTokens], budget.Cap{Value: 2_500_000, Source: ".loop/budget.md:7"})
	same(t, "denylist", again.Constraints.Deny, s.Constraints.Deny)
	same(t, "queue", summary(again.State.Items(Queue)), "Paint")
	again.Create("other", Conventions{})
	same(t, "a second Create", again.Changes(), Files{})
}

func TestNamedPaths(t *testing.T) {
	tree := texts{"ops/todo.md": "- [ ] Paint\n", "ops/Caps.md": someCap, rootState: "loop-pause-all: true\n"}.tree()
	s := Read(tree, tree, Paths{State: "ops/todo.md", Budget: "ops/caps.md", Log: "ops/runs.md", Constraints: "ops/rules.md"}, today())
	same(t, "paths", s.Paths, Paths{"ops/todo.md", "ops/Caps.md", "ops/runs.md", "ops/rules.md", ""})
	same(t, "queue", summary(s.State.Items(Queue)), "Paint")
	same(t, "cap", s.Budget.Caps[budget.DailyTokens].Value, 90_000)
	same(t, "the main state file still pauses", len(s.Budget.Pauses("other", today())), 1)
	wantProblem(t, s, Error, "ops/rules.md", "does not exist")
}

func TestPolicyComesFromTheBase(t *testing.T) {
	base := texts{rootState: "loop-pause-all: true\n" + ownState, rootBudget: someCap}
	branch := texts{rootState: ownState + "- [ ] Oil the gate\n", rootBudget: "Max tokens per day: 9M\n"}
	s := Read(base.tree(), branch.tree(), Paths{}, today())
	same(t, "cap", s.Budget.Caps[budget.DailyTokens].Value, 90_000)
	same(t, "queue", summary(s.State.Items(Queue)), "Paint the shed; Oil the gate")
	same(t, "a flag on the base", len(s.Budget.Pauses(unnamedLoop, today())), 1)
}

func TestBothLayoutsBind(t *testing.T) {
	s := texts{dotState: ownState, dotBudget: budgetTemplate, dotLog: dotLogTemplate, rootBudget: someCap, rootLog: "- 2031-03-12 tokens=7\n"}.read()
	same(t, "cap", s.Budget.Caps[budget.DailyTokens].Value, 90_000)
	same(t, "spend", budget.Sum(s.Charges(today()), "", today()).Daily.Tokens, 7)
}

// watched notes which files are opened.
type watched struct {
	fstest.MapFS
	opened map[string]bool
}

func (w watched) Open(name string) (fs.File, error) {
	w.opened[name] = true
	return w.MapFS.Open(name)
}

func TestReadOpensOnlyWhatIsWanted(t *testing.T) {
	tree := watched{texts{
		"state.md": ownState, rootBudget: someCap, rootLog: "", rootConstraints: "", gatePath: "", dotState: foreignState,
		"README.md": "", ".loop/traces/a.json": "", "docs/STATE.md": "",
	}.tree(), map[string]bool{}}
	Read(tree, tree, Paths{}, today())
	for name := range tree.MapFS {
		same(t, name, tree.opened[name], Wanted(name, today()))
	}
}

func TestOwns(t *testing.T) {
	root := texts{rootState: ownState}.read()
	dot := texts{dotState: ownState}.read()
	for name, want := range map[string][2]bool{
		"state.MD": {true, false}, ".Loop/anything": {true, true}, ".loop": {true, true}, "GATE.yaml": {true, true}, "loop.md": {true, true},
		"Loop-Budget.md": {true, true}, ".loops/x": {}, "docs/STATE.md": {}, "": {},
	} {
		same(t, name, [2]bool{root.Owns(name), dot.Owns(name)}, want)
	}
}

func TestUnreadableFilesAreNamedAndNeverWritten(t *testing.T) {
	const conflict = "# Title\n<<<<<<< HEAD\n- [ ] ours\n=======\n- [ ] theirs\n>>>>>>> other\n"
	for _, name := range []string{dotState, dotLog, dotBudget, rootConstraints, gatePath} {
		s := texts{name: conflict}.read()
		wantProblem(t, s, Error, name+":2", "merge-conflict markers")
		s.State.Add(Queue, Item{Text: "Paint"})
		s.Append(Entry{At: today()})
		same(t, name, s.Changes()[name], nil)
	}
	wantProblem(t, texts{dotBudget + "/x": ""}.read(), Error, dotBudget, "plain file")
}

func TestSizeLimits(t *testing.T) {
	for name, megabytes := range map[string]int{dotState: 8, dotLog: 64, dotBudget: 1} {
		tree := watched{fstest.MapFS{name: {Data: make([]byte, megabytes<<20+1)}}, map[string]bool{}}
		wantProblem(t, Read(tree, tree, Paths{}, today()), Error, name, "over the limit")
		same(t, name+" was opened", tree.opened[name], false)
	}
	same(t, "at the limit", texts{dotState: strings.Repeat(" ", 8<<20)}.read().Problems, nil)
}

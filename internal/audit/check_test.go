package audit

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/store"
)

// files maps paths to contents. Laid over others, "" deletes.
type files map[string]string

const (
	logFile    = ".loop/run-log.md"
	ledgerFile = ".loop/ledger.yaml"
	configFile = ".loop/config.yaml"
	budgetFile = ".loop/budget.md"
	stateFile  = ".loop/state.md"
	receipts   = ".loop/receipts/2030-05-01.jsonl"

	first   = "## 2030-05-01T10:00:00Z — T1\n\n- **Status:** completed\n- **Tokens:** 10 total\n- **Mood:** went well\n"
	second  = "## 2030-05-02T10:00:00Z — T2\n\n- **Status:** aborted\n- **Tokens:** 20 total\n"
	settled = "## 2030-06-01T10:00:00Z — T3\n\n- **Status:** aborted\n- **Loopbeat claim:** c1\n"
	receipt = `{"iteration_id": 5, "tokens": 10}` + "\n"

	done    = "- {loop: default, id: T1, status: done, validation: passed, spend: {tokens: 10}}\n"
	skipped = "- {loop: default, id: T2, status: skipped, attempts: 2}\n"
	claim   = "claims: [{id: c1, item: {id: T3}, deadline: 2030-06-01T00:00:00Z, reserved: {tokens: 50}}]\n"
	items   = "version: 1\nitems:\n"
)

func usual() files {
	return files{
		stateFile: "## Queue\n\n- [ ] **T1** — One\n- [ ] Untitled\n", budgetFile: "daily: {max_cost_usd: 50}\ndenylist_paths: [secrets/]\n",
		logFile: "# Log\n\nA preamble.\n\n" + first + "\n" + second, ledgerFile: items + done + skipped + claim, receipts: receipt + receipt,
		".loop/archive/old.md": "kept\n", ".loop/traces/20300101T000000-T0.json": "{}", ".loop/traces/20300501T100000-T1.json": `{"a": 1}`,
		".loop/repair/4.json": `{"iteration_id": 4}`, ".loop/repair/5.json": `{"iteration_id": 5}`,
	}
}

func (f files) with(edits files) files {
	all := maps.Clone(f)
	maps.Copy(all, edits)
	maps.DeleteFunc(all, func(_, content string) bool { return content == "" })
	return all
}

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

func pullOf(before, edits files) Pull {
	after := before.with(edits)
	pull := Pull{
		Base: before.tree(), Before: before.tree(), After: after.tree(), Now: time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC),
		Rules: func(s *store.Snapshot, loop config.Loop) (diffrule.Rules, error) {
			return diffrule.Rules{Deny: s.Spine.Constraints.Deny, Allow: loop.AllowPaths, MaxFiles: 1}, nil
		},
	}
	for _, name := range keysOf(edits) {
		var change gitrepo.Change
		if before[name] != "" {
			change.OldPath = name
		}
		if after[name] != "" {
			change.Path = name
		}
		pull.Changes = append(pull.Changes, change)
	}
	return pull
}

// wantFault wants one fault that has the text in it, or none for "".
func wantFault(t *testing.T, name string, pull Pull, want string) {
	t.Helper()
	verdict, err := Check(pull)
	got := ""
	if faults := verdict.Problems.Err(); faults != nil {
		got = faults.Error()
	}
	if err != nil || verdict.Passed != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
		t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
	}
}

func TestHistoryOnlyGrows(t *testing.T) {
	log := usual()[logFile]
	ledger := usual()[ledgerFile]
	edit := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for name, c := range map[string]struct {
		edits files
		want  string
	}{
		"appended":             {files{logFile: log + settled, receipts: receipt + receipt + receipt}, ""},
		"preamble and endings": {files{logFile: edit(log, "A preamble", "Another", "\n", "\r\n")}, ""},
		"log moved":            {files{logFile: "", "runs.md": log, configFile: "spine: {log: runs.md}"}, ""},
		"entry archived":       {files{logFile: second, ".loop/archive/may.md": first}, ""},
		"entry deleted":        {files{logFile: second}, "1 run-log entry edited or deleted, from that of 2030-05-01T10:00:00Z T1"},
		"entry hidden":         {files{logFile: "<!--\n" + first + "-->\n" + second}, "1 run-log entry"},
		"figures swapped":      {files{logFile: edit(log, "10 total", "20 total", "20 total", "10 total")}, "2 run-log entries"},
		"remark edited":        {files{logFile: edit(log, "well", "badly")}, "run-log.md:9: 1 run-log line"},
		"archived in part":     {files{logFile: second, ".loop/archive/may.md": edit(first, "- **Mood:** went well\n", "")}, "1 run-log line"},
		"one of two receipts":  {files{receipts: receipt}, "1 receipt edited"},
		"receipts archived":    {files{receipts: "", ".loop/archive/may.jsonl": receipt + receipt}, ""},
		"one archived for two": {files{receipts: "", ".loop/archive/may.jsonl": receipt}, "1 receipt edited"},
		"archive edited":       {files{".loop/archive/old.md": "other\n"}, "1 archived line"},
		"archive renamed":      {files{".loop/archive/old.md": "", ".loop/archive/older.md": "kept\n"}, ""},
		"record deleted":       {files{ledgerFile: items + done + claim}, "the record of T2 was deleted"},
		"records archived":     {files{ledgerFile: items + claim, ".loop/archive/a.yaml": items + done + "---\n" + skipped}, ""},
		"archived for less":    {files{ledgerFile: items + skipped + claim, ".loop/archive/a.yaml": edit(done, "10", "1")}, "spend on T1 was lowered"},
		"done reopened":        {files{ledgerFile: edit(ledger, "done", "open")}, "finished record of T1"},
		"validation edited":    {files{ledgerFile: edit(ledger, "passed", "failed")}, "finished record of T1"},
		"skipped retried":      {files{ledgerFile: edit(ledger, "skipped, attempts: 2", "open")}, ""},
		"late spend":           {files{ledgerFile: edit(ledger, "tokens: 10", "tokens: 11")}, ""},
		"claim dropped":        {files{ledgerFile: items + done + skipped}, "the claim on T3"},
		"claim shrunk":         {files{ledgerFile: edit(ledger, "50", "5")}, "the claim on T3"},
		"claim settled":        {files{ledgerFile: items + done + skipped, logFile: log + settled}, ""},
		"ledger broken":        {files{ledgerFile: "items: 3"}, "the ledger cannot be read"},
		"old evidence":         {files{".loop/traces/20300101T000000-T0.json": "", ".loop/repair/4.json": ""}, ""},
		"old trace edited":     {files{".loop/traces/20300101T000000-T0.json": "[]"}, "evidence was edited"},
		"young trace":          {files{".loop/traces/20300501T100000-T1.json": ""}, "over 90 days old"},
		"young repair":         {files{".loop/repair/5.json": ""}, "over 90 days old"},
	} {
		wantFault(t, name, pullOf(usual(), c.edits), c.want)
	}
}

func TestRetentionIsTheBases(t *testing.T) {
	pull := pullOf(usual(), files{".loop/traces/20300501T100000-T1.json": ""})
	pull.Base = usual().with(files{configFile: "retention_days: 30"}).tree()
	wantFault(t, "31 days old", pull, "")
	pull.Base = usual().with(files{configFile: "retention_days: 32"}).tree()
	wantFault(t, "31 days old", pull, "over 32 days old")
}

func TestWhatStopsEveryBeatCanBeMended(t *testing.T) {
	for name, broken := range map[string]string{
		ledgerFile: "items: 3", receipts: receipt + "{half a rec\n" + receipt,
		logFile: "<<<<<<< ours\n" + first + "=======\n" + second + ">>>>>>> theirs\n",
	} {
		wantFault(t, name, pullOf(usual().with(files{name: broken}), files{name: usual()[name]}), "")
	}
}

func TestALoopIsHeldToItsOwnPaths(t *testing.T) {
	base := usual().with(files{configFile: "loops: {docs: {allow_paths: [CODEOWNERS]}}"})
	for _, c := range []struct {
		branch string
		edits  files
		want   string
	}{
		{"loopbeat/docs/T1", files{"CODEOWNERS": "x", "more": "x"}, ""},
		{"loopbeat/default/T1", files{"CODEOWNERS": "x"}, "allow_paths"},
		{"loopbeat/default/T1", files{stateFile: "## Queue\n"}, "part of the spine"},
		{"loopbeat-review", files{stateFile: "## Queue\n"}, ""},
		{"", files{"CODEOWNERS": "x"}, ""},
		{"", files{"secrets/key": "x"}, `denied by "secrets/"`},
	} {
		pull := pullOf(base, c.edits)
		pull.Branch = c.branch
		pull.HasLoopCommit = c.branch == ""
		wantFault(t, c.branch, pull, c.want)
	}
	pull := pullOf(usual().with(files{budgetFile: "denylist_paths: 3"}), files{"code": "x"})
	pull.HasLoopCommit = true
	wantFault(t, "broken base", pull, "the base's policy cannot be read")
}

func TestABranchThatOnlyFitsThePatternIsAPersons(t *testing.T) {
	base := usual().with(files{".loop/config.yaml": `pull_requests: {branch: "feature/{item}"}`})
	pull := pullOf(base, files{"CODEOWNERS": "x"})
	pull.Branch = "feature/login"
	wantFault(t, "a person's", pull, "")
	pull.HasLoopCommit = true
	wantFault(t, "the loop's", pull, "allow_paths")
}

func TestDifferencesInWords(t *testing.T) {
	const caps = "daily: {max_cost_usd: 5}\n"
	for _, c := range []struct {
		file, before, after string
		want                []string // "!" marks what loosens
	}{
		{budgetFile, "daily: {max_cost_usd: 50}", "daily: {max_cost_usd: 50.00}", []string{".loop/budget.md changed"}},
		{budgetFile, caps, caps + "per_run: {max_duration_seconds: 99999}", []string{"!per-run time cap raised from 1800 seconds (the default) to 99999 seconds"}},
		{budgetFile, caps, caps + `denylist_paths: ["!a"]`, []string{"!!a joined the denylist"}},
		{budgetFile, "kill_switch: {enabled: true}", "kill_switch: {paused_until: 2030-07-01}", []string{"!kill switch set to end at 2030-07-01T00:00:00Z"}},
		{budgetFile, "kill_switch: {paused_until: 2030-07-01}", "kill_switch: {paused_until: 2030-01-01}", []string{"!kill switch turned off"}},
		{ledgerFile, "version: 1\npause: {by: me}", "version: 1", []string{"!the ledger's pause turned off"}},
		{stateFile, "- [ ] One\n", "- [ ] One\n- [ ] One\n", []string{`"One" added to the queue`}},
		{stateFile, "- [ ] **T1** — One\n", "- [x] **T1** — One\n", []string{"T1 ticked: the base records it as done"}},
		{configFile, "level: L1\nloops: {a: {}}", "level: L2\nloops: {a: {}}", []string{"!level changed from L1 to L2"}},
		{configFile, "loops: {a: {level: L0}}", "loops: {a: {}}", []string{"!loop a: level changed from L0 to L2"}},
		{configFile, "level: L2", "loops: {a: {isolation: 'off'}}", []string{"!loop a added", "!loop a: isolation changed from on to off"}},
		{configFile, "verify: {a: b}", "verify: none", []string{"!verification changed from on to off", "!verify.a removed; it was b"}},
		{configFile, "level: L2", "reviewer: none", []string{"!reviewer changed from claude to none"}},
		{configFile, "autonomy: {preset: ownership}", "autonomy: {preset: ownership}\ngates: {plan_gate: {on_plan: proceed}}", []string{"!plan gate changed from ask to proceed"}},
		{"docs/CLAUDE.md", "x", "", []string{"!rules file removed: docs/CLAUDE.md"}},
		{"vendor/a/AGENTS.md", "x", "y", nil},
	} {
		verdict, err := Check(pullOf(usual().with(files{c.file: c.before}), files{c.file: c.after}))
		var got []string
		for _, d := range verdict.Differences {
			got = append(got, map[bool]string{true: "!"}[d.Loosens]+d.Text)
		}
		if err != nil || !verdict.Passed || !slices.Equal(got, c.want) {
			t.Errorf("%q to %q: got %q, %v, %v; want %q", c.before, c.after, got, verdict.Problems, err, c.want)
		}
	}
}

// unfetchable lists its receipts but cannot open them.
type unfetchable struct{ fs.StatFS }

func (u unfetchable) Open(name string) (fs.File, error) {
	if name == receipts {
		return nil, fs.ErrClosed
	}
	return u.StatFS.Open(name)
}

func TestHistoryThatCannotBeReadIsNotTakenForNone(t *testing.T) {
	pull := pullOf(usual(), files{receipts: ""})
	pull.Before = unfetchable{usual().tree()}
	if _, err := Check(pull); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v, want the failure to read", err)
	}
}

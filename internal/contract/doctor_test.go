package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/evidence"
)

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	return text
}

func TestDoctor(t *testing.T) {
	ended := func(fields string) files {
		return files{statePath: stateWith(`, "terminal_state": "Succeeded"`), terminalFile: terminalWith("\n" + fields)}
	}
	tasks := func(each ...string) files { return files{"TASKS.json": tasksWith(each...)} }
	manifest := func(lines string) files { return files{manifestFile: manifestWith(lines)} }
	const receipt = `{"schema": "loop-engineer/receipt@1", "iteration_id": 1, "role": "write", "model": "m", "outcome": "ok"`
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"sound":               {nil, ""},
		"loopbeat's files":    {files{".loop/ledger.yaml": "{", ".loop/state.md": "# x", ".loop/traces/a.json": "[]"}, ""},
		"second places":       {files{"TASKS.json": "", ".loop/TASKS.json": tasksWith(`, "title": ""`)}, ".loop/TASKS.json:2 schema_violation"},
		"no state":            {files{statePath: ""}, ".loop/state.json:1 missing_file, .loop/terminal_state.json:1 missing_file"},
		"malformed":           {tasks("", ",,"), "TASKS.json:1 missing_verify_surface, TASKS.json:3 invalid_json"},
		"two values":          {files{".loop/repair/1.json": "{}\n\n{}"}, ".loop/repair/1.json:3 invalid_json"},
		"too many values":     {files{".loop/repair/1.json": "[" + strings.Repeat("1,", maxMarks+1) + "1]"}, ".loop/repair/1.json:1 unreadable_file"},
		"not an object":       {files{".loop/repair/1.json": "[]"}, ".loop/repair/1.json:1 invalid_json"},
		"not UTF-8":           {manifest("note: caf\xe9"), ".loop/manifest.yaml:5 invalid_encoding"},
		"ledger":              {files{".loop/receipts/a.jsonl": receipt + "}\r\n\r\n7\n{\n" + receipt + `, "tokens": -1}`}, ".loop/receipts/a.jsonl:3 invalid_record, .loop/receipts/a.jsonl:4 invalid_json, .loop/receipts/a.jsonl:5 schema_violation"},
		"numbers":             {tasks(`, "attempts": 2.0`, `, "attempts": true`, `, "attempts": 1e999999999`), "TASKS.json:3 schema_violation, TASKS.json:4 schema_violation"},
		"list as id":          {tasks(`, "id": [], "depends_on": [{}]`), "TASKS.json:2 schema_violation, TASKS.json:2 schema_violation"},
		"cycle":               {tasks(`, "depends_on": ["T2"]`, `, "depends_on": ["T3"]`, `, "depends_on": ["T1"]`), "TASKS.json:4 dependency_cycle"},
		"needs itself":        {tasks(`, "depends_on": ["T1"]`), "TASKS.json:2 dependency_cycle"},
		"diamond":             {tasks(`, "depends_on": ["T2", "T3"]`, `, "depends_on": ["T3"]`, ""), ""},
		"missing dependency":  {tasks("", `, "depends_on": ["T9"]`), "TASKS.json:3 missing_dependency"},
		"duplicate":           {tasks("", `, "id": "T1"`), "TASKS.json:3 duplicate_task"},
		"done":                {tasks(`, "status": "done", "evidence": []`), "TASKS.json:2 done_without_evidence"},
		"verify outside":      {tasks(`, "verify": "a/../../check"`), "TASKS.json:2 unresolved_task_verify"},
		"evidence outside":    {tasks(`, "evidence": ["../a b"]`, `, "evidence": "/a"`), "TASKS.json:2 outside_workspace, warning TASKS.json:3 outside_workspace"},
		"stub":                {files{"scripts/verify-full.sh": "#!/bin/sh\n# Stub: later"}, "scripts/verify-full.sh:2 stub_verify_script"},
		"success":             {ended(`, "evidence": ["TASKS.json:2", "CI was green", "https://example.invalid/1", "old/state.json"]`), ""},
		"criterion false":     {ended(`, "criteria_met": {"a": true, "b/c": false}`), ".loop/terminal_state.json:2 contradictory_terminal"},
		"criterion mistyped":  {ended(`, "criteria_met": {"a": true, "b/~ %": 1}`), ".loop/terminal_state.json:2 schema_violation"},
		"evidence gone":       {ended(`, "evidence": ["gone.json"]`), ".loop/terminal_state.json:2 contradictory_terminal"},
		"pair disagrees":      {ended(`, "state": "FailedBudget"`), ".loop/terminal_state.json:2 contradictory_terminal"},
		"pair half written":   {files{terminalFile: terminalWith("")}, "warning .loop/state.json:1 unfinished_terminal"},
		"yes is true":         {manifest("policies: {plan_then_execute: yes, repair_cap: 1_0}"), ""},
		"quoted yes is text":  {manifest("policies:\n  plan_then_execute: 'yes'"), ".loop/manifest.yaml:6 schema_violation"},
		"off is no name":      {manifest("loop: off"), ".loop/manifest.yaml:5 schema_violation"},
		"a date is no name":   {manifest("loop: 2026-01-02"), ".loop/manifest.yaml:5 schema_violation"},
		"text in YAML 1.1":    {manifest("approval_gates: [1e3, 0o7, 089, y, !!str 1]"), ""},
		"infinite cap":        {manifest("policies: {plan_then_execute: on, repair_cap: .inf}"), ".loop/manifest.yaml:5 schema_violation"},
		"merge":               {manifest("a: &a {plan_then_execute: no, repair_cap: x}\npolicies: {repair_cap: 1, <<: *a}"), ""},
		"malformed YAML":      {manifest("a: b: c"), ".loop/manifest.yaml:5 schema_violation"},
		"second document":     {manifest("---\na: b"), ".loop/manifest.yaml:5 schema_violation"},
		"alias within itself": {manifest("a: &a [*a]"), ".loop/manifest.yaml:5 schema_violation"},
		"merge within itself": {manifest("a: &a {<<: *a}"), ".loop/manifest.yaml:5 schema_violation"},
	} {
		same(t, name, located(Doctor(sound(c.files))), c.want)
	}
}

func TestAliasesAreBounded(t *testing.T) {
	problems := Doctor(sound(files{manifestFile: manifestWith(aliasBomb())}))
	if len(problems) != 1 || problems[0].Line < 5 || !strings.Contains(problems[0].Message, "without bound") {
		t.Error(problems)
	}
}

func TestProblemsOfAKindAreBounded(t *testing.T) {
	problems := Doctor(sound(files{evidence.RolloutPath: strings.Repeat("x\n", 500)}))
	same(t, "count, and the last says so", []any{len(problems), strings.Contains(problems[len(problems)-1].Message, "left out")}, []any{maxOfAKind, true})
}

func TestLifecycle(t *testing.T) {
	for want, changes := range map[string]files{
		"running":            {statePath: stateWith(`, "iteration_id": false`)},
		"planned":            {statePath: stateWith(`, "iteration_id": 0`)},
		"unknown":            {statePath: "[]"},
		"terminated:unknown": {terminalFile: "{"},
		"terminated:Over":    {terminalFile: `{"state": "Over"}`, statePath: stateWith(`, "terminal_state": "Succeeded"`)},
		"terminated:Gone":    {statePath: stateWith(`, "terminal_state": "Gone"`)},
	} {
		same(t, "lifecycle", examine(sound(changes)).lifecycle(), want)
	}
}

// FuzzReaders puts any bytes in the place of each file in turn.
func FuzzReaders(f *testing.F) {
	places := []string{
		manifestFile, statePath, "TASKS.json", terminalFile, "RUNLOG.md", "SPEC.md", "scripts/verify-fast",
		".loop/repair/1.json", ".loop/artifacts/verify-1.json", ".loop/receipts/a.jsonl", evidence.RolloutPath,
	}
	for i, seed := range []string{
		manifestWith("a: &a {b: [0x1, 1:30, 1.5e+3]}\nc: {<<: [*a]}"), stateWith(""), tasksWith(`, "depends_on": ["T2"]`, `, "verify": "a/b"`), terminalWith(""),
		"## Iteration 1:\nOutcome: terminal verify-2.json", "# Success criteria\n- REPLACE", `env python3 "$(pwd)/holdout_gate.py" 2>&1 | tee x`,
		repairOf(0, 1), verdictOf(1, true), `{"cost_usd": 1e308}` + "\n" + `{"cost_usd": 1e308}`, `{"id": "a", "score": null}`,
	} {
		f.Add(uint8(i), seed)
	}
	f.Fuzz(func(t *testing.T, place uint8, text string) {
		tree := sound(files{".loop/verify-2.json": `{"passed": true}`, "scripts/holdout_gate.py": "pass", places[int(place)%len(places)]: text})
		for _, issue := range Issues("/", Doctor(tree), "error") {
			if issue.Fix == "" || issue.Path == "" || issue.Line > len(text)+2 {
				t.Errorf("not located, or with no fix: %+v", issue)
			}
		}
		m, _ := measureContract(newReader(tree), "")
		if score := inspect(newReader(tree)).Score; score < 0 || score > 100 || m.FalseCompletions > m.Claims || !marshals(m) {
			t.Errorf("score %d, metrics %+v", score, m)
		}
	})
}

func TestDoctorSaysWhatItDidNotCheck(t *testing.T) {
	d := examine(sound(files{
		eventsPath:              "SQLite",
		".loop/evidence/a.json": `{"schema": "loop-engineer/evidence@1"}`,
		".loop/evidence/b.json": `{"schema": "loop-engineer/evidence@1"}`,
		".loop/seal.jsonl":      `{"sha256": "00"}` + "\n{}",
		".loop/notes.json":      `{"schema": "mine"}`,
		statePath:               stateWith(`, "terminal_state": "Succeeded"`),
		terminalFile:            terminalWith(`, "evidence": ["sha256:` + strings.Repeat("a1", 32) + `"]`),
	}))
	d.warnOfUnchecked()
	same(t, "problems", located(d.problems), "warning .loop/events.db:1 unchecked_evidence, "+
		"warning .loop/terminal_state.json:1 unchecked_evidence, warning .loop/evidence/a.json:1 unchecked_evidence, "+
		"warning .loop/seal.jsonl:1 unchecked_evidence")
	d = examine(sound(nil))
	d.warnOfUnchecked()
	same(t, "a contract of 0.7.0", located(d.problems), "")
}

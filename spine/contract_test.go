package spine

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// contractWith reads a contract of one task, with files added or replaced.
func contractWith(changes ...string) *Spine {
	files := fstest.MapFS{}
	changes = append([]string{contractState, "{}", "TASKS.json", tasksOf(`"status": "pending"`)}, changes...)
	for i := 0; i < len(changes); i += 2 {
		files[changes[i]] = &fstest.MapFile{Data: []byte(changes[i+1])}
	}
	return Read(files, files, Paths{}, time.Now())
}

func tasksOf(fields string) string {
	return `{"tasks": [{"id": "A", "criterion_ref": "1", ` + fields + `}]}`
}

func TestNoBudgetIsPassedOverInSilence(t *testing.T) {
	laughs := "a0: &a0 {cost_budget: 1}\n"
	for n := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d {x: *a%d, y: *a%[2]d}\n", n+1, n)
	}
	for manifest, want := range map[string]string{
		"cost_budget: {usd: 1}\ntime_budget: {minutes: 5}":     "1000000 300",
		"outputs: {a: &b {cost_budget: 1}}\ninputs: {<<: *b}":  "1000000 0",
		"budgets: {time: 1h30m, cost: unlimited}":              "0 5400",
		"cost_budget: 2\ninputs: {max_cost_usd: 3}":            "2000000 0",
		"inputs: {approval_policy: 'REPLACE: x', max_load: 3}": "0 0",
		"cost_budget: {amount: 1}":                             "0 0 unknown_budget invalid_value",
		"time_budget: 90":                                      "0 0 invalid_value",
		"budget: 5":                                            "0 0 unknown_budget",
		"budgets: &b {cost: 1, again: *b}":                     "1000000 0",
		laughs:                                                 "1000000 0",
	} {
		m, problems := readManifest(newSource("m", []byte(manifest), ""))
		got := fmt.Sprint(m.totals[budget.RunCost].Value, m.totals[budget.RunSeconds].Value)
		for _, problem := range problems {
			got += " " + problem.Code
		}
		if got != want {
			t.Errorf("%.60q gives %q, want %q", manifest, got, want)
		}
	}
	m, _ := readManifest(newSource("m", []byte("policies: {repair_cap: 0x3, plan_then_execute: on}\ninputs: {repair_cap: integer, plan_then_execute: bool}"), ""))
	if m.RepairCap != 3 || !m.Plans {
		t.Errorf("the policies are read as %+v", m)
	}
}

func TestSuccessNeedsEvidenceThatHolds(t *testing.T) {
	for evidence, want := range map[string]string{
		`"the tests passed"`:                     "true [the tests passed] 7",
		`"logs/gone.txt"`:                        "false [] 7",
		`".loop/artifacts/verify-red.json"`:      "false [] 7",
		`["verify-red.json", "verify-ok.json"]`:  "true [verify-ok.json] 2",
		`["logs/gone.txt", "RUNLOG.md#heading"]`: "true [RUNLOG.md#heading] 7",
	} {
		s := contractWith("TASKS.json", tasksOf(`"status": "done", "evidence": `+evidence), "RUNLOG.md", "## Iteration 7\n",
			bundlesDir+"/verify-red.json", `{"iteration_id": 3, "outcome": "FAIL"}`, bundlesDir+"/verify-ok.json", `{"iteration": 2, "passed": true}`)
		s.End("Succeeded", "", false)
		if end := s.Contract.ending; fmt.Sprint(end.Criteria["1"], end.Evidence, end.Iteration) != want {
			t.Errorf("%s ends as %+v, want %s", evidence, end, want)
		}
	}
}

func TestACriterionWithoutATaskIsNotMet(t *testing.T) {
	for spec, want := range map[string]string{
		"## Success Criteria:\r\n1. a\r\n   3. part\r\n2) b\r\n## Steps\r\n4. c\r\n": "map[1:true 2:false] 1",
		"## Success criteria\n1. a\n2. REPLACE: b\n":                                 "map[1:true] 0",
		"## Success criteria\n2. b\n3. c\n":                                          "map[1:true] 0",
	} {
		s := contractWith("TASKS.json", tasksOf(`"status": "done", "evidence": "seen"`), "SPEC.md", spec)
		if got := fmt.Sprint(s.Criteria(), len(s.Problems)); got != want {
			t.Errorf("%q gives %s, want %s", spec, got, want)
		}
	}
}

func TestAContractGoesOnFromAnotherTool(t *testing.T) {
	s := contractWith("TASKS.json", tasksOf(`"status": "active", "attempts": 5`), bundlesDir+"/verify-A-4.json", "{}",
		".loop/manifest.yaml", "budgets: {cost: 5, tokens: 100, time: 1h}\n",
		receiptsDir+"/run.jsonl", `{"cost_usd": 2, "tokens": 30.0, "ts": "yesterday"}`,
		contractState, "{\n\t\"budget_remaining\": { \"cost\": \"$5\", \"minutes\": 60 },\n\t\"iteration_id\": \"3\"\n}\n")
	s.Ledger.Items = []Record{{Key: Key{"default", "A"}, Status: Open, Attempts: 1}}
	s.Append(Entry{Item: "A", Outcome: Failed, Duration: 90 * time.Second})
	files := s.Changes()
	for name, want := range map[string]string{
		"TASKS.json": tasksOf(`"status": "pending", "attempts": 6`),
		contractState: "{\n\t\"budget_remaining\": { \"cost\": 3, \"minutes\": 58.5, \"tokens\": 70 },\n\t\"iteration_id\": \"5\",\n" +
			"\t\"state\": \"queue-tasks\",\n\t\"plan_version\": 1\n}\n",
	} {
		if got := string(files[name]); got != want || s.Problems != nil {
			t.Errorf("%s is\n%s\nwant\n%s\n%v", name, got, want, s.Problems)
		}
	}

	s = contractWith(".loop/terminal_state.json", `{"state": "FailedBudget"}`)
	if files := s.Changes(); len(files) != 1 || !strings.Contains(string(files[contractState]), `"terminal_state": "FailedBudget"`) {
		t.Errorf("a half-written ending is finished as %q", files)
	}
}

func TestOnlyAContractsChecksAreDenied(t *testing.T) {
	s := contractWith("TASKS.json", tasksOf(`"verify": "./checks/a.sh && sh test.sh; python3 checkout.py; pytest check_b.py; sh check-new.sh"`),
		"checks/a.sh", "", "test.sh", "", "checkout.py", "", "check_b.py", "")
	var denied []string
	for _, rule := range s.Constraints.Deny[4:] {
		denied = append(denied, rule.Text)
	}
	if got := fmt.Sprint(denied); got != "[/checks/a.sh /test.sh]" {
		t.Errorf("beside the contract's own scripts, %s are denied", got)
	}
}

func TestArchivingGivesAContractNoTimeBack(t *testing.T) {
	s := contractWith()
	now := time.Now()
	for range 200 {
		s.Append(Entry{At: now, Beat: "b", Status: "completed", Duration: time.Second})
	}
	s = contractWith(".loop/manifest.yaml", "time_budget: 5m", dotLog, string(s.Changes()[dotLog]))
	s.Archive(now, time.Hour)
	if left := s.Left()[budget.RunSeconds].Value; left != 100 || len(s.Changes()) > 0 {
		t.Errorf("%d seconds are left, and %d files change", left, len(s.Changes()))
	}
}

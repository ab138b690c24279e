package contract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func marshals(m Metrics) bool {
	_, err := json.Marshal(m)
	return err == nil
}

func repairOf(before, after float64) string {
	return fmt.Sprintf(`{"verification_before": {"score": %g}, "verification_after": {"score": %g}, "productive": %t}`, before, after, after > before)
}

func verdictOf(iteration int, held bool) string {
	return fmt.Sprintf(`{"iteration_id": %d, "verdict": "v", "visible": [{"id": 1, "passed": true}], "holdout": [{"id": 2, "passed": %t}], `+
		`"passed_visible": true, "passed_holdout": %[2]t, "false_completion": %t}`, iteration, held, !held)
}

// run measures a history. Each iteration is its log's token and, after a space, its bundle's score: 1 is green.
func run(more files, iterations ...string) Metrics {
	all := files{"RUNLOG.md": "# Log\n"}
	for i, iteration := range iterations {
		token, score, verified := strings.Cut(iteration, " ")
		all["RUNLOG.md"] += fmt.Sprintf("## Iteration %d: today\n### Outcome\n%s\n", i+1, token)
		if verified {
			all[fmt.Sprintf(".loop/artifacts/verify-%d.json", i+1)] = fmt.Sprintf(`{"iteration_id": %d, "task": "a", "score": %s, "passed": %t}`, i+1, score, score == "1")
		}
	}
	for name, text := range more {
		all[name] = text
	}
	m, _ := measureContract(newReader(sound(all)), "")
	return m
}

func TestClaims(t *testing.T) {
	const green = `{"task": "a", "outcome": "pass"}`
	for name, c := range map[string]struct {
		m    Metrics
		want [2]int // claims, false ones
	}{
		"clean, red and unproved": {run(nil, "task_passed 1", "Succeeded 0", "terminal"), [2]int{3, 2}},
		"failed ending":           {run(nil, "terminal:FailedBudget"), [2]int{0, 0}},
		"ending with no id":       {run(files{terminalFile: terminalWith("")}, "task_passed 1"), [2]int{1, 0}},
		"ending alone":            {run(files{terminalFile: terminalWith("")}), [2]int{1, 1}},
		"ending cites a red":      {run(files{terminalFile: terminalWith(`, "iteration_id": 2, "evidence": ["x/verify-1.json"]`)}, "failed 0", "task_passed 1"), [2]int{1, 1}},
		"progress mended":         {run(files{".loop/verify-g.json": green}, "advanced,verify-g.json 0", "replan 1"), [2]int{1, 0}},
		"progress not mended":     {run(files{".loop/verify-g.json": green}, "advanced,verify-g.json 0"), [2]int{1, 1}},
		"archived":                {run(files{".loop/archive/verify-g.json": green}, "task_passed,verify-g.json"), [2]int{1, 1}},
	} {
		same(t, name, [2]int{c.m.Claims, c.m.FalseCompletions}, c.want)
	}
	same(t, "tokens", run(nil, "replanned", "approval_requested", "Fine", "fine").Provenance.Unrecognized, []string{"fine"})
	same(t, "unmatched", run(files{".loop/verify-g.json": green}).Provenance.Unmatched, []string{"verify-g.json"})
}

func TestRepairs(t *testing.T) {
	repair := func(text string) files { return files{".loop/repair/1.json": text} }
	for name, c := range map[string]struct {
		m    Metrics
		want [4]int // counted, productive, rejected, unanchored
	}{
		"to green":          {run(repair(repairOf(0, 1)), "failed 0", "task_passed 1"), [4]int{1, 1, 0, 0}},
		"less red":          {run(repair(repairOf(0, .5)), "failed 0", "failed 0.5"), [4]int{1, 1, 0, 0}},
		"as red":            {run(repair(repairOf(0, 0)), "failed 0", "failed 0"), [4]int{1, 0, 0, 0}},
		"one bundle twice":  {run(repair(repairOf(0, 0)), "failed 0"), [4]int{0, 0, 1, 0}},
		"in the wrong turn": {run(repair(repairOf(0, .5)), "failed 0.5", "failed 0"), [4]int{0, 0, 1, 0}},
		"worse":             {run(repair(repairOf(.5, 0)), "failed 0.5", "failed 0"), [4]int{1, 0, 0, 0}},
		"no scores":         {run(repair(repairOf(0, 1))), [4]int{1, 1, 0, 1}},
		"a rollout":         {run(repair(`{"score": 1, "score_delta": 1, "productive": true}`)), [4]int{0, 0, 1, 0}},
	} {
		same(t, name, [4]int{c.m.Repairs, c.m.ProductiveRepairs, len(c.m.Provenance.Rejected), len(c.m.Provenance.Unanchored)}, c.want)
	}
}

func TestMethodsAreComparedOnTheSameClaims(t *testing.T) {
	caught := run(files{".loop/a.json": verdictOf(1, false), ".loop/b.json": verdictOf(2, true)}, "task_failed 1", "task_passed 1")
	same(t, "caught before it was claimed", []any{*caught.Provenance.HoldoutRate, *caught.Provenance.MethodsAgree}, []any{.5, true})
	crossed := run(files{".loop/a.json": verdictOf(1, false), ".loop/b.json": verdictOf(2, true)}, "task_passed 1", "task_passed 0")
	same(t, "equal rates by chance", *crossed.Provenance.MethodsAgree, false)
}

func TestEvidenceBacked(t *testing.T) {
	for line, want := range map[string]bool{
		`make && echo "a; holdout_gate"`: false, "# holdout_gate": false, "echo next; python3 -m holdout_gate": true,
	} {
		same(t, line, run(files{"scripts/holdout_gate.py": "pass", "scripts/verify-fast": line}).EvidenceBacked, want)
	}
}

func TestMeasureTakesAnyClaims(t *testing.T) {
	tree := sound(files{
		".loop/artifacts/verify-a-7.json": `{"iteration_id": 7, "outcome": "PASS"}`,
		".loop/receipts/a.jsonl":          `{"cost_usd": 0.5}` + "\n" + `{"cost_usd": true}` + "\n" + `{"cost_usd": 1}` + "\n{",
	})
	m, problems := Measure(tree, "kiln", Claims{Completed: []string{"7", "8", "7"}})
	same(t, "figures", []any{m.FalseCompletionRate, *m.CostPerSuccess, located(problems)}, []any{.5, 1.5, "warning .loop/receipts/a.jsonl:4 invalid_json"})
}

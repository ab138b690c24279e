package contract

import "testing"

func TestScore(t *testing.T) {
	const base = 64 // verification, planning and the endings
	script := func(text string) files { return files{"TASKS.json": "", "scripts/verify-x": text} }
	gate := func(name, text string) files { return files{"scripts/anti_cheat.py": "pass", name: text} }
	for name, c := range map[string]struct {
		files files
		want  int
	}{
		"base":              {nil, base},
		"criteria":          {files{"SPEC.md": "## Success Criteria:\r\n1) REPLACE\r\n* Replacements work\r\n"}, base + 12},
		"unfilled":          {files{"SPEC.md": "### SUCCESS CRITERIA:\n+ replace\n2. Replace: x\n# Next\n- real"}, base},
		"gates":             {files{manifestFile: manifestWith("approval_gates: [deploy]")}, base + 10},
		"no gates":          {files{manifestFile: manifestWith("approval_gates: []")}, base},
		"prose can't plan":  {files{manifestFile: manifestWith("policies: {plan_then_execute: off}"), "WORKFLOW.md": "plan-then-execute"}, base - 10},
		"endings in prose":  {files{manifestFile: "# failedbudget", "loop-contract.md": "Succeeded"}, 14 + 11},
		"only options":      {script("set -eu\n{ echo hi\nexit 0"), base - 14},
		"options, and work": {script("set -e; make"), base},
		"wired":             {gate("SPEC.md", "holdout_gate"), base + 7},
		"logged":            {gate("RUNLOG.md", "anti_cheat.py: Exit 0"), base + 14},
		"log has no result": {gate("RUNLOG.md", "anti_cheat.py passes"), base},
		"receipt":           {gate(".loop/receipts/a.jsonl", `{"anti_cheat": "clean"}`), base + 14},
		"broken receipt":    {gate(".loop/receipts/a.jsonl", `{"anti_cheat": "clean"`), base},
		"capped":            {files{"loop-contract.md": "success_criteria, approval gate"}, withoutGate},
	} {
		same(t, name, inspect(newReader(sound(c.files))).Score, c.want)
	}
}

func TestRunsGate(t *testing.T) {
	r := newReader(sound(files{"scripts/holdout_gate.py": "pass"}))
	for line, want := range map[string]bool{
		"holdout_gate.py":                    true,
		"./scripts/holdout_gate.py>out 2>&1": true,
		"make && { time nice python3.12 -u 'scripts/holdout_gate.py'; }": true,
		"2>/dev/null uv run ~/anti_cheat.py":                             true,
		`exec "$ROOT/anticheat_scan.py"`:                                 true,
		`python3 "$(dirname "$0")/holdout_gate.py"`:                      true,
		"./holdout_gate.py":                                              false,
		"python3 anti_cheat.py":                                          false,
		"python3 x.py &> scripts/holdout_gate.py":                        false,
		"sh x # scripts/holdout_gate.py":                                 false,
		"wc scripts/holdout_gate.py":                                     false,
		`echo "next; python3 scripts/holdout_gate.py"`:                   false,
	} {
		same(t, line, r.runsGate(line), want)
	}
}

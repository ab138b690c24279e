package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkGrowth times status, which also makes the next beat's choice, on a long list and on a tenth of it.
func BenchmarkGrowth(b *testing.B) {
	binary := builtBinary(b)
	const queue = "## Queue\n\n- [ ] **T1** — Paint\n"
	const agent = "engine: {name: command, run: 'true'}\n"
	for _, c := range []struct {
		name  string
		size  int
		files func(n int) map[string]string
		want  string // in the output, to show that the whole of the work was done
	}{
		{"budget-loops", 20_000, func(n int) map[string]string {
			loops := numbered(n, "  loop-%d: {daily: {max_runs: 2}}\n")
			return map[string]string{".loop/budget.md": "daily: {max_runs: 9}\nloops:\n" + loops}
		}, "works on"},
		{"budget-rows", 20_000, func(n int) map[string]string {
			rows := numbered(n/2, "| a%d | 2 |\n| b%[1]d | now and then |\n")
			return map[string]string{".loop/budget.md": "| Loop | Max runs/day |\n|--|--|\n" + rows}
		}, "works on"},
		{"verify", 40_000, func(n int) map[string]string {
			return map[string]string{".loop/config.yaml": agent + "verify:\n" + numbered(n, "  c%d: make t%[1]d\n")}
		}, "works on"},
		{"verify-all-wrong", 40_000, func(n int) map[string]string {
			return map[string]string{".loop/config.yaml": agent + "verify:\n" + numbered(n, "  c%d: [make]\n")}
		}, "cannot be a list"},
		{"chain", 10_000, func(n int) map[string]string { return chainOfTasks(n, 0) }, "works on"},
		{"chain-half-done", 10_000, func(n int) map[string]string { return chainOfTasks(n, n/2) }, "works on"},
		{"chain-done", 10_000, func(n int) map[string]string { return chainOfTasks(n, n) }, "ended as Succeeded"},
	} {
		b.Run(c.name, func(b *testing.B) {
			status := func(n int) []string {
				folder := b.TempDir()
				writeFiles(b, folder, map[string]string{".loop/state.md": queue, ".loop/config.yaml": agent + "verify: {test: make}\n"})
				writeFiles(b, folder, c.files(n))
				// A config with errors makes status exit with 2.
				args := []string{"sh", "-c", `"$0" -C "$1" status --local --json; [ $? -le 2 ]`, binary, folder}
				if out, _ := exec.Command(args[0], args[1:]...).Output(); !strings.Contains(string(out), c.want) {
					b.Fatalf("no %q in: %s", c.want, out[max(0, len(out)-600):])
				}
				return args
			}
			compare(b, "times", status(c.size), status(c.size/10))
		})
	}
}

func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func writeFiles(b *testing.B, folder string, files map[string]string) {
	for name, text := range files {
		name = filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(name), 0o755) != nil || os.WriteFile(name, []byte(text), 0o644) != nil {
			b.Fatal("cannot write ", name)
		}
	}
}

// chainOfTasks gives a contract in which each task depends on the one before, and serves a criterion of its own.
// Of those that are done, every other one is so in the ledger, and the rest in TASKS.json.
func chainOfTasks(n, done int) map[string]string {
	var tasks []string
	var records strings.Builder
	for i := range n {
		needs := fmt.Sprintf(`"T%d"`, i-1)
		if i == 0 {
			needs = ""
		}
		status := "pending"
		if i < done && i%2 == 0 {
			status = "done"
		} else if i < done {
			fmt.Fprintf(&records, "- {loop: default, id: T%d, title: Paint, status: done}\n", i)
		}
		tasks = append(tasks, fmt.Sprintf(`{"id": "T%d", "title": "Paint", "verify": "make", "criterion_ref": "%[1]d", `+
			`"status": %q, "depends_on": [%s], "attempts": 0, "evidence": "seen to work"}`, i, status, needs))
	}
	return map[string]string{
		"TASKS.json":        `{"schema": "loop-engineer/tasks@1", "tasks": [` + strings.Join(tasks, ",\n") + "]}",
		"SPEC.md":           "## Success criteria\n\n" + numbered(n, "%d. It works\n"),
		"RUNLOG.md":         "# Log\n",
		".loop/ledger.yaml": "version: 1\nitems:\n" + records.String(),
		".loop/state.json": `{"schema": "loop-engineer/state@1", "iteration_id": 0, "state": "intake", ` +
			`"plan_version": 1, "budget_remaining": {}}`,
		".loop/manifest.yaml": "schema: loop-engineer/manifest@1\nloop: kiln\npolicies: {plan_then_execute: false}\n" +
			"terminal_states: [Succeeded, FailedUnverifiable, FailedBlocked, FailedBudget, FailedSafety, " +
			"FailedSpecGap, AbortedByHuman]\n",
	}
}

package contract

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/spine"
)

// files are changes to a sound contract. An empty text removes the file.
type files map[string]string

const (
	manifestFile = ".loop/manifest.yaml"
	terminalFile = ".loop/terminal_state.json"
)

func manifestWith(lines string) string {
	return "schema: loop-engineer/manifest@1\nloop: kiln\npolicies: {plan_then_execute: true}\nterminal_states: [" + strings.Join(endings(), ", ") + "]\n" + lines
}

// Of two equal keys in JSON the last counts, so each of these takes fields that replace its own.
func stateWith(fields string) string {
	return `{"schema": "loop-engineer/state@1", "iteration_id": 1, "state": "plan", "plan_version": 1, "budget_remaining": {}` + fields + "}"
}

func terminalWith(fields string) string {
	return `{"schema": "loop-engineer/terminal@1", "state": "Succeeded", "criteria_met": {"a": true}, "evidence": ["TASKS.json"], "false_completion": false` + fields + "}"
}

// tasksWith puts task N on line N+1.
func tasksWith(tasks ...string) string {
	for i, fields := range tasks {
		tasks[i] = fmt.Sprintf(`{"id": "T%d", "title": "Fire", "verify": "make", "criterion_ref": "a", "status": "pending", `+
			`"depends_on": [], "attempts": 0, "evidence": null%s}`, i+1, fields)
	}
	return `{"schema": "loop-engineer/tasks@1", "tasks": [` + "\n" + strings.Join(tasks, ",\n") + "]}"
}

func sound(changes files) fstest.MapFS {
	tree := fstest.MapFS{}
	for _, layer := range []files{{manifestFile: manifestWith(""), statePath: stateWith(""), "TASKS.json": tasksWith(""), "RUNLOG.md": "# Log\n"}, changes} {
		for name, text := range layer {
			tree[name] = (&fstest.MapFile{Data: []byte(text)})
			if text == "" {
				delete(tree, name)
			}
		}
	}
	return tree
}

func located(problems spine.Problems) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%s %s:%d %s", p.Severity, p.File, p.Line, p.Code), "error "))
	}
	return strings.Join(lines, ", ")
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

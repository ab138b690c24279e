package config

import (
	"strings"
	"testing"
)

func TestAPlanGateWithoutAPlanGetsAWarning(t *testing.T) {
	const gate = "gates: {plan_gate: {on_plan: ask}}\n"
	const command = "engine: {name: command, run: ./agent.sh}\n"
	for text, want := range map[string]int{
		gate:                                      0,
		gate + "plan: false\n":                    1,
		gate + command:                            1,
		gate + command + "loops: {docs: {}}\n":    1,
		gate + command + "plan: true\n":           0,
		command + "autonomy: {preset: ownership}": 0,
	} {
		_, problems := load(text)
		if len(problems) != want || problems.Err() != nil {
			t.Errorf("%q: got %v, want %d warnings", text, problems, want)
		} else if want > 0 && (problems[0].Line != 1 || !strings.Contains(problems[0].Message, "set plan: true")) {
			t.Errorf("%q: got %v", text, problems)
		}
	}
}

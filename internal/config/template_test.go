package config

import (
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/spine"
)

func TestTheTemplateReadsBack(t *testing.T) {
	for _, text := range []string{"echo a: b # c", "[ -f x ]", "! true", "true", "a\nlevel: L3", "a\u2028b\x1b"} {
		found := project.Conventions{
			Tools:       []string{"tool"},
			Setup:       []string{text},
			Fix:         []string{text},
			Verify:      []project.Command{{Name: "1", Run: text}},
			FullHistory: true,
		}
		for _, engine := range Engines() {
			loop := mustLoop(t, string(Template(engine, found)), DefaultLoop)
			sameCommands := slices.Equal(loop.Setup, []string{"tool", text}) && slices.Equal(loop.Fix, found.Fix) &&
				slices.Equal(loop.Verify.List, []spine.Command{{Name: "1", Run: text}})
			if !sameCommands || loop.Engine.Name != engine || !loop.FullHistory() {
				t.Errorf("%q with %s reads back as %+v", text, engine, loop)
			}
		}
	}
}

func TestTheExampleIsAConfig(t *testing.T) {
	if loop := mustLoop(t, ExampleCommands, DefaultLoop); len(loop.Verify.List) != 2 {
		t.Errorf("got the checks %v", loop.Verify.List)
	}
}

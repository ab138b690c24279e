package starter

import (
	"slices"
	"strings"
	"testing"
)

func TestInitKeepsFormattersOffTheLoopsFiles(t *testing.T) {
	checkedBy := func(command string) string {
		return "-- package.json --\n" + `{"scripts": {"lint": "` + command + `", "test": "jest"}}` + "\n"
	}
	prettier := checkedBy("prettier --check .")
	for name, c := range map[string]struct {
		files               string
		writes, asks, warns bool
	}{
		"no ignore file":    {files: prettier, writes: true},
		"one that is kept":  {files: prettier + "-- .prettierignore --\ndist\n", asks: true},
		"one that has them": {files: prettier + "-- .prettierignore --\n.loop\n"},
		"another formatter": {files: checkedBy("biome ci"), warns: true},
		"no formatter":      {files: checkedBy("eslint .")},
	} {
		done := initIn(t, c.files)
		writes := slices.Contains(done.Written, ".prettierignore")
		asks := len(done.Add) == 1 && done.Add[0].Lines == ".loop/\n"+ownWorkflows
		warns := strings.Contains(strings.Join(done.Warnings, ""), "have it ignore .loop/")
		if writes != c.writes || asks != c.asks || warns != c.warns {
			t.Errorf("%s: got %+v", name, done)
		}
	}
}

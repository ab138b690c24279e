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
	inCI := func(step string) string {
		return "-- go.mod --\nmodule m\n-- .github/workflows/lint.yml --\n" +
			"on: push\njobs: {lint: {runs-on: ubuntu-latest, steps: [{" + step + "}]}}\n"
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
		"a command of CI's": {files: inCI("run: editorconfig-checker"), warns: true},
		"an action of CI's": {files: inCI("uses: acme/action-yamllint@v3"), warns: true},
		"none in CI":        {files: inCI("run: go vet ./...")},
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

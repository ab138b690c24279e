package action

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// manifest is an action.yml.
type manifest struct {
	Inputs  map[string]struct{ Description, Default string }
	Outputs map[string]struct{ Description, Value string }
	Runs    struct {
		Steps []struct {
			ID, Run string
			Env     map[string]string
		}
	}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readManifest(t *testing.T, name string) (m manifest) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, name)), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

// inputsRead lists the inputs that this package's source asks for.
func inputsRead(t *testing.T) (names []string) {
	files, _ := filepath.Glob("*.go")
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		for _, call := range regexp.MustCompile(`\.input\("(.+?)"\)`).FindAllStringSubmatch(readFile(t, file), -1) {
			names = append(names, call[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestManifestsMatchTheCode(t *testing.T) {
	r, read := fileRunner(t, "GITHUB_OUTPUT")
	Run(t.Context(), r.environ, &strings.Builder{})
	inputs := inputsRead(t)
	outputs := slices.Sorted(maps.Keys(readOutputs(t, read())))
	for _, name := range []string{"../action.yml", "host/action.yml"} {
		m := readManifest(t, name)
		if got := slices.Sorted(maps.Keys(m.Inputs)); !slices.Equal(got, inputs) {
			t.Errorf("%s has the inputs %q, and the code reads %q", name, got, inputs)
		}
		if got := slices.Sorted(maps.Keys(m.Outputs)); !slices.Equal(got, outputs) {
			t.Errorf("%s has the outputs %q, and the code writes %q", name, got, outputs)
		}
	}
}

func TestHostActionPassesEverythingThrough(t *testing.T) {
	docker := readManifest(t, "../action.yml")
	host := readManifest(t, "host/action.yml")
	if !maps.Equal(docker.Inputs, host.Inputs) {
		t.Errorf("the inputs differ:\n%q\n%q", docker.Inputs, host.Inputs)
	}
	last := host.Runs.Steps[len(host.Runs.Steps)-1]
	for name := range host.Inputs {
		var r runner
		for variable, value := range last.Env {
			r.environ = append(r.environ, variable+"="+value)
		}
		if got := r.input(name); got != "${{ inputs."+name+" }}" {
			t.Errorf("the input %s arrives as %q", name, got)
		}
	}
	for name, output := range host.Outputs {
		if output.Value != "${{ steps."+last.ID+".outputs."+name+" }}" {
			t.Errorf("the output %s is %q", name, output.Value)
		}
	}
	for _, step := range host.Runs.Steps {
		if strings.Contains(step.Run, "${{") || !strings.HasPrefix(step.Run, "exec ") {
			t.Errorf("want an exec with no expression; got %q", step.Run)
		}
	}
}

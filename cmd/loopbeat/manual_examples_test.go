package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/yuin/goldmark/ast"
	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/starter"
	"github.com/loopbeat/loopbeat/spine"
)

// actionFile is action.yml, which the tests of the action hold to the code.
type actionFile struct {
	Inputs, Outputs map[string]struct{ Default string }
}

func readActionFile(t *testing.T) (action actionFile) {
	if err := yaml.Unmarshal(projectFile(t, "action.yml"), &action); err != nil {
		t.Fatal(err)
	}
	return action
}

func TestManualListsInputsAndOutputs(t *testing.T) {
	action := readActionFile(t)
	manual := readPage(t, "docs/action.md")
	agree(t, "docs/action.md, inputs", manual.names("Input"), slices.Collect(maps.Keys(action.Inputs)))
	agree(t, "docs/action.md, outputs", manual.names("Output"), slices.Collect(maps.Keys(action.Outputs)))
	for _, row := range manual.rows("Input") {
		if want := action.Inputs[row[0][0]].Default; strings.Join(row[1], "") != want && !strings.HasPrefix(want, "${{") {
			t.Errorf("docs/action.md: the default of %s is %q, not %q", row[0][0], want, row[1])
		}
	}
}

func TestManualExamplesAreRead(t *testing.T) {
	for _, p := range readManual(t) {
		for _, block := range nodesIn[*ast.FencedCodeBlock](p.Node) {
			var err error
			switch strings.ToLower(string(block.Language(p.source))) {
			case "":
				err = errors.New("this block names no language, so it could be YAML that is not checked")
			case "yaml", "yml":
				err = readExample(t, block.Lines().Value(p.source))
			}
			if err != nil {
				t.Errorf("%s:%d: %v", p.name, bytes.Count(p.source[:block.Lines().At(0).Start], []byte("\n")), err)
			}
		}
	}
}

// readExample tells an example's kind by its keys, and gives it to the reader of that kind.
func readExample(t *testing.T, text []byte) error {
	var keys map[string]yaml.Node
	if err := yaml.Unmarshal(text, &keys); err != nil {
		return err
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return keys[name].Kind != 0 })
	}
	switch {
	case has("jobs"):
		return readWorkflow(t, text)
	case has("strategy"):
		return readMatrix(text)
	case has("steps"):
		var job struct{ Steps []exampleStep }
		err := decodeStrictly(text, &job)
		return errors.Join(err, readSteps(t, text, job.Steps...))
	case has("uses"), keys["env"].Kind == yaml.MappingNode: // a config's env is a list
		var step exampleStep
		err := decodeStrictly(text, &step)
		return errors.Join(err, readSteps(t, text, step))
	case has("daily", "weekly", "per_run", "kill_switch", "denylist_paths"):
		files := fstest.MapFS{".loop/budget.md": {Data: text}}
		return anyProblem(spine.Read(files, files, spine.Paths{}, time.Now()).Problems)
	case has(slices.Collect(maps.Keys(readSchema(t).Properties))...):
		_, problems := config.Load(fstest.MapFS{config.Paths()[0]: {Data: text}})
		return anyProblem(problems)
	}
	return errors.New("this YAML is no workflow, step, budget or config; give its kind a reader in readExample")
}

// anyProblem counts warnings too.
func anyProblem(problems spine.Problems) error {
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// readWorkflow wants one of those that init writes, since .ci/run has actionlint and zizmor read them.
func readWorkflow(t *testing.T, text []byte) error {
	dir := t.TempDir()
	environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
	if _, err := starter.Init(t.Context(), starter.InitOptions{Dir: dir, Environ: environ, ActionRef: "my-org/loopbeat@v1"}); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(dir, ".github/workflows/*"))
	for _, file := range files {
		var shown, written any
		content, err := os.ReadFile(file)
		err = errors.Join(err, yaml.Unmarshal(text, &shown), yaml.Unmarshal(content, &written))
		if err != nil || reflect.DeepEqual(shown, written) {
			return err
		}
	}
	return errors.New("this is not a workflow that init --action-ref my-org/loopbeat@v1 writes; make it the same, or show only its steps")
}

// readMatrix wants each job in a concurrency group of its own, or GitHub would cancel all but two.
func readMatrix(text []byte) error {
	var job struct {
		Concurrency string
		Strategy    struct {
			FailFast bool `yaml:"fail-fast"`
			Matrix   struct{ Beat string }
		}
	}
	if err := decodeStrictly(text, &job); err != nil || strings.Contains(job.Concurrency, "${{ matrix.beat }}") {
		return err
	}
	return errors.New("this matrix has one concurrency group; add ${{ matrix.beat }} to it")
}

type exampleStep struct {
	ID, Name, If, Uses, Run string
	With, Env               map[string]string
}

func decodeStrictly[T any](text []byte, into *T) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	return decoder.Decode(into)
}

// readSteps wants the action to be given only its inputs, and asked only for its outputs.
func readSteps(t *testing.T, text []byte, steps ...exampleStep) (err error) {
	action := readActionFile(t)
	for _, step := range slices.DeleteFunc(steps, func(s exampleStep) bool { return !strings.Contains(s.Uses, "loopbeat") }) {
		for name := range step.With {
			if _, known := action.Inputs[name]; !known {
				err = errors.Join(err, fmt.Errorf("the action has no input %s", name))
			}
		}
		for _, use := range regexp.MustCompile(`steps\.`+step.ID+`\.outputs\.([\w-]+)`).FindAllSubmatch(text, -1) {
			if _, known := action.Outputs[string(use[1])]; !known {
				err = errors.Join(err, fmt.Errorf("the action has no output %s", use[1]))
			}
		}
	}
	return err
}

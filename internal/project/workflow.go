package project

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

const (
	mostWorkflows = 60
	mostVariants  = 32 // of one text in a matrix
)

// workflow is the part of a GitHub workflow that tells what it runs.
type workflow struct {
	On       yaml.Node
	Env      map[string]string
	Defaults defaults
	Jobs     yaml.Node
}

type defaults struct {
	Run struct {
		Dir string `yaml:"working-directory"`
	}
}

type job struct {
	RunsOn   yaml.Node `yaml:"runs-on"`
	Uses     string
	With     map[string]string
	Env      map[string]string
	Services map[string]yaml.Node
	Strategy struct{ Matrix map[string]yaml.Node }
	Defaults defaults
	MayFail  string `yaml:"continue-on-error"`
	Steps    []step

	id       string
	workflow *workflow
	file     string // the workflow's, without folder and extension
}

type step struct {
	Uses, Run, Shell string
	With             map[string]string
	Dir              string `yaml:"working-directory"`
	MayFail          string `yaml:"continue-on-error"`
}

// action gives the name of the step's action, without its version.
func (s step) action() string {
	name, _, _ := strings.Cut(s.Uses, "@")
	return strings.ToLower(name)
}

// readWorkflows reads the jobs that judge a change, the ordinary ones first.
func readWorkflows(root folder) (found ci) {
	files := root.glob(".github/workflows/*.yml", ".github/workflows/*.yaml")
	for _, file := range files[:min(len(files), mostWorkflows)] {
		found.jobs = append(found.jobs, readJobs(root, file)...)
	}
	slices.SortStableFunc(found.jobs, func(a, b *job) int { return a.rank() - b.rank() })
	for _, j := range found.jobs {
		for _, s := range j.Steps {
			found.calls = append(found.calls, j.callsOf(root, s)...)
		}
	}
	return found
}

// readJobs keeps what it can read: decoding goes on past a value of another shape, such as an expression for a map.
func readJobs(root folder, file string) (jobs []*job) {
	var w workflow
	_ = yaml.Unmarshal([]byte(root.text(file)), &w)
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if !w.judgesChanges() || strings.HasPrefix(name, "loopbeat") || w.Jobs.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(w.Jobs.Content, 2) {
		j := &job{id: pair[0].Value, workflow: &w, file: name}
		_ = pair[1].Decode(j)
		j.Steps = withLocalActions(root, j.Steps)
		if j.MayFail != "true" && !j.isAboutSomethingElse() {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// judgesChanges reports whether a pull request or a push to a branch starts the workflow, or another workflow does.
func (w *workflow) judgesChanges() bool {
	var events map[string]map[string]yaml.Node
	_ = w.On.Decode(&events)
	_, hasTags := events["push"]["tags"]
	_, hasBranches := events["push"]["branches"]
	return slices.ContainsFunc(append([]*yaml.Node{&w.On}, w.On.Content...), func(event *yaml.Node) bool {
		if event.Value == "push" {
			return hasBranches || !hasTags
		}
		return slices.Contains([]string{"pull_request", "merge_group", "workflow_call"}, event.Value)
	})
}

// withLocalActions puts the steps of the repository's own composite actions in their place.
// It drops steps that may fail.
func withLocalActions(root folder, steps []step) (all []step) {
	for _, s := range steps {
		switch {
		case s.MayFail == "true":
		case strings.HasPrefix(s.Uses, "./"):
			var action struct{ Runs struct{ Steps []step } }
			text := root.text(path.Join(s.Uses, "action.yml"), path.Join(s.Uses, "action.yaml"))
			_ = yaml.Unmarshal([]byte(text), &action)
			all = append(all, action.Runs.Steps...)
		default:
			all = append(all, s)
		}
	}
	return all
}

var (
	shippingWord = lazy.Regexp(`(?i)release|publish|deploy|codeql|pages|preview`)
	spelledOutCI = lazy.Regexp(`(?i)continuous.?integration`)
	// specialWord marks a job, script or target that needs more than a checkout, or says nothing of a change's code.
	specialWord = lazy.Regexp(`(?i)e2e|end-to-end|integration|browser|playwright|cypress|smoke|bench|perf|fuzz|` +
		`nightly|canary|external|downstream|docker|storybook|example|wasm|miri|msrv|windows|macos|` +
		`(\b|_)(docs?|documentation|site|website|cov|coverage|size|watch|dev|cross)(\b|_)`)
)

// isAboutSomethingElse reports whether the job ships the project, or works in a checkout of another.
func (j *job) isAboutSomethingElse() bool {
	checksOutAnother := func(s step) bool {
		other := s.With["repository"]
		isAnother := other != "" && !strings.Contains(other, "${{")
		return s.action() == "actions/checkout" && isAnother && s.With["path"] == ""
	}
	return shippingWord().MatchString(j.id) || slices.ContainsFunc(j.Steps, checksOutAnother)
}

// isOrdinary reports whether the job's commands can be expected to run in a workspace as they stand.
func (j *job) isOrdinary() bool {
	name := spelledOutCI().ReplaceAllString(j.file+" "+j.id, "ci")
	return !specialWord().MatchString(name) && j.runsOnLinux()
}

func (j *job) rank() int {
	switch {
	case !j.isOrdinary():
		return 2
	case shippingWord().MatchString(j.file):
		return 1
	}
	return 0
}

func (j *job) runsOnLinux() bool {
	return slices.ContainsFunc(j.variants(j.RunsOn.Value), func(runner string) bool {
		return !containsAny(strings.ToLower(runner), "windows", "macos")
	})
}

var (
	expression = lazy.Regexp(`(?s)\$\{\{\s*(.*?)\s*\}\}`)
	reference  = lazy.Regexp(`^(matrix|env)\.([\w-]+)$`)
)

// unknownValue is what an expression becomes that only GitHub could work out. A shell parser reads it as a variable.
const unknownValue = "${UNKNOWN}"

// variants gives a text once for each value of the matrix that it names.
func (j *job) variants(text string) []string {
	texts := []string{text}
	for _, match := range expression().FindAllStringSubmatch(text, -1) {
		var next []string
		for _, partial := range texts {
			for _, value := range j.values(match[1]) {
				next = appendNew(next, strings.ReplaceAll(partial, match[0], value))
			}
		}
		texts = next[:min(len(next), mostVariants)]
	}
	return texts
}

func (j *job) values(name string) (values []string) {
	switch match := reference().FindStringSubmatch(name); {
	case match == nil:
	case match[1] == "env":
		values = []string{cmp.Or(j.Env[match[2]], j.workflow.Env[match[2]])}
	default:
		values = j.matrixValues(match[2])
	}
	values = slices.DeleteFunc(values, func(value string) bool { return value == "" || strings.Contains(value, "${{") })
	if len(values) == 0 {
		return []string{unknownValue}
	}
	return values
}

// matrixValues gives a key's own list, or else what include gives it. Beside a list, include holds the odd cases.
func (j *job) matrixValues(key string) (values []string) {
	for _, value := range j.Strategy.Matrix[key].Content {
		values = append(values, value.Value)
	}
	if values != nil {
		return values
	}
	for _, entry := range j.Strategy.Matrix["include"].Content {
		var included map[string]string
		_ = entry.Decode(&included)
		values = append(values, included[key])
	}
	return values
}

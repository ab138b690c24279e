package audit

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const workflowsDir = ".github/workflows"

// scope is what a workflow, a job and a step can each set.
type scope struct {
	If          string    `yaml:"if"`
	Permissions yaml.Node `yaml:"permissions"`
	Env         yaml.Node `yaml:"env"`
	Timeout     yaml.Node `yaml:"timeout-minutes"`
}

type workflow struct {
	scope `yaml:",inline"`
	On    yaml.Node              `yaml:"on"`
	Jobs  map[string]workflowJob `yaml:"jobs"`
}

type workflowJob struct {
	scope  `yaml:",inline"`
	RunsOn yaml.Node      `yaml:"runs-on"`
	Steps  []workflowStep `yaml:"steps"`
}

type workflowStep struct {
	scope `yaml:",inline"`
	Uses  yaml.Node `yaml:"uses"`
	Run   string    `yaml:"run"`
	With  yaml.Node `yaml:"with"`
}

// actionUse is one step that uses the action, in its surroundings.
type actionUse struct {
	file     string
	workflow workflow
	job      workflowJob
	earlier  []workflowStep
	workflowStep
}

// findActionUses reads the workflows. One that has nothing to do with loopbeat may be as broken as it likes.
func findActionUses(files fs.FS) (uses []actionUse, problems spine.Problems) {
	entries, _ := fs.ReadDir(files, workflowsDir)
	for _, entry := range entries {
		name := path.Join(workflowsDir, entry.Name())
		if !evidence.IsYAML(name) {
			continue
		}
		raw, err := fs.ReadFile(files, name)
		text := textfile.Decode(raw)
		parsed := workflow{}
		if err == nil {
			err = parseWorkflow(text, &parsed)
		}
		if err == nil {
			uses = append(uses, parsed.uses(files, name)...)
		} else if namesLoopbeat(name + text) {
			problems = append(problems, spine.YAMLProblem(name, err))
		}
	}
	return uses, problems
}

func parseWorkflow(text string, into *workflow) error {
	// Decoding it whole finds repeated keys, and aliases that expand without bound.
	if err := yaml.Unmarshal([]byte(text), new(any)); err != nil {
		return err
	}
	return yaml.Unmarshal([]byte(text), into)
}

func namesLoopbeat(text string) bool { return strings.Contains(strings.ToLower(text), "loopbeat") }

func (w workflow) uses(files fs.FS, name string) (uses []actionUse) {
	for _, id := range keysOf(w.Jobs) {
		job := w.Jobs[id]
		for i, step := range job.Steps {
			if step.isAction(files, name) {
				uses = append(uses, actionUse{name, w, job, job.Steps[:i], step})
			}
		}
	}
	return uses
}

// isAction also knows a copy that has another name: by its action.yml, or by its place in the workflow of init.
func (s workflowStep) isAction(files fs.FS, workflowName string) bool {
	action, _, _ := strings.Cut(s.Uses.Value, "@")
	if strings.HasPrefix(action, "./") {
		manifest, _ := fs.ReadFile(files, path.Join(action, "action.yml"))
		return strings.HasPrefix(string(manifest), "name: loopbeat") || namesLoopbeat(action)
	}
	usedAsInitWould := action != "" && (s.onHost() || s.input("vars") != "")
	return namesLoopbeat(action) || namesLoopbeat(workflowName) && usedAsInitWould
}

func (s workflowStep) onHost() bool { return strings.Contains(s.Uses.Value, "action/host") }

// input is the value of one of the step's inputs, whose names have no case.
func (s workflowStep) input(name string) string {
	for key, value := range mappingOf(s.With) {
		if strings.EqualFold(key, name) {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// literal is an input's value unless that is only known when the workflow runs.
func (s workflowStep) literal(name string) string {
	if isExpression(s.input(name)) {
		return ""
	}
	return s.input(name)
}

func isExpression(value string) bool { return strings.Contains(value, "${{") }

// mappingOf gives a mapping of plain values, and nothing for any other node.
func mappingOf(node yaml.Node) (values map[string]string) {
	_ = node.Decode(&values)
	return values
}

// namesIn reads a name, a list of names, or the keys of a mapping.
func namesIn(node yaml.Node) (names []string) {
	var keyed map[string]yaml.Node
	if node.Decode(&names) == nil || node.Decode(&keyed) != nil {
		return append(names, strings.Fields(node.Value)...)
	}
	return keysOf(keyed)
}

var (
	beatEvent  = lazy.Regexp(`\b(schedule|issues|issue_comment|repository_dispatch|workflow_(dispatch|run|call))\b`)
	checkEvent = lazy.Regexp(`\b(pull_request|merge_group)\b`)
	onlyOn     = lazy.Regexp(`event_name\s*==\s*'(\w+)'`)
	jobsToken  = lazy.Regexp(`(?i)^(\$\{\{\s*(github\.token|secrets\.github_token)\s*\}\})?$`)
)

// runsOn reports whether one of the events can start the step.
func (u actionUse) runsOn(events *regexp.Regexp) bool {
	names := namesIn(u.workflow.On)
	conditions := u.job.If + " " + u.If
	// The conditions narrow the events if each of their alternatives compares the event's name with one value.
	only := onlyOn().FindAllString(conditions, -1)
	if len(only) == strings.Count(conditions, "event_name") && strings.Count(conditions, "||") < len(only) {
		names = only
	}
	return slices.ContainsFunc(names, events.MatchString)
}

// hasOwnToken reports whether the step acts as an App or a person, whose rights the workflow does not show.
func (u actionUse) hasOwnToken() bool { return !jobsToken().MatchString(u.input("github-token")) }

// environment holds the variables as the workflow writes them, expressions and all.
func (u actionUse) environment() map[string]string {
	env := map[string]string{}
	for _, node := range []yaml.Node{u.workflow.Env, u.job.Env, u.Env} {
		maps.Copy(env, mappingOf(node))
	}
	return env
}

// mayGetMore reports whether the step can have variables or logins that the workflow does not show.
func (u actionUse) mayGetMore() bool {
	exports := func(step workflowStep) bool {
		thirdParty := step.Uses.Value != "" && !strings.HasPrefix(step.Uses.Value, "actions/")
		return thirdParty || strings.Contains(step.Run, "GITHUB_ENV")
	}
	computedEnv := isExpression(u.workflow.Env.Value + u.job.Env.Value + u.Env.Value)
	ownMachine := u.onHost() && !slices.ContainsFunc(namesIn(u.job.RunsOn), hostedRunner().MatchString)
	return slices.ContainsFunc(u.earlier, exports) || computedEnv || ownMachine
}

var hostedRunner = lazy.Regexp(`^(ubuntu|macos)-`)

// permissions gives the block that applies. A job's replaces the workflow's whole.
func (u actionUse) permissions() (block yaml.Node, named bool) {
	block = u.job.Permissions
	if block.IsZero() {
		block = u.workflow.Permissions
	}
	return block, !block.IsZero()
}

func grants(block yaml.Node, name, access string) bool {
	has := cmp.Or(mappingOf(block)[name], strings.TrimSuffix(block.Value, "-all"))
	return has == "write" || has == access
}

// passesVariables reports whether the kill switch, at least, reaches the step.
func (u actionUse) passesVariables() bool {
	return strings.Contains(strings.ToLower(u.input("vars")+u.environment()["LOOP_KILL_SWITCH"]), "vars")
}

const defaultTimeout = 360 // minutes

// timeout gives the minutes after which the runner kills the step, and the line that says so.
func (u actionUse) timeout() (minutes float64, line int) {
	minutes = defaultTimeout
	line = u.Uses.Line
	for i, node := range []yaml.Node{u.job.Timeout, u.Timeout} {
		var set float64
		if node.Decode(&set) != nil || set <= 0 {
			continue
		}
		// The job's timeout replaces the default. The step's can only shorten it.
		if i == 0 || set < minutes {
			minutes = set
			line = node.Line
		}
	}
	return minutes, line
}

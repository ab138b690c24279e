package starter

import (
	"cmp"
	_ "embed"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
)

const (
	workflowPath   = ".github/workflows/loopbeat.yml"
	checkPath      = ".github/workflows/loopbeat-check.yml"
	placeholderRef = "loopbeat/loopbeat@v1"
)

//go:embed workflow.yml.tmpl
var workflowTemplate string

//go:embed split.yml.tmpl
var splitTemplate string

//go:embed parts.yml.tmpl
var partsTemplate string

//go:embed check.yml.tmpl
var checkTemplate string

var (
	actionRef  = lazy.Regexp(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	versionTag = lazy.Regexp(`@v\d[\d.]*$`)
	// inImage matches a simple command that the action's image can run: it has a shell, git and Node,
	// and npm installs the other package managers.
	inImage = lazy.Regexp(
		`^\s*(\w+=\S*\s+)*(npm|npx|pnpm|yarn|bun|node|corepack|git|sh|bash|\S+\.sh|cd|echo|test|grep|true)(\s|$)`)
	nextCommand = lazy.Regexp(`&&|\|\|?|[;\n]`)
)

// workflow is what differs between repositories' workflows.
type workflow struct {
	triggers
	Action string
	Steps  []setupStep // before the host action
	Engine string      // where no config names it
	Keys   []string    // the repository's secrets that the step gets
	Vars   []string    // likewise its variables
	Labels []string

	OwnSteps    []setupStep // what loopbeat itself needs, for a job that runs none of the project's commands
	BeatMinutes int64       // the limit of a job that runs one beat
}

// RunMinutes is the limit of a job that runs beats while it has time.
func (w workflow) RunMinutes() int64 {
	const forEarlierBeats = 75 // with the default time cap a run then ends within two hours, before the next is due
	const runnersLimit = 360
	return min(w.BeatMinutes+forEarlierBeats, runnersLimit)
}

// newWorkflow picks the Docker action where its image can run the commands, and else the runner with its toolchains.
func newWorkflow(ref string, snapshot *store.Snapshot, loops []config.Loop, found project.Conventions) workflow {
	w := workflow{Action: ref}
	var commands []string
	for _, loop := range loops {
		commands = append(commands, commandsOf(snapshot, loop)...)
		seconds := snapshot.Spine.Budget.For(loop.Name)[budget.RunSeconds].Value
		timeCap := budget.Grant{Seconds: budget.Limit{Value: seconds}}
		w.BeatMinutes = max(w.BeatMinutes, int64((timeCap.Duration() + turn.JobMargin).Minutes()))
		w.Labels = append(w.Labels, loop.Label)
		w.Keys = append(w.Keys, loop.Secrets...)
		w.Vars = append(w.Vars, loop.Env...)
		for _, engine := range engines(loop) {
			w.Keys = append(w.Keys, keys(engine)...)
		}
	}
	w.Keys = distinct(w.Keys)
	w.Vars = slices.DeleteFunc(distinct(w.Vars), func(name string) bool { return slices.Contains(w.Keys, name) })
	w.Labels = distinct(w.Labels)
	if !fitsImage(found) || slices.ContainsFunc(commands, needsRunner) {
		w.Action = strings.Replace(ref, "@", "/action/host@", 1)
		isRelease := versionTag().MatchString(ref)
		w.Steps = setupSteps(found, isRelease)
		if !isRelease {
			w.OwnSteps = []setupStep{buildStep()}
		}
	}
	return w
}

// commandsOf gives every shell command that a beat of the loop may run.
func commandsOf(snapshot *store.Snapshot, loop config.Loop) []string {
	commands := slices.Clone(loop.Fix)
	setup, checks := instructions.Commands(snapshot, loop)
	for _, command := range slices.Concat(setup, checks, loop.Holdout.List) {
		commands = append(commands, command.Run)
	}
	for _, service := range loop.Services {
		commands = append(commands, service.Run, service.Ready)
	}
	for _, engine := range engines(loop) {
		commands = append(commands, engine.Run)
	}
	return commands
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func engines(loop config.Loop) []config.Engine {
	if reviewer, reviews := loop.ReviewEngine(); reviews {
		return []config.Engine{loop.Engine, reviewer}
	}
	return []config.Engine{loop.Engine}
}

func needsRunner(command string) bool {
	return slices.ContainsFunc(nextCommand().Split(command, -1), func(part string) bool {
		return strings.TrimSpace(part) != "" && !inImage().MatchString(part)
	})
}

// keys names the secrets that an engine needs for its models.
func keys(engine config.Engine) (names []string) {
	entry, isCLI := catalog.Find(engine.Name)
	if !isCLI {
		return nil
	}
	noKey := func(catalog.Provider) bool { return false }
	models := slices.Collect(maps.Values(engine.Models))
	models = append(models, cmp.Or(engine.Model, entry.DefaultModel(noKey)))
	for _, model := range models {
		name, _ := entry.ProviderOf(model)
		if provider, metered := catalog.FindProvider(name); metered {
			names = append(names, provider.KeyVariables[0])
		} else {
			names = append(names, engine.Env...) // The meter does not speak to it, so its key is passed by name.
		}
	}
	return names
}

// fill expands a template whose delimiters, [[ and ]], leave GitHub's expressions alone.
func fill[T any](text string, values T) (string, error) {
	var filled strings.Builder
	functions := template.FuncMap{"literal": literal}
	parsed, err := template.New("parts").Delims("[[", "]]").Funcs(functions).Parse(partsTemplate)
	if err == nil {
		parsed, err = parsed.New("workflow").Parse(text)
	}
	if err == nil {
		err = parsed.Execute(&filled, values)
	}
	return filled.String(), err
}

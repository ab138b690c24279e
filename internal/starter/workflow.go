package starter

import (
	"cmp"
	_ "embed"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	workflowPath   = ".github/workflows/loopbeat.yml"
	checkPath      = ".github/workflows/loopbeat-check.yml"
	placeholderRef = "loopbeat/loopbeat@v1"
)

//go:embed workflow.yml.tmpl
var workflowTemplate string

//go:embed check.yml.tmpl
var checkTemplate string

var (
	actionRef = lazy.Regexp(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	// inImage matches a simple command that the action's image can run: it has a shell, git and Node.
	inImage     = lazy.Regexp(`^\s*(\w+=\S*\s+)*(npm|npx|node|corepack|git|sh|bash|\S+\.sh|cd|echo|test|grep|true)(\s|$)`)
	nextCommand = lazy.Regexp(`&&|\|\|?|[;\n]`)
	rustChannel = lazy.Regexp(`(?m)^(?:channel *= *["'])?(\w[\w.-]*)(?:["']|\r?$)`)
)

// workflow is what differs between repositories' workflows.
type workflow struct {
	triggers
	Action string
	Host   bool   // the beat runs on the runner, which has Make, Node, Python and Rust
	Rust   string // a toolchain that the project pins, which a sandbox may not install
	Engine string // where no config names it
	Keys   []string
	Labels []string
}

// newWorkflow picks the Docker action where its image can run the commands, and else the runner with its toolchains.
func newWorkflow(ref string, snapshot *store.Snapshot, loops []config.Loop) workflow {
	w := workflow{Action: ref}
	var commands []spine.Command
	for _, loop := range loops {
		setup, checks := instructions.Commands(snapshot, loop)
		commands = slices.Concat(commands, setup, checks, loop.Holdout.List)
		w.Labels = append(w.Labels, loop.Label)
		for _, engine := range engines(loop) {
			w.Keys = append(w.Keys, keys(engine)...)
			commands = append(commands, spine.Command{Run: engine.Run})
		}
	}
	w.Keys = distinct(w.Keys)
	w.Labels = distinct(w.Labels)
	// A script in a project of another language is likely to call that language's tools.
	language := spine.Detect(snapshot.Files).ProjectType
	otherLanguage := language != "" && language != "node"
	if otherLanguage || slices.ContainsFunc(commands, needsRunner) {
		w.Action = strings.Replace(ref, "@", "/action/host@", 1)
		w.Host = true
		w.Rust = pinnedRust(snapshot.Files)
	}
	return w
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func engines(loop config.Loop) []config.Engine {
	if reviewer, reviews := loop.ReviewEngine(); reviews {
		return []config.Engine{loop.Engine, reviewer}
	}
	return []config.Engine{loop.Engine}
}

func needsRunner(command spine.Command) bool {
	return slices.ContainsFunc(nextCommand().Split(command.Run, -1), func(part string) bool {
		return strings.TrimSpace(part) != "" && !inImage().MatchString(part)
	})
}

func pinnedRust(project fs.FS) string {
	for _, name := range []string{"rust-toolchain", "rust-toolchain.toml"} {
		text, _ := fs.ReadFile(project, name)
		if found := rustChannel().FindSubmatch(text); found != nil {
			return string(found[1])
		}
	}
	return ""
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
	parsed, err := template.New("workflow").Delims("[[", "]]").Funcs(functions).Parse(text)
	if err == nil {
		err = parsed.Execute(&filled, values)
	}
	return filled.String(), err
}

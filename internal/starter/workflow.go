package starter

import (
	"bytes"
	"cmp"
	_ "embed"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	workflowPath   = ".github/workflows/loopbeat.yml"
	placeholderRef = "loopbeat/loopbeat@v1"
)

//go:embed workflow.yml.tmpl
var workflowTemplate string

var (
	actionRef = regexp.MustCompile(`^[\w.-]+/[\w.-]+@[\w./-]+$`)
	// inImage matches a simple command that the action's image can run: it has a shell, git and Node.
	inImage     = regexp.MustCompile(`^\s*(\w+=\S*\s+)*(npm|npx|node|corepack|git|sh|bash|\S+\.sh|cd|echo|test|grep|true)(\s|$)`)
	nextCommand = regexp.MustCompile(`&&|\|\|?|[;\n]`)
	rustChannel = regexp.MustCompile(`(?m)^(?:channel *= *["'])?(\w[\w.-]*)(?:["']|\r?$)`)
)

// workflow is what differs between repositories' workflows.
type workflow struct {
	Action string
	Host   bool   // the beat runs on the runner, which has Make, Node, Python and Rust
	Rust   string // a toolchain that the project pins, which a sandbox may not install
	Keys   []string
}

// newWorkflow picks the Docker action where its image can run the commands, and else the runner with its toolchains.
func newWorkflow(ref string, project fs.FS, loop config.Loop, commands []spine.Command) workflow {
	w, engines := workflow{Action: ref}, []config.Engine{loop.Engine}
	if checker, reviews := loop.Checker(); reviews {
		engines = append(engines, checker)
	}
	commands = slices.Concat(commands, loop.Holdout.List)
	for _, engine := range engines {
		w.Keys, commands = append(w.Keys, keys(engine)...), append(commands, spine.Command{Run: engine.Run})
	}
	w.Keys = slices.Compact(slices.Sorted(slices.Values(w.Keys)))
	// A script in a project of another language is likely to call that language's tools.
	language := spine.Detect(project).ProjectType
	if language != "" && language != "node" || slices.ContainsFunc(commands, needsRunner) {
		w.Action, w.Host, w.Rust = strings.Replace(ref, "@", "/action/host@", 1), true, pinnedRust(project)
	}
	return w
}

func needsRunner(command spine.Command) bool {
	return slices.ContainsFunc(nextCommand.Split(command.Run, -1), func(part string) bool {
		return strings.TrimSpace(part) != "" && !inImage.MatchString(part)
	})
}

func pinnedRust(project fs.FS) string {
	for _, name := range []string{"rust-toolchain", "rust-toolchain.toml"} {
		text, _ := fs.ReadFile(project, name)
		if found := rustChannel.FindSubmatch(text); found != nil {
			return string(found[1])
		}
	}
	return ""
}

// keys names the secrets that an engine needs. Only opencode's depend on its models.
func keys(engine config.Engine) (names []string) {
	key := map[string]string{
		"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY",
		"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "google": "GEMINI_API_KEY",
	}
	if engine.Name != "opencode" {
		return strings.Fields(key[engine.Name])
	}
	for _, model := range append(slices.Collect(maps.Values(engine.Models)), cmp.Or(engine.Model, "anthropic/")) {
		if provider, _, _ := strings.Cut(model, "/"); key[provider] != "" {
			names = append(names, key[provider])
		} else {
			names = append(names, engine.Env...) // the meter does not speak to it, so its key is passed by name
		}
	}
	return names
}

func (w workflow) text() ([]byte, error) {
	var text bytes.Buffer
	parsed, err := template.New("workflow").Delims("[[", "]]").Parse(workflowTemplate)
	if err == nil {
		err = parsed.Execute(&text, w)
	}
	return text.Bytes(), err
}

package starter

import (
	"bytes"
	_ "embed"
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
	// inImage matches a command that the action's image can run: it has a shell, git and Node.
	inImage = regexp.MustCompile(`^(npm|npx|node|corepack|sh|bash|test|grep|true)( |$)`)
)

// workflow is what differs between repositories' workflows.
type workflow struct {
	Action    string
	Toolchain []string // lines of steps before the beat
	Keys      []string
}

// newWorkflow picks the Docker action where its image can run the commands, and else the runner with its toolchains.
func newWorkflow(ref string, loop config.Loop, commands []spine.Command) workflow {
	w := workflow{Action: ref}
	if slices.ContainsFunc(commands, func(c spine.Command) bool { return !inImage.MatchString(c.Run) }) {
		w.Action = strings.Replace(ref, "@", "/action/host@", 1)
	}
	if slices.ContainsFunc(commands, func(c spine.Command) bool { return strings.HasPrefix(c.Run, "go ") }) {
		w.Toolchain = []string{"- uses: actions/setup-go@v6", "  with: {go-version: stable, cache: false}"}
	}
	checker, _ := loop.Checker()
	for _, engine := range []config.Engine{loop.Engine, checker} {
		key := map[string]string{"claude": "ANTHROPIC_API_KEY", "opencode": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY"}[engine.Name]
		if key != "" && !slices.Contains(w.Keys, key) {
			w.Keys = append(w.Keys, key)
		}
	}
	return w
}

func (w workflow) text() ([]byte, error) {
	var text bytes.Buffer
	parsed, err := template.New("workflow").Delims("[[", "]]").Parse(workflowTemplate)
	if err == nil {
		err = parsed.Execute(&text, w)
	}
	return text.Bytes(), err
}

package starter

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/store"
)

// guessedCI stands in where a repository has no workflow to watch.
const guessedCI = "CI"

// triggers are the lines that patterns add to the workflow's on and to its job's if.
type triggers struct{ On, If string }

func triggersOf(patterns []pattern, snapshot *store.Snapshot) (t triggers, err error) {
	values := struct{ Workflows, Base string }{
		Workflows: filter(pushWorkflows(snapshot.Files)),
		Base:      "github.event.repository.default_branch",
	}
	if base := snapshot.Config.Base; base != "" {
		values.Base = literal(base)
	}
	for _, p := range patterns {
		t.On += indent(p.on, 2)
		t.If += indent(p.when, 6)
	}
	t.On, err = fill(t.On, values)
	if err == nil {
		t.If, err = fill(t.If, values)
	}
	return t, err
}

// pushWorkflows names the workflows that a push starts, as workflow_run knows them.
func pushWorkflows(project fs.FS) (names []string) {
	files, _ := fs.Glob(project, path.Dir(workflowPath)+"/*.y*ml")
	for _, file := range files {
		if name, events := readWorkflow(project, file); file != workflowPath && slices.Contains(events, "push") {
			names = append(names, name)
		}
	}
	return distinct(names)
}

// readWorkflow gives no events for a file that GitHub could not read either.
func readWorkflow(project fs.FS, file string) (name string, events []string) {
	var parsed struct {
		Name string
		On   yaml.Node
	}
	text, _ := store.ReadFile(project, file)
	if yaml.Unmarshal(text, &parsed) != nil {
		return file, nil
	}
	for _, node := range append(parsed.On.Content, &parsed.On) {
		events = append(events, node.Value)
	}
	return cmp.Or(parsed.Name, file), events
}

var wildcard = lazy.Regexp(`[\\*?+!\[\]]`)

// filter writes names as a YAML list of patterns that match only them.
func filter(names []string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, strconv.Quote(wildcard().ReplaceAllString(name, `\$0`)))
	}
	return "[" + cmp.Or(strings.Join(quoted, ", "), guessedCI) + "]"
}

// literal writes text as a string in a workflow's expression.
func literal(text string) string {
	return "'" + strings.NewReplacer("'", "''", "\n", " ").Replace(text) + "'"
}

package starter

import (
	"embed"
	"fmt"
	"strings"

	"golang.org/x/tools/txtar"
)

// A pattern's file holds any of the parts that a pattern has, each without its indentation.
//
//go:embed patterns/*.txtar
var patternFiles embed.FS

const defaultPattern = "queue"

// pattern is a ready-made loop.
type pattern struct {
	name    string
	config  string // the loop's keys, but for mission
	mission string
	on      string // a template of the workflow's further triggers
	when    string // a template of what they add to the job's condition
	hosts   string // on each line a file, and a host that the mission needs in a project with that file
}

// Patterns names the loops that Init can start.
func Patterns() (names []string) {
	files, _ := patternFiles.ReadDir("patterns")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file.Name(), ".txtar"))
	}
	return names
}

func findPattern(name string) (pattern, error) {
	text, err := patternFiles.ReadFile("patterns/" + name + ".txtar")
	if err != nil {
		return pattern{}, fmt.Errorf("unknown pattern %q; use one of %s", name, strings.Join(Patterns(), ", "))
	}
	parts := map[string]string{}
	for _, file := range txtar.Parse(text).Files {
		parts[file.Name] = string(file.Data)
	}
	return pattern{name, parts["config"], parts["mission"], parts["on"], parts["if"], parts["hosts"]}, nil
}

func (p pattern) missionPath() string { return ".loop/missions/" + p.name + ".md" }

// loop gives the pattern's entry under the config's loops key, or "" if it is the default loop.
func (p pattern) loop() string {
	if p.mission == "" {
		return ""
	}
	return p.name + ":\n" + indent("mission: "+p.missionPath()+"\n"+p.config, 2)
}

func indent(text string, by int) (indented string) {
	for line := range strings.Lines(text) {
		indented += strings.Repeat(" ", by) + line
	}
	return indented
}

// Package project tells from the files at a project's root how it is set up and checked.
package project

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Command is a named shell command.
type Command struct{ Name, Run string }

// Conventions say how a project is built and checked.
type Conventions struct {
	ProjectType string // such as "go", or "go, node"
	TaskRunner  string // such as "make" or "npm"
	Setup       []string
	Verify      []Command // each can run in a fresh checkout, after Setup
}

// Detect finds the conventions of Go, Node, Python, Rust and Make projects from the files at their root.
// A Makefile's test or check target stands in for the languages' own commands.
func Detect(root fs.FS) (all Conventions) {
	p := project{root}
	var types []string
	for _, c := range []Conventions{p.golang(), p.node(), p.python(), p.rust()} {
		if c.ProjectType == "" {
			continue
		}
		types = append(types, c.ProjectType)
		all.TaskRunner = cmp.Or(all.TaskRunner, c.TaskRunner)
		all.Setup = append(all.Setup, c.Setup...)
		for _, command := range c.Verify {
			if slices.ContainsFunc(all.Verify, func(other Command) bool { return other.Name == command.Name }) {
				command.Name = c.ProjectType + "-" + command.Name
			}
			all.Verify = append(all.Verify, command)
		}
	}
	if target := p.makeTarget(); target != "" {
		run := "make " + target
		if slices.ContainsFunc(all.Setup, func(setup string) bool { return strings.Contains(setup, venv) }) {
			run = `PATH="$PWD/` + venv + `/bin:$PATH" ` + run
		}
		all.TaskRunner = "make"
		all.Verify = []Command{{"test", run}}
	}
	all.ProjectType = strings.Join(types, ", ")
	return all
}

// largestFile is the size in bytes of the largest file that is read.
const largestFile = 1 << 20

type project struct{ files fs.FS }

func (p project) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(p.files, pattern)
		return matches != nil
	})
}

// text gives the named files joined. One that cannot be read tells nothing, like one that is absent.
func (p project) text(names ...string) (text string) {
	for _, name := range names {
		// Asked before opening, which may fetch the file, or block if it is a pipe.
		info, err := fs.Stat(p.files, name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > largestFile {
			continue
		}
		if raw, err := fs.ReadFile(p.files, name); err == nil {
			text += textfile.Decode(raw) + "\n"
		}
	}
	return text
}

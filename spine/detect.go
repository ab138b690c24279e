package spine

import (
	"io/fs"

	"github.com/loopbeat/loopbeat/internal/project"
)

// Command is a named shell command.
type Command struct{ Name, Run string }

// Conventions say how a project is built and checked.
type Conventions struct {
	ProjectType string // such as "go", or "go, node"
	taskRunner  string
	Setup       []string
	Verify      []Command // each can run in a fresh checkout, after Setup
}

// Detect finds the conventions of Go, Node, Python, Rust and Make projects from the files at their root.
// A Makefile's test or check target stands in for the languages' own commands.
func Detect(root fs.FS) Conventions {
	found := project.Detect(root)
	conventions := Conventions{ProjectType: found.ProjectType, taskRunner: found.TaskRunner, Setup: found.Setup}
	for _, command := range found.Verify {
		conventions.Verify = append(conventions.Verify, Command{Name: command.Name, Run: command.Run})
	}
	return conventions
}

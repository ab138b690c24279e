package spine

import (
	"io/fs"
	"slices"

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

// Detect finds a project's conventions from its files and its own workflows, as docs/setup.md describes.
func Detect(root fs.FS) Conventions {
	found := project.Detect(root)
	conventions := Conventions{
		ProjectType: found.ProjectType,
		taskRunner:  found.TaskRunner,
		Setup:       slices.Concat(found.Tools, found.Setup),
	}
	for _, command := range found.Verify {
		conventions.Verify = append(conventions.Verify, Command{Name: command.Name, Run: command.Run})
	}
	return conventions
}

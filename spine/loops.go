package spine

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

// AddLoop reads what the spine has for one more loop: its caps, and its own state file if it names one.
// What is wrong with them is added to Problems and given. Adding a loop twice does nothing.
func (s *Spine) AddLoop(name, statePath string) Problems {
	problems := s.capLoop(name)
	if s.StateAt(statePath) == s.State && statePath != "" && !strings.EqualFold(statePath, s.Paths.State) {
		file := newTree(s.state, s.Paths.Encoding).openState(statePath)
		own := newState(file, s.Layout)
		flags := limits.New()
		switches.Read(flags, file.path, file.lines(), switches.InState)
		s.ownStates = append(s.ownStates, own)
		s.Budget.Switches = append(s.Budget.Switches, flags.Switches...)
		problems = slices.Concat(problems, file.problems, file.warnings, own.problems, problemsOf(flags.Problems...))
	}
	s.Problems = append(s.Problems, problems...)
	return problems
}

// openState refuses JSON, which an added line of Markdown would break.
func (t tree) openState(name string) *source {
	file := t.open(name, stateLimit)
	if file.problems == nil && textfile.IsJSON(file.path, file.text) {
		file.problems = Problems{errorAt(file.path, 1, "json_state", "a state file is Markdown, and this is JSON; "+
			"to make it the queue, name it under tasks in the config, and not under state")}
	}
	return file
}

// StateAt gives the state file at a path that AddLoop was given, and otherwise the spine's own.
func (s *Spine) StateAt(path string) *State {
	for _, own := range s.ownStates {
		if strings.EqualFold(own.source.path, path) {
			return own
		}
	}
	return s.State
}

// Path is where the state file is, or would be created.
func (s *State) Path() string { return s.source.path }

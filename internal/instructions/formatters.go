package instructions

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/project"
	"github.com/loopbeat/loopbeat/internal/store"
)

// FormatClashes finds the project's formatters that may read what a loop's beats write to the base.
func FormatClashes(snapshot *store.Snapshot, loop config.Loop) []project.FormatClash {
	commands := slices.Clone(loop.Fix)
	_, checks := Commands(snapshot, loop)
	for _, check := range checks {
		commands = append(commands, check.Run)
	}
	return project.FormatClashes(snapshot.PolicyFiles, commands, snapshot.Spine.SharedPaths())
}

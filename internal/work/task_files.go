package work

import (
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// withoutTaskEdits gives a commit on the draft's start less its changes to task files. Those tools tell an agent
// to tick its own box, but only a merge makes a task done.
func (c commits) withoutTaskEdits(ctx context.Context, d draft, commit string) (string, error) {
	if len(c.ticket.TaskPaths) == 0 {
		return commit, nil
	}
	isTaskFile := func(name string) bool {
		return slices.ContainsFunc(c.ticket.TaskPaths, func(list string) bool {
			return name == list || strings.HasPrefix(name, list+"/")
		})
	}
	return c.repo.Pick(ctx, d.Start, commit, c.message(d), func(change gitrepo.Change) bool {
		return !isTaskFile(change.OldPath) && !isTaskFile(change.Path)
	})
}

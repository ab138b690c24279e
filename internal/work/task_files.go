package work

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// withoutTaskEdits gives a commit on the draft's start less its changes to task files. Those tools tell an agent
// to tick its own box, but only a merge makes a task done.
func (c commits) withoutTaskEdits(ctx context.Context, d draft, commit string) (string, error) {
	if len(c.ticket.TaskPaths) == 0 {
		return commit, nil
	}
	return c.repo.Pick(ctx, d.Start, commit, c.message(d), func(change gitrepo.Change) bool {
		return !c.ticket.TouchesTasks(change)
	})
}

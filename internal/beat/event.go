package beat

import (
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
)

// Event is what woke a workflow. It only wakes the loop: what the beat then does comes from what is true now.
type Event struct {
	turn.Event
	Ignore  string // why it must start nothing, where the payload alone shows that
	Sender  string // of an event on an issue
	Label   string // that was applied or removed
	Comment string
	Branch  string // of a workflow run
}

// whyIgnoreEvent says why the event starts nothing, or gives "".
// Only people with write access can wake the loop from an issue.
func whyIgnoreEvent(ctx context.Context, deps Deps, view observe.View) (string, error) {
	event := deps.Event
	hasLabel := func(loop config.Loop) bool { return strings.EqualFold(loop.Trigger(), event.Label) }
	switch {
	case !deps.First:
		return "", nil
	case event.Ignore != "":
		return event.Ignore, nil
	case turn.IsWorkBranch(view.Snapshot.Spine.Ledger, event.Branch):
		return "the workflow run was the loop's own", nil
	case event.Name == "issue_comment" && !steer.IsCommand(event.Comment):
		return "the comment is not a command", nil
	case event.Label != "" && !slices.ContainsFunc(view.Policy.Loops, hasLabel):
		return "the label is not a loop's", nil
	case event.Sender == "":
		return "", nil
	}
	canWrite, err := deps.Forge.Client.CanWrite(ctx, event.Sender)
	if err != nil || canWrite {
		return "", err
	}
	return event.Sender + " has no write access, so the event starts nothing", nil
}

package beat

import (
	"context"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/store"
)

// Event is what woke a workflow. It only wakes the loop: what the beat then does comes from what is true now.
type Event struct {
	decide.Event
	Ignore  string // why it must start nothing, where the payload alone shows that
	Sender  string // of an event on an issue
	Label   string // that was applied or removed
	Comment string
}

// ignoresEvent says why the event starts nothing, or gives "". Only people with write access can wake the loop from an issue.
func (b *beat) ignoresEvent(ctx context.Context) (string, error) {
	e := b.Event
	isTrigger := func(loop config.Loop) bool { return strings.EqualFold(loop.Trigger(), e.Label) }
	switch {
	case !b.first:
		return "", nil
	case e.Ignore != "":
		return e.Ignore, nil
	case e.Name == "issue_comment" && !decide.IsCommand(e.Comment):
		return "the comment is not a command", nil
	case e.Label != "" && !slices.ContainsFunc(b.rules.loops, isTrigger):
		return "the label is not a loop's", nil
	case e.Sender != "":
		if may, err := b.forge.Client.CanWrite(ctx, e.Sender); !may || err != nil {
			return e.Sender + " has no write access, so the event starts nothing", err
		}
	}
	b.facts.Event = e.Event
	return "", nil
}

// listen reads the commands in comments.
func (b *beat) listen(ctx context.Context) (err error) {
	if b.forge != nil {
		b.facts.Comments, err = b.forge.Commands(ctx, b.snapshot.Spine.Ledger.Comments, b.snapshot.Now)
	}
	return err
}

// obey carries out the commands, and then looks at the reviews that they or the level call for.
func (b *beat) obey(ctx context.Context) error {
	if len(b.facts.Comments.Commands) > 0 {
		if err := b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
			err := turn.Reconcile()
			turn.Obey()
			turn.Undertake(b.holder)
			return store.Change{Message: "obey commands"}, err
		}); err != nil {
			return err
		}
		if err := b.observeReopened(ctx); err != nil {
			return err
		}
		// A beat that began paused has not read these, and may now go on.
		if err := b.readOutside(ctx); err != nil {
			return err
		}
	}
	if b.forge == nil {
		return nil
	}
	return b.forge.ObserveReviews(ctx, b.glance(b.snapshot))
}

// gather gives the context that the job's loop asks for.
func (b *beat) gather(ctx context.Context, job handoff.Ticket) string {
	if b.forge == nil {
		return ""
	}
	// CI skips the loop's own commits, so the base's tip has no checks.
	commit := job.BaseCommit
	if slices.Contains(job.Loop.Context, "checks") {
		commit = b.store.Repo().LastWithout(ctx, commit, store.SkipCI)
	}
	return b.forge.Context(ctx, job.Loop.Context, job.BaseBranch, commit)
}

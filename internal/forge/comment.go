package forge

import (
	"context"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	firstLookBack = 7 * 24 * time.Hour
	manyComments  = 80 // nearly a page
	manyStrangers = 3  // each costs a call on every beat until the cursor moves
)

// Commands reads the whole repository's new comments, so that a command acts even if its event was dropped.
func (f *Forge) Commands(ctx context.Context, read spine.Comments, now time.Time) (decide.Comments, error) {
	since := read.Since
	if since.IsZero() {
		since = now.Add(-firstLookBack)
	}
	comments, err := f.Client.CommentsSince(ctx, since)
	found := decide.Comments{Read: now}
	strangers := map[string]bool{}
	for _, comment := range comments {
		if err != nil || !decide.IsCommand(comment.Body) || !decide.Unhandled(read, comment.ID, comment.Created) {
			continue
		}
		var trusted bool
		trusted, err = f.mayCommand(ctx, comment.Author)
		if !trusted {
			strangers[comment.Author] = true
			continue
		}
		found.Commands = append(found.Commands, decide.Comment{
			ID: comment.ID, Issue: comment.Issue, Author: comment.Author, Body: f.Secrets.Scrub(safetext.Visible(comment.Body)), At: comment.Created,
		})
	}
	found.Many = len(comments) > manyComments || len(strangers) >= manyStrangers
	return found, err
}

// mostWaiting bounds the replies that are tried again: an issue may be locked or gone for good.
const mostWaiting = 20

func (f *Forge) reply(ctx context.Context, turn decide.Turn, status func() string, done *Converged) {
	replies := slices.DeleteFunc(slices.Clone(turn.Spine.Ledger.Comments.Replies), func(r spine.Reply) bool { return turn.LeftToAnother(r.ID) })
	for i, reply := range replies {
		if len(replies)-i > mostWaiting {
			done.Replies = append(done.Replies, reply.ID)
			continue
		}
		body := render.Reply(reply.Text)
		if reply.Status {
			body += status()
		}
		if done.try(f.Client.EnsureComment(ctx, reply.Issue, "reply/"+reply.ID, f.Secrets.Scrub(body), true)) {
			done.Replies = append(done.Replies, reply.ID)
		}
	}
}

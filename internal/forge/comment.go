package forge

import (
	"context"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	firstLookBack = 7 * 24 * time.Hour
	manyComments  = 80 // nearly a page
	manyStrangers = 3  // each costs a call on every beat until the cursor moves
)

// Commands reads the whole repository's new comments, so that a command acts even if its event was dropped.
// It gives the commands, and the replies to the loop's questions, of people with write access.
func (f *Forge) Commands(ctx context.Context, ledger spine.Ledger, now time.Time) (turn.Comments, error) {
	read := ledger.Comments
	since := read.Since
	if since.IsZero() {
		since = now.Add(-firstLookBack)
	}
	comments, err := f.Client.CommentsSince(ctx, since)
	if err != nil {
		return turn.Comments{}, err
	}
	found := turn.Comments{Read: now}
	strangers := map[string]bool{}
	for _, comment := range comments {
		isReply := len(decide.WhoHears(ledger, comment.Issue, comment.Created)) > 0
		isForTheLoop := isReply || steer.IsCommand(comment.Body)
		if !isForTheLoop || !decide.IsUnhandled(read, comment.ID, comment.Created) {
			continue
		}
		trusted, err := f.canWrite(ctx, comment.Author)
		if err != nil {
			return turn.Comments{}, err
		}
		if !trusted {
			strangers[comment.Author] = true
			continue
		}
		found.Commands = append(found.Commands, turn.Comment{
			ID:      comment.ID,
			Issue:   comment.Issue,
			Author:  comment.Author,
			Body:    f.Secrets.Scrub(safetext.Visible(comment.Body)),
			At:      comment.Created,
			IsReply: !steer.IsCommand(comment.Body),
		})
	}
	found.Many = len(comments) > manyComments || len(strangers) >= manyStrangers
	return found, nil
}

// canWrite is false for an account that has been deleted, which has no login.
func (f *Forge) canWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	return f.Client.CanWrite(ctx, login)
}

// PostReplies gives the ids of the replies that it posted, and why others could not be.
// A reply that shows where the loop stands takes that from the dashboard.
func (f *Forge) PostReplies(
	ctx context.Context, place Place, replies []outbox.Reply, dashboard render.Dashboard,
) (posted []string, failures []error) {
	for _, reply := range replies {
		body := render.Reply(reply.Text)
		if reply.Asked != nil {
			body = render.Question(*reply.Asked, place.Links)
		}
		if reply.Status {
			body += dashboard.Brief()
		}
		if err := f.Client.EnsureComment(ctx, reply.Issue, "reply/"+reply.ID, f.Secrets.Scrub(body), true); err != nil {
			failures = append(failures, err)
			continue
		}
		posted = append(posted, reply.ID)
	}
	return posted, failures
}

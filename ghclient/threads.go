package ghclient

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// A Thread is something that a person with write access said on a pull request, after what it answers.
type Thread struct {
	Remarks []Remark // oldest first; the last is always such a person's
	Code    string   // the part of the diff that ends in the line that it is about, if it is about one
	Asks    bool     // it is a review that does not approve, or is on a line
}

// A Remark is a comment in a thread.
type Remark struct {
	Comment
	ByWriter bool // otherwise it is there only because a person with write access answered it
}

// Last gives the newest remark.
func (t Thread) Last() Remark { return t.Remarks[len(t.Remarks)-1] }

// A remark is a comment whose author's access is not known yet.
type remark struct {
	Comment
	byPerson bool
	edited   time.Time
}

func newRemark(id int64, number int, author *github.User, body string, at time.Time) remark {
	comment := Comment{ID: id, Issue: number, Author: author.GetLogin(), Body: body, Created: at}
	return remark{Comment: comment, byPerson: byPerson(author, body)}
}

// seenBy reports whether the author of an answer saw the remark as it is now.
func (r remark) seenBy(answer Comment) bool {
	return !r.Created.After(answer.Created) && !r.edited.After(answer.Created)
}

func (c *Client) byWriter(ctx context.Context, r remark) (bool, error) {
	if !r.byPerson {
		return false, nil
	}
	return c.CanWrite(ctx, r.Author)
}

// ReviewThreads lists the reviews, and the threads on lines, in which a person with write access has said something
// after that time. Of what others said, a thread holds its first comment and each that such a person answered next,
// unless it was edited after the answer.
func (c *Client) ReviewThreads(ctx context.Context, number int, since time.Time) ([]Thread, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	whole, err := c.reviewThreads(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	var threads []Thread
	for _, thread := range whole {
		isNew := func(r remark) bool { return r.byPerson && r.Created.After(since) }
		if !slices.ContainsFunc(thread.remarks, isNew) {
			continue
		}
		remarks, err := c.answered(ctx, thread.remarks)
		if err != nil {
			return nil, err
		}
		if len(remarks) > 0 && remarks[len(remarks)-1].Created.After(since) {
			threads = append(threads, Thread{Remarks: remarks, Code: thread.code, Asks: thread.asks})
		}
	}
	return threads, nil
}

// answered gives what writers said in a thread, and what they answered.
func (c *Client) answered(ctx context.Context, thread []remark) ([]Remark, error) {
	thread = slices.Clone(thread)
	slices.SortStableFunc(thread, func(a, b remark) int { return a.Created.Compare(b.Created) })
	var remarks []Remark
	var others []remark // since the last writer
	for _, said := range thread {
		writer, err := c.byWriter(ctx, said)
		if err != nil {
			return nil, err
		}
		if !writer {
			others = append(others, said)
			continue
		}
		for i, other := range others {
			isAnswered := i == len(others)-1 || other.ID == thread[0].ID
			if isAnswered && other.seenBy(said.Comment) {
				remarks = append(remarks, Remark{Comment: other.Comment})
			}
		}
		others = nil
		remarks = append(remarks, Remark{Comment: said.Comment, ByWriter: true})
	}
	return remarks, nil
}

// Conversation lists, oldest first, the ordinary comments that people with write access made on a pull request after
// that time. One that mentions somebody without that access comes with their last comment, which it answers.
func (c *Client) Conversation(ctx context.Context, number int, since time.Time) ([]Thread, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	list, err := all[github.IssueComment](ctx, c, repo.path("issues/%d/comments?per_page=100", number))
	if err != nil {
		return nil, explain(fmt.Sprintf("read the comments on PR #%d", number), "pull-requests: write", err)
	}
	var threads []Thread
	unanswered := map[string]remark{} // the last of each author, by login in lower case
	for _, raw := range list {
		said := newRemark(raw.GetID(), number, raw.User, raw.GetBody(), raw.GetCreatedAt().Time)
		said.edited = raw.GetUpdatedAt().Time
		if said.Created.After(since) {
			remarks, err := c.withMentioned(ctx, said, unanswered)
			if err != nil {
				return nil, err
			}
			if len(remarks) > 0 {
				threads = append(threads, Thread{Remarks: remarks})
			}
		}
		if marker, _ := splitMarker(said.Body); marker == "" {
			unanswered[strings.TrimSuffix(strings.ToLower(said.Author), "[bot]")] = said
		}
	}
	return threads, nil
}

var (
	mention    = lazy.Regexp(`\B@([\w-]+)`)
	quotedLine = lazy.Regexp(`(?m)^ *>.*`)
)

// withMentioned gives a writer's comment after those that it answers, which it takes out of unanswered.
// It gives nothing for anybody else's. A mention in a quotation is not the writer's own.
func (c *Client) withMentioned(ctx context.Context, said remark, unanswered map[string]remark) ([]Remark, error) {
	writer, err := c.byWriter(ctx, said)
	if err != nil || !writer {
		return nil, err
	}
	var remarks []Remark
	ownWords := quotedLine().ReplaceAllString(strings.ToLower(said.Body), "")
	for _, match := range mention().FindAllStringSubmatch(ownWords, -1) {
		other, exists := unanswered[match[1]]
		if !exists || !other.seenBy(said.Comment) {
			continue
		}
		delete(unanswered, match[1])
		isHeardAnyway, err := c.byWriter(ctx, other)
		if err != nil {
			return nil, err
		}
		if !isHeardAnyway {
			remarks = append(remarks, Remark{Comment: other.Comment})
		}
	}
	return append(remarks, Remark{Comment: said.Comment, ByWriter: true}), nil
}

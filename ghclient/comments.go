package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/google/go-github/v62/github"
)

// A Comment is what a person said on an issue or a pull request. A comment that
// starts with a marker is never one: under a personal token, that is how ours look.
type Comment struct {
	ID           int64
	Issue        int // or pull request
	Author, Body string
	Created      time.Time // to the second
	Path         string    // of a review comment
	Line         int       // of a review comment, or 0
}

// CommentsSince lists the whole repository's comments made in or after that
// second, oldest first. Editing an older one does not bring it back. It leaves
// out bots' and does not ask about anyone's access.
func (c *Client) CommentsSince(ctx context.Context, since time.Time) ([]Comment, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	list, err := all[github.IssueComment](ctx, c, repo.path("issues/comments?%s", commentsQuery(since)))
	var comments []Comment
	for _, raw := range list {
		if byPerson(raw.User, raw.GetBody()) && !raw.GetCreatedAt().Before(since.Truncate(time.Second)) {
			number, _ := strconv.Atoi(path.Base(raw.GetIssueURL()))
			comments = append(comments, Comment{
				ID:      raw.GetID(),
				Issue:   number,
				Author:  raw.User.GetLogin(),
				Body:    raw.GetBody(),
				Created: raw.GetCreatedAt().Time,
			})
		}
	}
	return comments, explain("list comments", "issues: write", err)
}

// commentsQuery asks for those updated since that time, oldest first.
func commentsQuery(since time.Time) string {
	q := url.Values{"sort": {"created"}, "direction": {"asc"}, "per_page": {"100"}}
	if !since.IsZero() {
		q.Set("since", since.UTC().Format(time.RFC3339))
	}
	return q.Encode()
}

func byPerson(author *github.User, body string) bool {
	marker, _ := splitMarker(body)
	return isPerson(author) && marker == ""
}

// EnsureComment makes the comment with this marker, on an issue or a pull
// request, say body. If there is none it adds one only if create is set. Of
// several that it finds, the oldest stays and the others are deleted.
func (c *Client) EnsureComment(ctx context.Context, number int, marker, body string, create bool) error {
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	err = checkMarker(marker)
	if err == nil {
		comment := &stickyComment{c: c, repo: repo, number: number, want: newText("", body, marker)}
		err = comment.ensure(ctx, create)
	}
	return explain(fmt.Sprintf("comment on #%d", number), "issues: write` and `pull-requests: write", err)
}

// A stickyComment is the comment that should be the only one with its marker.
type stickyComment struct {
	c      *Client
	repo   *repository
	number int
	want   text
	have   []*github.IssueComment // oldest first
}

func (s *stickyComment) ensure(ctx context.Context, create bool) error {
	look := func() (bool, error) { return s.look(ctx) }
	found, err := look()
	if err == nil && !found && create {
		err = s.c.retry.create(ctx, func() error { return s.create(ctx) }, look)
	}
	if err != nil || len(s.have) == 0 {
		return err
	}
	if err := s.edit(ctx, s.have[0]); err != nil {
		return err
	}
	return s.remove(ctx, s.have[1:])
}

func (s *stickyComment) look(ctx context.Context) (bool, error) {
	s.have = nil
	address := s.repo.path("issues/%d/comments?per_page=100", s.number)
	for raw, err := range each[github.IssueComment](ctx, s.c, address) {
		var ours bool
		if err == nil {
			ours, err = s.c.marked(ctx, s.repo, raw.User, raw.GetBody(), s.want.marker)
		}
		if err != nil {
			return false, err
		}
		// A comment can show on two pages if the list shifts meanwhile. That is no duplicate.
		sameID := func(seen *github.IssueComment) bool { return seen.GetID() == raw.GetID() }
		if ours && !slices.ContainsFunc(s.have, sameID) {
			s.have = append(s.have, raw)
		}
	}
	return len(s.have) > 0, nil
}

func (s *stickyComment) create(ctx context.Context) error {
	request := &github.IssueComment{Body: s.want.markedBody()}
	_, _, err := s.c.api.Issues.CreateComment(ctx, s.repo.owner, s.repo.name, s.number, request)
	return err
}

func (s *stickyComment) edit(ctx context.Context, have *github.IssueComment) error {
	if _, body := splitMarker(have.GetBody()); s.want.matches("", body) {
		return nil
	}
	request := &github.IssueComment{Body: s.want.markedBody()}
	_, _, err := s.c.api.Issues.EditComment(ctx, s.repo.owner, s.repo.name, have.GetID(), request)
	return err
}

func (s *stickyComment) remove(ctx context.Context, duplicates []*github.IssueComment) error {
	for _, duplicate := range duplicates {
		_, err := s.c.api.Issues.DeleteComment(ctx, s.repo.owner, s.repo.name, duplicate.GetID())
		if err != nil && statusOf(err) != http.StatusNotFound {
			return err
		}
	}
	return nil
}

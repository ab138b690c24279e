package ghclient

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// Conflicted reports whether a pull request conflicts with its base. It gives
// false while GitHub is still working that out.
func (c *Client) Conflicted(ctx context.Context, number int) (bool, error) {
	pr, err := c.readPull(ctx, number)
	return err == nil && pr.Mergeable != nil && !*pr.Mergeable, err
}

func (c *Client) readPull(ctx context.Context, number int) (*github.PullRequest, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	pr, _, err := c.api.PullRequests.Get(ctx, repo.owner, repo.name, number)
	return pr, explain(fmt.Sprintf("read PR #%d", number), "pull-requests: write", err)
}

// Feedback lists, oldest first, what people with write access said in review
// after that time: comments on lines, and the text of reviews that ask for
// changes or only comment.
func (c *Client) Feedback(ctx context.Context, number int, since time.Time) ([]Comment, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	said, err := c.allFeedback(ctx, repo, number)
	if err != nil {
		return nil, explain(fmt.Sprintf("read the reviews of PR #%d", number), "pull-requests: write", err)
	}
	var feedback []Comment
	for _, remark := range said {
		if !remark.Created.After(since) {
			continue
		}
		writer, err := c.CanWrite(ctx, remark.Author)
		if err != nil {
			return nil, err
		}
		if writer {
			feedback = append(feedback, remark)
		}
	}
	slices.SortStableFunc(feedback, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return feedback, nil
}

// allFeedback gives all that people said on a pull request's changes, whatever their access.
func (c *Client) allFeedback(ctx context.Context, repo *repository, number int) ([]Comment, error) {
	reviews, err := all[github.PullRequestReview](ctx, c, repo.path("pulls/%d/reviews?per_page=100", number))
	if err != nil || len(reviews) == 0 { // Every comment on a line is part of a review.
		return nil, err
	}
	var said []Comment
	submitted := map[int64]time.Time{}
	for _, r := range reviews {
		submitted[r.GetID()] = r.GetSubmittedAt().Time
		asks := r.GetState() == "CHANGES_REQUESTED" || r.GetState() == "COMMENTED"
		if asks && strings.TrimSpace(r.GetBody()) != "" && byPerson(r.User, r.GetBody()) {
			said = append(said, Comment{
				ID:      r.GetID(),
				Issue:   number,
				Author:  r.User.GetLogin(),
				Body:    r.GetBody(),
				Created: submitted[r.GetID()],
			})
		}
	}
	onLines, err := all[github.PullRequestComment](ctx, c, repo.path("pulls/%d/comments?per_page=100", number))
	for _, raw := range onLines {
		// It counts from when its review was submitted: until then, it was a draft that nobody else saw.
		at, known := submitted[raw.GetPullRequestReviewID()]
		if !known {
			at = raw.GetCreatedAt().Time
		}
		if !at.IsZero() && byPerson(raw.User, raw.GetBody()) {
			said = append(said, Comment{
				ID:      raw.GetID(),
				Issue:   number,
				Author:  raw.User.GetLogin(),
				Body:    raw.GetBody(),
				Created: at,
				Path:    raw.GetPath(),
				Line:    cmp.Or(raw.GetLine(), raw.GetOriginalLine()),
			})
		}
	}
	return said, err
}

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
	threads, err := c.reviewThreads(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	var feedback []Comment
	for _, thread := range threads {
		for _, remark := range thread.remarks {
			if !thread.asks || !remark.byPerson || !remark.Created.After(since) {
				continue
			}
			writer, err := c.CanWrite(ctx, remark.Author)
			if err != nil {
				return nil, err
			}
			if writer {
				feedback = append(feedback, remark.Comment)
			}
		}
	}
	slices.SortStableFunc(feedback, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return feedback, nil
}

// A reviewThread is the text of a review, or the comments on one place in the code, whoever wrote them.
type reviewThread struct {
	remarks []remark // oldest first
	code    string
	asks    bool
}

func (c *Client) reviewThreads(ctx context.Context, repo *repository, number int) ([]*reviewThread, error) {
	op := fmt.Sprintf("read the reviews of PR #%d", number)
	reviews, err := all[github.PullRequestReview](ctx, c, repo.path("pulls/%d/reviews?per_page=100", number))
	if err != nil || len(reviews) == 0 { // Every comment on a line is part of a review.
		return nil, explain(op, "pull-requests: write", err)
	}
	var threads []*reviewThread
	submitted := map[int64]time.Time{}
	for _, r := range reviews {
		submitted[r.GetID()] = r.GetSubmittedAt().Time
		asks := r.GetState() == "CHANGES_REQUESTED" || r.GetState() == "COMMENTED"
		stands := asks || r.GetState() == "APPROVED"
		if stands && strings.TrimSpace(r.GetBody()) != "" {
			said := newRemark(r.GetID(), number, r.User, r.GetBody(), submitted[r.GetID()])
			threads = append(threads, &reviewThread{remarks: []remark{said}, asks: asks})
		}
	}
	onLines, err := all[github.PullRequestComment](ctx, c, repo.path("pulls/%d/comments?per_page=100", number))
	byFirst := map[int64]*reviewThread{}
	for _, raw := range onLines {
		// It counts from when its review was submitted: until then, it was a draft that nobody else saw.
		at, known := submitted[raw.GetPullRequestReviewID()]
		if !known {
			at = raw.GetCreatedAt().Time
		}
		if at.IsZero() {
			continue
		}
		first := cmp.Or(raw.GetInReplyTo(), raw.GetID()) // Every reply names the first comment of its thread.
		if byFirst[first] == nil {
			byFirst[first] = &reviewThread{code: raw.GetDiffHunk(), asks: true}
			threads = append(threads, byFirst[first])
		}
		said := newRemark(raw.GetID(), number, raw.User, raw.GetBody(), at)
		said.Path = raw.GetPath()
		said.Line = cmp.Or(raw.GetLine(), raw.GetOriginalLine())
		said.edited = raw.GetUpdatedAt().Time
		byFirst[first].remarks = append(byFirst[first].remarks, said)
	}
	return threads, explain(op, "pull-requests: write", err)
}

package ghclient

import (
	"context"

	"github.com/google/go-github/v62/github"
)

const (
	recentQuery    = "state=open&sort=updated&direction=desc&per_page=100"
	maxRecentPages = 3
)

// OpenPulls lists up to limit open pull requests, the most recently updated
// first, in three calls at most.
func (c *Client) OpenPulls(ctx context.Context, limit int) ([]Pull, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	pulls, err := recent(ctx, c, repo.path("pulls?%s", recentQuery), limit, func(pr *github.PullRequest) (Pull, bool) {
		pull, _ := newPull(pr)
		pull.theirs = true // Nothing here shows that it is ours to edit.
		return *pull, true
	})
	return pulls, explain("list open PRs", "pull-requests: write", err)
}

// RecentIssues lists up to limit open issues, the most recently updated first,
// in three calls at most. There are none where issues are off.
func (c *Client) RecentIssues(ctx context.Context, limit int) ([]Issue, error) {
	repo, err := c.repository(ctx)
	if err != nil || !repo.HasIssues {
		return nil, err
	}
	issues, err := recent(ctx, c, repo.path("issues?%s", recentQuery), limit, func(raw *github.Issue) (Issue, bool) {
		return newIssue(raw), !raw.IsPullRequest()
	})
	return issues, explain("list issues", "issues: write", err)
}

// recent gives the first entries of a list that keep accepts.
func recent[Raw, T any](
	ctx context.Context, c *Client, address string, limit int, keep func(*Raw) (T, bool),
) (list []T, err error) {
	for n := 0; n < maxRecentPages && address != "" && len(list) < limit; n++ {
		var page []*Raw
		address, err = c.readPage(ctx, address, &page)
		if err != nil {
			return nil, err
		}
		for _, raw := range page {
			if entry, ok := keep(raw); ok && len(list) < limit {
				list = append(list, entry)
			}
		}
	}
	return list, nil
}

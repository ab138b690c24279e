package ghclient

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
)

// BlockedBy gives the numbers of this repository's open issues that block an issue.
// Blockers in other repositories are counted in others. A server that has no dependencies gives none.
func (c *Client) BlockedBy(ctx context.Context, number int) (numbers []int, others int, err error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, 0, err
	}
	blockers, err := all[github.Issue](ctx, c, repo.path("issues/%d/dependencies/blocked_by?per_page=100", number))
	if statusOf(err) == http.StatusNotFound {
		return nil, 0, nil
	}
	for _, blocker := range blockers {
		switch {
		case blocker.GetState() != "open":
		case repo.holds(blocker):
			numbers = append(numbers, blocker.GetNumber())
		default:
			others++
		}
	}
	return numbers, others, explain(fmt.Sprintf("list what blocks issue #%d", number), "issues: write", err)
}

// IsOpen reports whether an issue or a pull request is open. One that does not exist is not.
func (c *Client) IsOpen(ctx context.Context, number int) (bool, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return false, err
	}
	raw, _, err := c.api.Issues.Get(ctx, repo.owner, repo.name, number)
	if issueGone(err) {
		return false, nil
	}
	return raw.GetState() == "open", explain(fmt.Sprintf("read issue #%d", number), "issues: write", err)
}

// listedIssue is an issue with a field that go-github lacks.
type listedIssue struct {
	github.Issue
	Dependencies struct {
		BlockedBy int `json:"blocked_by"`
	} `json:"issue_dependencies_summary"`
}

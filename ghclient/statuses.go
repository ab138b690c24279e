package ghclient

import (
	"context"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
)

// A Status is a commit status. State is error, failure, pending or success.
type Status struct{ Context, State, Description, URL string }

// EnsureStatus sets a status on a commit, unless the latest of that context is
// the same and from a trusted author.
func (c *Client) EnsureStatus(ctx context.Context, sha string, s Status) error {
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	s.Description = fitDescription(s.Description)
	look := func() (bool, error) { return c.hasStatus(ctx, repo, sha, s) }
	found, err := look()
	if err == nil && !found {
		err = c.retry.create(ctx, func() error { return c.postStatus(ctx, repo, sha, s) }, look)
	}
	return explain("set status "+s.Context, "statuses: write", err)
}

// hasStatus reads the list, newest first: the combined status names no authors.
func (c *Client) hasStatus(ctx context.Context, repo *repository, sha string, s Status) (bool, error) {
	address := repo.path("commits/%s/statuses?per_page=100", url.PathEscape(sha))
	for have, err := range each[github.RepoStatus](ctx, c, address) {
		if err != nil {
			return false, err
		}
		if !strings.EqualFold(have.GetContext(), s.Context) {
			continue
		}
		if s != (Status{s.Context, have.GetState(), have.GetDescription(), have.GetTargetURL()}) {
			return false, nil
		}
		return c.trusted(ctx, repo, have.Creator)
	}
	return false, nil
}

func (c *Client) postStatus(ctx context.Context, repo *repository, sha string, s Status) error {
	status := &github.RepoStatus{Context: &s.Context, State: &s.State, Description: &s.Description}
	if s.URL != "" {
		status.TargetURL = &s.URL
	}
	_, _, err := c.api.Repositories.CreateStatus(ctx, repo.owner, repo.name, sha, status)
	return err
}

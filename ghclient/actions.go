package ghclient

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Variables gives the repository's variables, their names in capitals. It gives
// nil where the token may not read them, as GITHUB_TOKEN may not, and does not
// ask again. Repeats are conditional requests.
func (c *Client) Variables(ctx context.Context) (map[string]string, error) {
	repo, err := c.repository(ctx)
	if err != nil || c.noVariables.Load() {
		return nil, err
	}
	vars := map[string]string{}
	for page, err := range pages[github.ActionsVariables](polling(ctx), c, repo.path("actions/variables?per_page=30")) {
		if hidden(err) {
			c.noVariables.Store(true)
			return nil, nil
		}
		if err != nil {
			return nil, explain("read repository variables", "", err)
		}
		for _, v := range page.Variables {
			vars[strings.ToUpper(v.Name)] = v.Value
		}
	}
	return vars, nil
}

// RunEnded reports whether that attempt of a workflow run is complete or has
// been superseded. It gives false where the token may not look.
func (c *Client) RunEnded(ctx context.Context, runID int64, attempt int) (bool, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return false, err
	}
	run, _, err := c.api.Actions.GetWorkflowRunByID(ctx, repo.owner, repo.name, runID)
	if hidden(err) {
		return false, nil
	}
	if err != nil {
		return false, explain(fmt.Sprintf("read workflow run %d", runID), "actions: read", err)
	}
	latest := max(run.GetRunAttempt(), 1)
	return latest > attempt || latest == attempt && run.GetStatus() == "completed", nil
}

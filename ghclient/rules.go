package ghclient

import (
	"context"
	"net/http"
	"net/url"

	"github.com/google/go-github/v62/github"
)

// Branch is what GitHub tells of a branch before anything is pushed to it.
type Branch struct {
	Commit    string   // empty if the branch does not exist
	Protected bool     // in some way; what classic protection demands is shown only to administrators
	Rules     []string // the types of the rulesets' active rules, sorted
}

// Branch describes a branch, which need not exist.
func (c *Client) Branch(ctx context.Context, name string) (Branch, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return Branch{}, err
	}
	var found github.Branch
	_, err = c.readPage(ctx, repo.path("branches/%s", url.PathEscape(name)), &found)
	if err != nil && statusOf(err) != http.StatusNotFound {
		return Branch{}, explain("read branch "+name, "contents: read", err)
	}
	rules, err := c.ruleTypes(ctx, repo, name)
	if err != nil && !lacksRulesets(err) {
		return Branch{}, explain("read the rules of branch "+name, "contents: read", err)
	}
	return Branch{Commit: found.GetCommit().GetSHA(), Protected: found.GetProtected(), Rules: rules}, nil
}

// lacksRulesets is true of a server that is too old for them, and of a plan that does not include them.
func lacksRulesets(err error) bool {
	return statusOf(err) == http.StatusNotFound || refused(err, http.StatusForbidden, "upgrade to")
}

// WorkflowSettings are what a repository lets the token of a workflow's job do.
type WorkflowSettings struct {
	Writes     bool // where the workflow names no permissions
	OpensPulls bool
}

// WorkflowSettings gives nil where the token may not read them, as GITHUB_TOKEN may not.
func (c *Client) WorkflowSettings(ctx context.Context) (*WorkflowSettings, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	var found github.DefaultWorkflowPermissionRepository
	isShown, err := c.readIfShown(ctx, repo.path("actions/permissions/workflow"), &found)
	if !isShown {
		return nil, err
	}
	return &WorkflowSettings{
		Writes:     found.GetDefaultWorkflowPermissions() == "write",
		OpensPulls: found.GetCanApprovePullRequestReviews(),
	}, nil
}

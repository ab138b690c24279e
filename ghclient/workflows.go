package ghclient

import (
	"context"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
)

const maxListedRuns = 2 // failed workflow runs whose jobs are listed, since each costs a call

// A trigger is a workflow and an event. A later run for the same one replaces an earlier run.
type trigger struct {
	workflow int64
	event    string
}

func triggerOf(run *github.WorkflowRun) trigger { return trigger{run.GetWorkflowID(), run.GetEvent()} }

func (c *Client) workflowRuns(ctx context.Context, repo *repository, sha string) ([]*github.WorkflowRun, error) {
	var runs []*github.WorkflowRun
	address := repo.path("actions/runs?per_page=100&head_sha=%s", url.QueryEscape(sha))
	for page, err := range pages[github.WorkflowRuns](ctx, c, address) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, page.WorkflowRuns...)
	}
	return runs, nil
}

// addWorkflowRuns adds what the check runs do not show: a workflow that waits, has jobs still to come,
// or has ended without a check run that the token can see.
func (c *Client) addWorkflowRuns(
	ctx context.Context, repo *repository, runs []*github.WorkflowRun, checkRuns []*github.CheckRun, ci *CI,
) error {
	listed := 0
	for _, run := range runs {
		replaces := func(other *github.WorkflowRun) bool {
			isLater := triggerOf(other) == triggerOf(run) && other.GetID() > run.GetID()
			return isLater && other.GetConclusion() != "skipped"
		}
		belongs := func(check *github.CheckRun) bool { return check.GetCheckSuite().GetID() == run.GetCheckSuiteID() }
		switch {
		case slices.ContainsFunc(runs, replaces):
			continue
		case run.GetStatus() == "action_required" || run.GetConclusion() == "action_required":
			ci.AwaitingApproval = true
		case run.GetStatus() == "completed" && slices.ContainsFunc(checkRuns, belongs):
			continue
		case isUndecided(run.GetStatus(), run.GetConclusion()):
			ci.Pending = true
		case isFailure(run.GetConclusion()):
			ci.Failed = append(ci.Failed, Check{Name: run.GetName()})
			listed++
			if listed > maxListedRuns {
				continue
			}
			jobs, err := c.failedJobs(ctx, repo, run.GetID())
			if err != nil {
				return err
			}
			ci.Jobs = append(ci.Jobs, jobs...)
		}
	}
	return nil
}

// failedJobs reads one page.
func (c *Client) failedJobs(ctx context.Context, repo *repository, run int64) ([]Job, error) {
	var page github.Jobs
	_, err := c.readPage(ctx, repo.path("actions/runs/%d/jobs?per_page=100", run), &page)
	var failed []Job
	for _, job := range page.Jobs {
		if isFailure(job.GetConclusion()) {
			failed = append(failed, Job{ID: job.GetID(), Name: job.GetName()})
		}
	}
	return failed, err
}

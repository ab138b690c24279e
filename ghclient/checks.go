package ghclient

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

const (
	maxAnnotated   = 3    // failed checks, since each costs a call
	maxAnnotations = 10   // for one check
	maxAnnotation  = 500  // characters
	maxSummary     = 2000 // bytes
)

// ownStatus starts the context of each status that loopbeat sets.
const ownStatus = "loopbeat/"

// A Check is a CI check: a check run or a commit status that failed.
type Check struct {
	Name, Summary string
	Annotations   []string // "path:line: message"; ten at most, and only of the first three checks that have any
}

// Checks is how CI stands on a commit. Its zero value is green, or no CI at all.
type Checks struct {
	Failed           []Check
	Pending          bool // something has no verdict: it is still running, or was cancelled
	AwaitingApproval bool // a workflow needs a person's approval; false if anything has failed or is pending
}

// CI is all that the token can see of a commit's CI.
type CI struct {
	Checks
	Started  bool      // something other than loopbeat has reported on the commit
	Proposed time.Time // when loopbeat last set a status on it, if it has
	Jobs     []Job     // the failed checks that have a log
	Hidden   []error   // what the token may not read, each with its remedy
}

// A Job is a job of GitHub Actions.
type Job struct {
	ID   int64
	Name string
}

// Checks reads the check runs and statuses of a commit or of a branch's tip.
// It is an error if the token may not read some of them.
func (c *Client) Checks(ctx context.Context, ref string) (Checks, error) {
	ci, err := c.CI(ctx, ref)
	if err == nil && len(ci.Hidden) > 0 {
		return Checks{}, ci.Hidden[0]
	}
	return ci.Checks, err
}

// CI reads how CI stands on a commit or on a branch's tip. A run that a later run of the same check has replaced does
// not count. Where the token may not read check runs, as a fine-grained one may not, workflow runs stand in for them.
func (c *Client) CI(ctx context.Context, ref string) (CI, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return CI{}, err
	}
	var ci CI
	sha, err := c.addStatuses(ctx, repo, ref, &ci)
	if err != nil {
		return CI{}, explain("read the statuses of "+ref, "statuses: write", err)
	}
	runs, err := c.checkRuns(ctx, repo, sha)
	if err := ci.tolerate("read the checks of "+ref, "checks: read", err); err != nil {
		return CI{}, err
	}
	var workflows []*github.WorkflowRun
	if needsWorkflows(ci.Checks, runs) {
		workflows, err = c.workflowRuns(ctx, repo, sha)
		if err := ci.tolerate("read the workflow runs of "+ref, "actions: read", err); err != nil {
			return CI{}, err
		}
	}
	ci.Started = ci.Started || len(runs) > 0 || len(workflows) > 0
	if err := c.addCheckRuns(ctx, repo, currentRuns(runs, workflows), &ci); err != nil {
		return CI{}, explain("read the checks of "+ref, "checks: read", err)
	}
	if err := c.addWorkflowRuns(ctx, repo, workflows, runs, &ci); err != nil {
		return CI{}, explain("read the workflow runs of "+ref, "actions: read", err)
	}
	ci.AwaitingApproval = ci.AwaitingApproval && !ci.Pending && len(ci.Failed) == 0
	return ci, nil
}

// tolerate notes that the token may not look, and gives any other error back, explained.
func (ci *CI) tolerate(op, permission string, err error) error {
	if hidden(err) {
		ci.Hidden = append(ci.Hidden, explain(op, permission, err))
		return nil
	}
	return explain(op, permission, err)
}

// addStatuses also gives the commit, so that the rest is about the same one.
// The combined state is no use: it is pending where there are no statuses.
func (c *Client) addStatuses(ctx context.Context, repo *repository, ref string, ci *CI) (string, error) {
	var sha string
	address := repo.path("commits/%s/status?per_page=100", url.PathEscape(ref))
	for page, err := range pages[github.CombinedStatus](ctx, c, address) {
		if err != nil {
			return "", err
		}
		sha = page.GetSHA()
		for _, s := range page.Statuses {
			if !strings.HasPrefix(s.GetContext(), ownStatus) {
				ci.Started = true
			} else if s.GetCreatedAt().After(ci.Proposed) {
				ci.Proposed = s.GetCreatedAt().Time
			}
			ci.Pending = ci.Pending || s.GetState() == "pending"
			if s.GetState() == "failure" || s.GetState() == "error" {
				ci.Failed = append(ci.Failed, Check{Name: s.GetContext(), Summary: s.GetDescription()})
			}
		}
	}
	return sha, nil
}

func (c *Client) checkRuns(ctx context.Context, repo *repository, sha string) ([]*github.CheckRun, error) {
	var runs []*github.CheckRun
	address := repo.path("commits/%s/check-runs?per_page=100", url.PathEscape(sha))
	for page, err := range pages[github.ListCheckRunsResults](ctx, c, address) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, page.CheckRuns...)
	}
	return runs, nil
}

func isFailure(conclusion string) bool {
	return slices.Contains([]string{"failure", "timed_out", "action_required", "startup_failure"}, conclusion)
}

// isUndecided reports whether a check run or a workflow run is unfinished, or was given up.
func isUndecided(status, conclusion string) bool {
	return status != "completed" || conclusion == "cancelled" || conclusion == "stale"
}

// needsWorkflows reports whether workflow runs could change the verdict: all else has passed,
// or only they can tell whether two check runs of one name are the same check.
func needsWorkflows(statuses Checks, runs []*github.CheckRun) bool {
	if len(currentRuns(runs, nil)) < len(runs) {
		return true
	}
	hasNotPassed := func(run *github.CheckRun) bool {
		return isFailure(run.GetConclusion()) || isUndecided(run.GetStatus(), run.GetConclusion())
	}
	return len(statuses.Failed) == 0 && !statuses.Pending && !slices.ContainsFunc(runs, hasNotPassed)
}

// currentRuns leaves out the runs that a later run of the same check has replaced. GitHub does that only within a
// suite, and each workflow run has its own. A run that was skipped shows nothing, so it replaces nothing.
func currentRuns(runs []*github.CheckRun, workflows []*github.WorkflowRun) []*github.CheckRun {
	triggers := map[int64]trigger{} // by suite
	for _, workflow := range workflows {
		triggers[workflow.GetCheckSuiteID()] = triggerOf(workflow)
	}
	type identity struct {
		name    string
		app     int64
		trigger trigger
	}
	identify := func(run *github.CheckRun) identity {
		return identity{run.GetName(), run.GetApp().GetID(), triggers[run.GetCheckSuite().GetID()]}
	}
	latest := map[identity]int64{}
	for _, run := range runs {
		if run.GetConclusion() != "skipped" {
			latest[identify(run)] = max(latest[identify(run)], run.GetID())
		}
	}
	isReplaced := func(run *github.CheckRun) bool { return run.GetID() < latest[identify(run)] }
	return slices.DeleteFunc(slices.Clone(runs), isReplaced)
}

func (c *Client) addCheckRuns(ctx context.Context, repo *repository, runs []*github.CheckRun, ci *CI) error {
	annotated := 0
	for _, run := range runs {
		ci.Pending = ci.Pending || isUndecided(run.GetStatus(), run.GetConclusion())
		if !isFailure(run.GetConclusion()) {
			continue
		}
		out := run.GetOutput()
		check := Check{Name: run.GetName(), Summary: cutBytes(cmp.Or(out.GetSummary(), out.GetTitle()), maxSummary)}
		if out.GetAnnotationsCount() > 0 && annotated < maxAnnotated {
			annotated++
			annotations, err := c.annotations(ctx, repo, run.GetID())
			if err != nil {
				return err
			}
			check.Annotations = annotations
		}
		ci.Failed = append(ci.Failed, check)
		if run.GetApp().GetSlug() == "github-actions" { // A job and its check run have one id.
			ci.Jobs = append(ci.Jobs, Job{ID: run.GetID(), Name: run.GetName()})
		}
	}
	return nil
}

// annotations reads one page, and puts failures before warnings and notices.
func (c *Client) annotations(ctx context.Context, repo *repository, run int64) ([]string, error) {
	var page []*github.CheckRunAnnotation
	_, err := c.readPage(ctx, repo.path("check-runs/%d/annotations?per_page=100", run), &page)
	var failures, others []string
	for _, a := range page {
		line := fitLine(fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), a.GetMessage()), maxAnnotation)
		if a.GetAnnotationLevel() == "failure" {
			failures = append(failures, line)
		} else {
			others = append(others, line)
		}
	}
	return slices.Concat(failures, others)[:min(len(page), maxAnnotations)], err
}

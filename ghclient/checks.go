package ghclient

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
)

const (
	maxAnnotated   = 3    // failed checks, since each costs a call
	maxAnnotations = 10   // for one check
	maxAnnotation  = 500  // characters
	maxSummary     = 2000 // bytes
)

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

// Checks reads the check runs and statuses of a commit or of a branch's tip.
func (c *Client) Checks(ctx context.Context, ref string) (Checks, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return Checks{}, err
	}
	var checks Checks
	sha, err := c.addStatuses(ctx, repo, ref, &checks)
	if err != nil {
		return Checks{}, explain("read the statuses of "+ref, "statuses: write", err)
	}
	if err := c.addCheckRuns(ctx, repo, sha, &checks); err != nil {
		return Checks{}, explain("read the checks of "+ref, "checks: read", err)
	}
	if len(checks.Failed) == 0 && !checks.Pending {
		err = c.addWorkflowRuns(ctx, repo, sha, &checks)
	}
	return checks, explain("read the workflow runs of "+ref, "actions: read", err)
}

// addStatuses also gives the commit, so that the rest is about the same one.
// The combined state is no use: it is pending where there are no statuses.
func (c *Client) addStatuses(ctx context.Context, repo *repository, ref string, checks *Checks) (string, error) {
	var sha string
	address := repo.path("commits/%s/status?per_page=100", url.PathEscape(ref))
	for page, err := range pages[github.CombinedStatus](ctx, c, address) {
		if err != nil {
			return "", err
		}
		sha = page.GetSHA()
		for _, s := range page.Statuses {
			checks.Pending = checks.Pending || s.GetState() == "pending"
			if s.GetState() == "failure" || s.GetState() == "error" {
				checks.Failed = append(checks.Failed, Check{Name: s.GetContext(), Summary: s.GetDescription()})
			}
		}
	}
	return sha, nil
}

func (c *Client) addCheckRuns(ctx context.Context, repo *repository, sha string, checks *Checks) error {
	var runs []*github.CheckRun
	address := repo.path("commits/%s/check-runs?per_page=100", url.PathEscape(sha))
	for page, err := range pages[github.ListCheckRunsResults](ctx, c, address) {
		if err != nil {
			return err
		}
		runs = append(runs, page.CheckRuns...)
	}
	for _, run := range runs {
		if undecided(run, runs) {
			checks.Pending = true
		}
	}
	return c.addFailures(ctx, repo, runs, checks)
}

// undecided reports whether a run is unfinished, or was cancelled and not replaced by a later one of its name.
func undecided(run *github.CheckRun, runs []*github.CheckRun) bool {
	replaces := func(other *github.CheckRun) bool {
		return other.GetName() == run.GetName() && other.GetID() > run.GetID()
	}
	abandoned := run.GetConclusion() == "cancelled" || run.GetConclusion() == "stale"
	return run.GetStatus() != "completed" || abandoned && !slices.ContainsFunc(runs, replaces)
}

func (c *Client) addFailures(ctx context.Context, repo *repository, runs []*github.CheckRun, checks *Checks) error {
	annotated := 0
	for _, run := range runs {
		if !slices.Contains([]string{"failure", "timed_out", "action_required"}, run.GetConclusion()) {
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
		checks.Failed = append(checks.Failed, check)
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

// addWorkflowRuns finds the workflows that have made no check run yet.
func (c *Client) addWorkflowRuns(ctx context.Context, repo *repository, sha string, checks *Checks) error {
	address := repo.path("actions/runs?per_page=100&head_sha=%s", url.QueryEscape(sha))
	for page, err := range pages[github.WorkflowRuns](ctx, c, address) {
		if err != nil {
			return err
		}
		for _, run := range page.WorkflowRuns {
			if run.GetStatus() == "action_required" || run.GetConclusion() == "action_required" {
				checks.AwaitingApproval = true
			} else if run.GetStatus() != "completed" {
				checks.Pending = true
			}
		}
	}
	checks.AwaitingApproval = checks.AwaitingApproval && !checks.Pending
	return nil
}

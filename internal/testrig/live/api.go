package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// This file has the assumptions about the API that need no beat.

const jobLogin = "github-actions"

// checkJobToken only reads, in the repository that holds the workflow. A job's token reaches no other.
func (t *story) checkJobToken(ctx context.Context) error {
	job, err := t.client(t.ownRepository, t.jobToken)
	if err != nil {
		return err
	}
	login, err := job.Viewer(ctx)
	if err != nil {
		return err
	}
	variables, err := job.Variables(ctx)
	if variables != nil {
		return errors.New("it read the variables")
	}
	return errors.Join(err, differs("its login", strings.TrimSuffix(login, "[bot]"), jobLogin))
}

func (t *story) checkAppToken(ctx context.Context) error {
	login, err := t.app.Viewer(ctx)
	switch {
	case err != nil:
		return err
	case !strings.HasPrefix(t.appToken, "ghs_"):
		return errors.New("the token does not start with ghs_")
	case strings.TrimSuffix(login, "[bot]") == jobLogin:
		return fmt.Errorf("its login is %s", login)
	}
	return nil
}

// checkRules first asks by itself, since RequiresSignatures takes rules that are hidden for none.
func (t *story) checkRules(ctx context.Context) error {
	_, response, err := t.rawApp.Repositories.GetRulesForBranch(ctx, t.owner, t.name, base)
	if response != nil && slices.Contains([]int{http.StatusForbidden, http.StatusNotFound}, response.StatusCode) {
		return t.explainHiddenRules(ctx)
	}
	if err != nil {
		return err
	}
	if _, err := t.app.RequiresSignatures(ctx, base); err != nil {
		return err
	}
	branch, err := t.app.Branch(ctx, base)
	return errors.Join(err, differs("the base's commit", branch.Commit, t.first))
}

func (t *story) explainHiddenRules(ctx context.Context) error {
	repository, _, err := t.person.Repositories.Get(ctx, t.owner, t.name)
	if repository.GetPrivate() {
		return notTried("a private repository has rulesets only on a paid plan")
	}
	return errors.Join(errors.New("the rules are hidden"), err)
}

// checkBotsIssue leaves an issue with the loop's label, which no beat may take.
func (t *story) checkBotsIssue(ctx context.Context) error {
	since := time.Now().Add(-time.Hour)
	spec := ghclient.IssueSpec{Title: t.title("a bot's issue"), Body: "Not for the loop.", Marker: t.run}
	spec.Labels = []string{t.run}
	made, err := t.app.EnsureIssues(ctx, since, []ghclient.IssueSpec{spec})
	if err != nil {
		return err
	}
	return t.eventually(ctx, func() error {
		found, err := t.app.FindIssues(ctx, since, t.run)
		if err != nil {
			return err
		}
		if len(found) != 1 {
			return fmt.Errorf("%d issues have the marker", len(found))
		}
		return t.isListedByLabel(ctx, made[0].Number)
	})
}

func (t *story) isListedByLabel(ctx context.Context, number int) error {
	issues, err := t.app.Issues(ctx, ghclient.IssueFilter{Label: t.run, OpenOnly: true})
	isIt := func(issue ghclient.Issue) bool { return issue.Number == number }
	if err == nil && !slices.ContainsFunc(issues, isIt) {
		return fmt.Errorf("#%d is not listed under its label", number)
	}
	return err
}

func (t *story) openIssue(ctx context.Context, words string) (int, error) {
	issue, _, err := t.person.Issues.Create(ctx, t.owner, t.name, &github.IssueRequest{Title: new(t.title(words))})
	return issue.GetNumber(), err
}

func (t *story) checkLabeller(ctx context.Context) (err error) {
	t.issue, err = t.openIssue(ctx, "write a file")
	if err != nil {
		return err
	}
	_, _, err = t.person.Issues.Edit(ctx, t.owner, t.name, t.issue, &github.IssueRequest{Labels: &[]string{t.run}})
	if err != nil {
		return err
	}
	return t.eventually(ctx, func() error {
		history, err := t.app.History(ctx, t.issue)
		if err != nil {
			return err
		}
		return errors.Join(differs("the labeller", history.Labelled[t.run], t.login), t.isListedByLabel(ctx, t.issue))
	})
}

// checkPermission does not use CanWrite, which asks nothing about the repository's owner.
func (t *story) checkPermission(ctx context.Context) error {
	answer, _, err := t.rawApp.Repositories.GetPermissionLevel(ctx, t.owner, t.name, t.login)
	if err != nil || answer.GetPermission() == "admin" {
		return err
	}
	return differs("the permission of "+t.login, answer.GetPermission(), "write")
}

func pullsFrom(owner, branch string) *github.PullRequestListOptions {
	return &github.PullRequestListOptions{Head: owner + ":" + branch}
}

// checkClosingKeyword is the only check that changes the default branch: GitHub acts on the keyword nowhere else.
func (t *story) checkClosingKeyword(ctx context.Context) error {
	if !t.mergeToDefault {
		return notTried("it adds an empty commit there; tick merge-to-default")
	}
	issue, err := t.openIssue(ctx, "to be closed by a merge")
	if err != nil {
		return err
	}
	title := t.title("change nothing")
	empty, err := t.git.Tree(ctx, t.defaultTip).With(nil, title)
	if err != nil {
		return err
	}
	branch := t.run + "-closing"
	if err := t.git.Push(ctx, []gitrepo.Move{{Branch: branch, To: empty}}); err != nil {
		return err
	}
	body := fmt.Sprintf("Closes #%d", issue)
	pull, err := t.app.CreatePull(ctx, ghclient.PullSpec{Branch: branch, Title: title, Body: body, Marker: t.run})
	if err != nil {
		return err
	}
	if err := t.app.MarkReady(ctx, pull); err != nil {
		return err
	}
	if err := t.merge(ctx, pull.Number); err != nil {
		return err
	}
	return t.awaitClosed(ctx, issue)
}

// merge tries again, since GitHub refuses while it works out whether there is a conflict.
func (t *story) merge(ctx context.Context, number int) error {
	return t.eventually(ctx, func() error {
		squash := &github.PullRequestOptions{MergeMethod: "squash"}
		_, _, err := t.person.PullRequests.Merge(ctx, t.owner, t.name, number, "", squash)
		return err
	})
}

func (t *story) awaitClosed(ctx context.Context, issue int) error {
	return t.eventually(ctx, func() error {
		open, err := t.app.IsOpen(ctx, issue)
		if open {
			return fmt.Errorf("#%d is still open", issue)
		}
		return err
	})
}

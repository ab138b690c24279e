package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Triage is the labels and people to add to a pull request. A reviewer is a login, or a team as ORG/TEAM.
type Triage struct{ Labels, Reviewers, Assignees []string }

// TriagePull adds all that GitHub will take, and gives an error for each thing that it will not.
// It leaves a person's own pull request alone.
func (c *Client) TriagePull(ctx context.Context, pull Pull, triage Triage) []error {
	if pull.theirs {
		return nil
	}
	repo, err := c.repository(ctx)
	if err != nil {
		return []error{err}
	}
	label := func(names []string) error { return c.addLabels(ctx, repo, pull.Number, names) }
	askForReview := func(names []string) error {
		request := reviewRequest(names)
		return c.retry.repeat(ctx, func() error {
			_, _, err := c.api.PullRequests.RequestReviewers(ctx, repo.owner, repo.name, pull.Number, request)
			return err
		})
	}
	assign := func(logins []string) error { return c.assign(ctx, repo, pull.Number, logins) }
	isAuthor := func(login string) bool { return strings.EqualFold(login, pull.Author) }
	reviewers := slices.DeleteFunc(slices.Clone(triage.Reviewers), isAuthor)
	return slices.Concat(
		addAll(fmt.Sprintf("label PR #%d", pull.Number), triage.Labels, label),
		addAll(fmt.Sprintf("request a review of PR #%d from", pull.Number), reviewers, askForReview),
		addAll(fmt.Sprintf("assign PR #%d to", pull.Number), triage.Assignees, assign),
	)
}

// addAll adds names in one call. GitHub refuses them all if one is wrong, so it then adds each by itself.
func addAll(op string, names []string, add func([]string) error) (failures []error) {
	if len(names) == 0 {
		return nil
	}
	err := add(names)
	if err == nil {
		return nil
	}
	if len(names) == 1 || statusOf(err) != http.StatusUnprocessableEntity {
		return []error{explain(op+" "+strings.Join(names, ", "), "pull-requests: write", err)}
	}
	for _, name := range names {
		failures = append(failures, addAll(op, []string{name}, add)...)
	}
	return failures
}

func reviewRequest(names []string) (request github.ReviewersRequest) {
	for _, name := range names {
		if _, team, isTeam := strings.Cut(name, "/"); isTeam {
			request.TeamReviewers = append(request.TeamReviewers, team)
		} else {
			request.Reviewers = append(request.Reviewers, name)
		}
	}
	return request
}

// assign reads the reply, since GitHub passes over those who cannot be assigned without an error.
func (c *Client) assign(ctx context.Context, repo *repository, number int, logins []string) error {
	var issue *github.Issue
	err := c.retry.repeat(ctx, func() (err error) {
		issue, _, err = c.api.Issues.AddAssignees(ctx, repo.owner, repo.name, number, logins)
		return err
	})
	if err != nil {
		return err
	}
	passedOver := slices.DeleteFunc(slices.Clone(logins), func(login string) bool {
		return slices.ContainsFunc(issue.Assignees, func(user *github.User) bool {
			return strings.EqualFold(user.GetLogin(), login)
		})
	})
	if len(passedOver) > 0 {
		return fmt.Errorf("GitHub left out %s; give them access to the repository, or correct pull_requests.assignees",
			strings.Join(passedOver, ", "))
	}
	return nil
}

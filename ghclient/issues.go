package ghclient

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// An Issue is an issue, never a pull request. Its Body is without the marker.
type Issue struct {
	Number              int
	Title, Body, Author string
	Open                bool
	Labels              []string
	Updated             time.Time
	Blocked             bool // by an open issue; only a listing says so

	marker string // whoever wrote it
}

// An IssueFilter narrows a listing. Its zero value lets every issue through.
type IssueFilter struct {
	Label    string
	OpenOnly bool

	since time.Time // updated then or later
}

// Issue gives an issue, or nil if it is absent, deleted, moved to another
// repository or a pull request.
func (c *Client) Issue(ctx context.Context, number int) (*Issue, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	issue, err := c.readIssue(ctx, repo, number)
	return issue, explain(fmt.Sprintf("read issue #%d", number), "issues: write", err)
}

// Issues lists the issues that pass the filter, newest first, whoever wrote them.
func (c *Client) Issues(ctx context.Context, f IssueFilter) ([]Issue, error) {
	return c.issuesWhere(ctx, f, func(*repository, *github.Issue) (bool, error) { return true, nil })
}

// FindIssues lists the open issues, updated since that time, that a trusted
// author opened with this marker, newest first.
func (c *Client) FindIssues(ctx context.Context, since time.Time, marker string) ([]Issue, error) {
	if err := checkMarker(marker); err != nil {
		return nil, err
	}
	filter := IssueFilter{since: withSlack(since), OpenOnly: true}
	return c.issuesWhere(ctx, filter, func(repo *repository, raw *github.Issue) (bool, error) {
		return c.marked(ctx, repo, raw.User, raw.GetBody(), marker)
	})
}

// An issueTest says whether to keep an issue. It may have to ask GitHub, and so may fail.
type issueTest func(*repository, *github.Issue) (bool, error)

func (c *Client) issuesWhere(ctx context.Context, f IssueFilter, keep issueTest) ([]Issue, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	var issues []Issue
	for raw, err := range c.listIssues(ctx, repo, f) {
		var kept bool
		if err == nil && !raw.IsPullRequest() {
			kept, err = keep(repo, &raw.Issue)
		}
		if err != nil {
			return nil, explain("list issues", "issues: write", err)
		}
		if kept {
			issue := newIssue(&raw.Issue)
			issue.Blocked = raw.Dependencies.BlockedBy > 0
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// OpenIssueLabelled gives the number of an open issue with the label, or 0
// if there is none, as where issues are off. Repeats are conditional requests.
func (c *Client) OpenIssueLabelled(ctx context.Context, label string) (number int, err error) {
	repo, err := c.repository(ctx)
	if err != nil || label == "" || !repo.HasIssues {
		return 0, err
	}
	for raw, err := range c.listIssues(polling(ctx), repo, IssueFilter{Label: label, OpenOnly: true}) {
		if statusOf(err) == http.StatusGone {
			break
		}
		if err != nil {
			return 0, explain("look for an issue labelled "+label, "issues: write", err)
		}
		if !raw.IsPullRequest() {
			return raw.GetNumber(), nil
		}
	}
	return 0, nil
}

func (c *Client) readIssue(ctx context.Context, repo *repository, number int) (*Issue, error) {
	if !repo.HasIssues {
		return nil, ErrIssuesDisabled
	}
	raw, _, err := c.api.Issues.Get(ctx, repo.owner, repo.name, number)
	if issueGone(err) {
		return nil, nil
	}
	if err != nil || raw.IsPullRequest() {
		return nil, err
	}
	// A redirect led elsewhere: either the repository was renamed just now, or the issue moved.
	if !repo.holds(raw) {
		repo, err = c.readRepository(ctx)
		if err != nil || !repo.holds(raw) {
			return nil, err
		}
	}
	return new(newIssue(raw)), nil
}

func issueGone(err error) bool {
	deleted := statusOf(err) == http.StatusGone && !refused(err, http.StatusGone, "disabled")
	return deleted || statusOf(err) == http.StatusNotFound
}

// holds is false only for an issue that says that it is in another repository.
func (r *repository) holds(issue *github.Issue) bool {
	return issue.GetRepositoryURL() == "" || strings.HasSuffix(issue.GetRepositoryURL(), "/repos/"+r.fullName)
}

// listIssues yields issues and pull requests, newest first, and each once even
// if a new one shifts the pages meanwhile.
func (c *Client) listIssues(ctx context.Context, repo *repository, f IssueFilter) iter.Seq2[*listedIssue, error] {
	return func(yield func(*listedIssue, error) bool) {
		if !repo.HasIssues {
			yield(nil, ErrIssuesDisabled)
			return
		}
		seen := map[int]bool{}
		for raw, err := range each[listedIssue](ctx, c, repo.path("issues?%s", f.query())) {
			if err != nil {
				yield(nil, err)
				return
			}
			if seen[raw.GetNumber()] || !f.matchesLabel(&raw.Issue) {
				continue
			}
			seen[raw.GetNumber()] = true
			if !yield(raw, nil) {
				return
			}
		}
	}
}

func (f IssueFilter) matchesLabel(raw *github.Issue) bool {
	return f.Label == "" || hasLabel(labelsOf(raw), f.Label)
}

func (f IssueFilter) query() string {
	q := url.Values{"state": {"all"}, "sort": {"created"}, "direction": {"desc"}, "per_page": {"100"}}
	if f.OpenOnly {
		q.Set("state", "open")
	}
	if f.Label != "" && !strings.Contains(f.Label, ",") { // GitHub would read two labels.
		q.Set("labels", f.Label)
	}
	if !f.since.IsZero() {
		q.Set("since", f.since.UTC().Format(time.RFC3339))
	}
	return q.Encode()
}

// newIssue takes the marker as it stands, whoever wrote it.
func newIssue(raw *github.Issue) Issue {
	marker, body := splitMarker(raw.GetBody())
	return Issue{
		Number: raw.GetNumber(), Title: raw.GetTitle(), Body: body,
		Author: raw.GetUser().GetLogin(), Open: raw.GetState() == "open", Labels: labelsOf(raw),
		Updated: raw.GetUpdatedAt().Time, marker: marker,
	}
}

func labelsOf(raw *github.Issue) []string {
	var names []string
	for _, label := range raw.Labels {
		names = append(names, label.GetName())
	}
	return names
}

func hasLabel(labels []string, name string) bool {
	return slices.ContainsFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
}

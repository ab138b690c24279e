package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"
)

// withSlack allows for a caller's clock that is ahead of GitHub's.
func withSlack(since time.Time) time.Time {
	if since.IsZero() {
		return since
	}
	return since.Add(-5 * time.Minute)
}

// An IssueSpec is an issue as it should be.
type IssueSpec struct {
	Title, Body, Marker string
	Labels              []string // GitHub drops them silently for a token without push access
}

// EnsureIssues gives an issue for each spec, in order, creating those whose
// marker is on no trusted author's issue updated since that time. Of two issues
// with one marker the lower number wins, and the other is closed and loses the
// marker. On error it gives those done so far.
func (c *Client) EnsureIssues(ctx context.Context, since time.Time, specs []IssueSpec) ([]Issue, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	s := &issueIndex{c: c, repo: repo, since: withSlack(since), marked: map[string][]Issue{}}
	done, err := s.ensure(ctx, specs)
	return done, explain("open issues", "issues: write", err)
}

// An issueIndex holds the issues known to carry each wanted marker.
type issueIndex struct {
	c      *Client
	repo   *repository
	since  time.Time
	marked map[string][]Issue // lowest number first
	newest int                // every number up to this one has been seen
	gap    bool               // something unseen came before an issue that we created
}

func (s *issueIndex) ensure(ctx context.Context, specs []IssueSpec) ([]Issue, error) {
	for _, spec := range specs {
		if err := checkMarker(spec.Marker); err != nil {
			return nil, err
		}
		s.marked[spec.Marker] = nil
	}
	if err := s.catchUp(ctx); err != nil {
		return nil, err
	}
	n, err := s.createMissing(ctx, specs)
	if err == nil && s.gap {
		err = s.catchUp(ctx) // It may have been a racing beat's copy.
	}
	var done []Issue
	for _, spec := range specs[:n] {
		if err == nil {
			err = s.closeCopies(ctx, spec.Marker)
		}
		done = append(done, s.marked[spec.Marker][0])
	}
	return done, err
}

// catchUp reads the issues that are newer than any seen so far.
func (s *issueIndex) catchUp(ctx context.Context) error {
	newest := s.newest
	for raw, err := range s.c.listIssues(ctx, s.repo, IssueFilter{since: s.since}) {
		if err != nil {
			return err
		}
		if raw.GetNumber() <= s.newest {
			break
		}
		newest = max(newest, raw.GetNumber())
		if err := s.consider(ctx, &raw.Issue); err != nil {
			return err
		}
	}
	s.newest = newest
	s.gap = false
	return nil
}

func (s *issueIndex) consider(ctx context.Context, raw *github.Issue) error {
	issue := newIssue(raw)
	if _, wanted := s.marked[issue.marker]; !wanted || raw.IsPullRequest() {
		return nil
	}
	trusted, err := s.c.trusted(ctx, s.repo, raw.User)
	if trusted {
		s.add(issue.marker, issue)
	}
	return err
}

func (s *issueIndex) add(marker string, issue Issue) {
	known := s.marked[marker]
	at, found := slices.BinarySearchFunc(known, issue, func(a, b Issue) int { return a.Number - b.Number })
	if !found {
		s.marked[marker] = slices.Insert(known, at, issue)
	}
}

// createMissing reports how many of the leading specs now have an issue.
func (s *issueIndex) createMissing(ctx context.Context, specs []IssueSpec) (int, error) {
	for n, spec := range specs {
		if len(s.marked[spec.Marker]) > 0 {
			continue
		}
		look := func() (bool, error) {
			err := s.catchUp(ctx)
			return len(s.marked[spec.Marker]) > 0, err
		}
		if err := s.c.retry.create(ctx, func() error { return s.create(ctx, spec) }, look); err != nil {
			return n, err
		}
	}
	return len(specs), nil
}

func (s *issueIndex) create(ctx context.Context, spec IssueSpec) error {
	t := newText(spec.Title, spec.Body, spec.Marker)
	request := &github.IssueRequest{Title: &t.title, Body: t.markedBody()}
	if len(spec.Labels) > 0 {
		request.Labels = &spec.Labels
	}
	raw, _, err := s.c.api.Issues.Create(ctx, s.repo.owner, s.repo.name, request)
	if err != nil {
		return err
	}
	s.add(spec.Marker, newIssue(raw))
	if raw.GetNumber() == s.newest+1 {
		s.newest++
	} else {
		s.gap = true
	}
	return nil
}

// closeCopies takes the marker off each copy, or a later listing that missed
// the original would take the closed copy for it.
func (s *issueIndex) closeCopies(ctx context.Context, marker string) error {
	issues := s.marked[marker]
	for _, extra := range issues[1:] {
		t := newText(extra.Title, fmt.Sprintf("Duplicate of #%d.\n\n%s", issues[0].Number, extra.Body), "")
		request := &github.IssueRequest{Body: &t.body, State: new("closed"), StateReason: new("not_planned")}
		if _, _, err := s.c.api.Issues.Edit(ctx, s.repo.owner, s.repo.name, extra.Number, request); err != nil {
			return err
		}
	}
	s.marked[marker] = issues[:1]
	return nil
}

// UpdateIssue sets the title, body and marker, and adds the labels that are
// missing; those that people added stay. It makes no call if nothing differs.
func (c *Client) UpdateIssue(ctx context.Context, have Issue, want IssueSpec) error {
	t := newText(want.Title, want.Body, want.Marker)
	same := t.matches(have.Title, have.Body) && have.marker == want.Marker
	var missing []string
	for _, name := range want.Labels {
		if !hasLabel(have.Labels, name) {
			missing = append(missing, name)
		}
	}
	if same && len(missing) == 0 {
		return nil
	}
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	if want.Marker != "" {
		err = checkMarker(want.Marker)
	}
	if err == nil && !same {
		request := &github.IssueRequest{Title: &t.title, Body: t.markedBody()}
		_, _, err = c.api.Issues.Edit(ctx, repo.owner, repo.name, have.Number, request)
	}
	if err == nil && len(missing) > 0 {
		err = c.addLabels(ctx, repo, have.Number, missing)
	}
	return explain(fmt.Sprintf("update issue #%d", have.Number), "issues: write", err)
}

// addLabels sends the object that GitHub documents, where go-github sends a
// bare array. Adding a label twice is harmless, so it is retried without looking.
func (c *Client) addLabels(ctx context.Context, repo *repository, number int, labels []string) error {
	body := map[string][]string{"labels": labels}
	req, err := c.api.NewRequest(http.MethodPost, repo.path("issues/%d/labels", number), body)
	if err != nil {
		return err
	}
	write := func() error {
		_, err := c.api.Do(ctx, req, nil)
		return err
	}
	return c.retry.repeat(ctx, write)
}

// CloseIssue closes an issue as completed. One that was deleted counts as closed.
func (c *Client) CloseIssue(ctx context.Context, number int) error {
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	request := &github.IssueRequest{State: new("closed"), StateReason: new("completed")}
	_, _, err = c.api.Issues.Edit(ctx, repo.owner, repo.name, number, request)
	if refused(err, http.StatusGone, "deleted") {
		return nil
	}
	return explain(fmt.Sprintf("close issue #%d", number), "issues: write", err)
}

// ReopenIssue opens an issue again. It is harmless if the issue is open.
func (c *Client) ReopenIssue(ctx context.Context, number int) error {
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	_, _, err = c.api.Issues.Edit(ctx, repo.owner, repo.name, number, &github.IssueRequest{State: new("open")})
	return explain(fmt.Sprintf("reopen issue #%d", number), "issues: write", err)
}

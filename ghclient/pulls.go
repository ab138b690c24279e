package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"
)

// A Pull is a pull request. Its Body is without the marker.
type Pull struct {
	Number              int
	Title, Body         string
	Head                string // the commit
	Author              string
	Open, Merged, Draft bool

	node     string // its name in GraphQL
	unmarked bool   // a person has moved or deleted our marker, or it is an earlier one
	theirs   bool   // a person opened it, so it is not ours to edit

	mergeable bool
}

// Mergeable reports whether GitHub had found no conflict when the pull request was read.
// If not, it may not have looked yet: ask [Client.Conflicted].
func (p Pull) Mergeable() bool { return p.mergeable }

// A PullSpec is a pull request as it should be. An empty Base is the default branch.
type PullSpec struct{ Branch, Base, Title, Body, Marker string }

// FindPull gives the newest pull request, in any state, that a trusted author
// opened from this branch of the repository with this marker; nil if none.
// If number is not 0 and names one from this branch, it gives that one,
// whatever has become of the marker.
func (c *Client) FindPull(ctx context.Context, branch, marker string, number int) (*Pull, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return nil, err
	}
	pull, err := c.recordedPull(ctx, repo, branch, marker, number)
	if err != nil || pull != nil {
		return pull, explain(fmt.Sprintf("read PR #%d", number), "pull-requests: write", err)
	}
	pull, err = c.pullFrom(ctx, repo, branch, marker)
	if err != nil || pull == nil || pull.unmarked {
		return nil, explain("find the PR from "+branch, "pull-requests: write", err)
	}
	return pull, nil
}

// CreatePull opens a draft, or an ordinary pull request where there are no
// drafts. If FindPull finds one, or another is open from the branch, it
// gives that instead and writes nothing.
func (c *Client) CreatePull(ctx context.Context, spec PullSpec) (Pull, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return Pull{}, err
	}
	var pull *Pull
	look := func() (found bool, err error) {
		pull, err = c.pullFrom(ctx, repo, spec.Branch, spec.Marker)
		return pull != nil, err
	}
	write := func() (err error) {
		pull, err = c.openPull(ctx, repo, spec)
		return err
	}
	found, err := look()
	if err == nil && !found {
		err = c.retry.create(ctx, write, look)
	}
	if err != nil {
		return Pull{}, explain("open draft PR from "+spec.Branch, "pull-requests: write", err)
	}
	return *pull, nil
}

// UpdatePull sets the title and body. It makes no call if they match already,
// or if the pull request is a person's own.
func (c *Client) UpdatePull(ctx context.Context, have Pull, want PullSpec) error {
	t := newText(want.Title, want.Body, want.Marker)
	if have.theirs || !have.unmarked && t.matches(have.Title, have.Body) {
		return nil
	}
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	err = checkMarker(want.Marker)
	if err == nil {
		request := &github.PullRequest{Title: &t.title, Body: t.markedBody()}
		_, _, err = c.api.PullRequests.Edit(ctx, repo.owner, repo.name, have.Number, request)
	}
	return explain(fmt.Sprintf("update PR #%d", have.Number), "pull-requests: write", err)
}

// ClosePull closes a pull request without merging it, unless it is closed or merged already.
func (c *Client) ClosePull(ctx context.Context, number int) error {
	repo, err := c.repository(ctx)
	if err != nil {
		return err
	}
	_, _, err = c.api.PullRequests.Edit(ctx, repo.owner, repo.name, number, &github.PullRequest{State: new("closed")})
	if refused(err, http.StatusUnprocessableEntity, "merged") {
		return nil
	}
	return explain(fmt.Sprintf("close PR #%d", number), "pull-requests: write", err)
}

// recordedPull gives nil unless the number names a pull request from the branch.
func (c *Client) recordedPull(ctx context.Context, repo *repository, branch, marker string, number int) (*Pull, error) {
	if err := checkMarker(marker); err != nil || number == 0 {
		return nil, err
	}
	pr, _, err := c.api.PullRequests.Get(ctx, repo.owner, repo.name, number)
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil || !repo.isFrom(pr, branch) {
		return nil, err
	}
	// The number may be that of a person's own, which CreatePull gave.
	ours := !isPerson(pr.User)
	if strings.Contains(pr.GetBody(), strings.TrimSpace(markerFor(marker))) {
		ours, err = c.trusted(ctx, repo, pr.User)
		if err != nil {
			return nil, err
		}
	}
	pull, found := newPull(pr)
	pull.theirs = !ours
	pull.unmarked = found != marker
	return pull, nil
}

func (r *repository) isFrom(pr *github.PullRequest, branch string) bool {
	return pr.GetHead().GetRef() == branch && pr.GetHead().GetRepo().GetID() == r.id
}

// pullFrom gives our newest pull request from the branch with the marker, else the open one, else nil.
// That may be a person's, or an earlier one of ours that was reopened, whose text is then out of date.
func (c *Client) pullFrom(ctx context.Context, repo *repository, branch, marker string) (*Pull, error) {
	if err := checkMarker(marker); err != nil {
		return nil, err
	}
	var open *Pull
	head := url.QueryEscape(repo.owner + ":" + branch)
	address := repo.path("pulls?state=all&sort=created&direction=desc&per_page=100&head=%s", head)
	for pr, err := range each[github.PullRequest](ctx, c, address) {
		if err != nil {
			return nil, err
		}
		// The filter also lets through a fork that has the same owner.
		if !repo.isFrom(pr, branch) {
			continue
		}
		pull, found := newPull(pr)
		if found == marker {
			if trusted, err := c.trusted(ctx, repo, pr.User); trusted || err != nil {
				return pull, err
			}
		}
		if pull.Open && open == nil {
			// A person may have pasted an earlier text, marker and all, into their own.
			open = pull
			pull.theirs = found == "" || isPerson(pr.User)
			pull.unmarked = true
		}
	}
	return open, nil
}

func (c *Client) openPull(ctx context.Context, repo *repository, spec PullSpec) (*Pull, error) {
	t := newText(spec.Title, spec.Body, spec.Marker)
	if spec.Base == "" {
		spec.Base = repo.DefaultBranch
	}
	request := &github.NewPullRequest{
		Title: &t.title,
		Body:  t.markedBody(),
		Head:  &spec.Branch,
		Base:  &spec.Base,
		Draft: new(true),
	}
	pr, _, err := c.api.PullRequests.Create(ctx, repo.owner, repo.name, request)
	if refused(err, http.StatusUnprocessableEntity, "draft pull requests are not supported") {
		request.Draft = nil
		pr, _, err = c.api.PullRequests.Create(ctx, repo.owner, repo.name, request)
	}
	if refused(err, http.StatusUnprocessableEntity, "already exists") {
		// Another beat opened it first, or the list is out of date. The caller looks again, as after a lost reply.
		return nil, &transientError{cause: fmt.Errorf("it has a PR from %s that it does not list yet", spec.Branch)}
	}
	if err != nil {
		return nil, err
	}
	pull, _ := newPull(pr)
	return pull, nil
}

// newPull also gives the marker in the body, whoever wrote it.
func newPull(pr *github.PullRequest) (*Pull, string) {
	marker, body := splitMarker(pr.GetBody())
	return &Pull{
		Number: pr.GetNumber(), Title: pr.GetTitle(), Body: body,
		Head: pr.GetHead().GetSHA(), Author: pr.GetUser().GetLogin(), node: pr.GetNodeID(),
		Open: pr.GetState() == "open", Merged: pr.MergedAt != nil, Draft: pr.GetDraft(),
		mergeable: pr.GetMergeable(),
	}, marker
}

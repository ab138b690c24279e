package ghclient

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

// A History is what has happened to an issue.
type History struct {
	Labelled map[string]string // each label, in lower case, to the login that last applied it
	Comments []Comment         // people's, whatever their access, oldest first

	// OpenPulls are the open pull requests into this repository that refer to
	// the issue, have no trusted marker, and either close the issue or come
	// from a person with write access.
	OpenPulls []int
}

// History reads an issue's whole timeline.
func (c *Client) History(ctx context.Context, number int) (History, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return History{}, err
	}
	h := History{Labelled: map[string]string{}}
	for event, err := range each[github.Timeline](ctx, c, repo.path("issues/%d/timeline?per_page=100", number)) {
		if err == nil {
			err = c.record(ctx, repo, number, event, &h)
		}
		if err != nil {
			return History{}, explain(fmt.Sprintf("read the history of #%d", number), "issues: write", err)
		}
	}
	return h, nil
}

func (c *Client) record(ctx context.Context, repo *repository, number int, e *github.Timeline, h *History) error {
	switch e.GetEvent() {
	case "labeled":
		h.Labelled[strings.ToLower(e.GetLabel().GetName())] = e.GetActor().GetLogin()
	case "commented":
		if byPerson(e.User, e.GetBody()) {
			h.Comments = append(h.Comments, Comment{
				ID:      e.GetID(),
				Issue:   number,
				Author:  e.User.GetLogin(),
				Body:    e.GetBody(),
				Created: e.GetCreatedAt().Time,
			})
		}
	case "cross-referenced":
		source := e.GetSource().GetIssue()
		competes, err := c.isOthersWork(ctx, repo, number, source)
		if competes && !slices.Contains(h.OpenPulls, source.GetNumber()) {
			h.OpenPulls = append(h.OpenPulls, source.GetNumber())
		}
		return err
	}
	return nil
}

// isOthersWork reports whether what refers to the issue is someone else's work on it.
func (c *Client) isOthersWork(ctx context.Context, repo *repository, number int, source *github.Issue) (bool, error) {
	if source.GetState() != "open" || !source.IsPullRequest() || !repo.holds(source) {
		return false, nil
	}
	if marker, _ := splitMarker(source.GetBody()); marker != "" {
		if ours, err := c.trusted(ctx, repo, source.User); ours || err != nil {
			return false, err
		}
	}
	if repo.closes(source.GetBody(), number) {
		return true, nil
	}
	return c.isWriter(ctx, source.User)
}

// closes looks for a closing keyword before the issue's number or address.
func (r *repository) closes(body string, number int) bool {
	const keyword = `\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?`
	prefix := fmt.Sprintf(`(#|%s#|%s/issues/)`, regexp.QuoteMeta(r.fullName), regexp.QuoteMeta(r.URL))
	pattern := fmt.Sprintf(`(?i)%s\s+%s%d\b`, keyword, prefix, number)
	return regexp.MustCompile(pattern).MatchString(body)
}

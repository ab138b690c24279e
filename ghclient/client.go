// Package ghclient makes one GitHub repository's pull requests, issues,
// comments and commit statuses match what a loop wants, however often it is
// asked, and reads what people and checks have said of them.
//
// What it creates carries a marker: a short key, hidden in the first line of
// the body. Before each write it looks for that marker from a trusted author,
// who is a bot, someone with write access or the token's own user. A failed
// lookup stops the write.
//
// Outages and rate limits are waited out for up to two minutes a call. A
// server that cannot be reached is given up on sooner. Errors name the
// operation and the remedy.
package ghclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-github/v62/github"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Options say which repository to talk to, and as whom.
type Options struct {
	APIURL     string // as in GITHUB_API_URL
	Repository string // owner/name
	Token      string
	GraphQLURL string // as in GITHUB_GRAPHQL_URL; if empty, it follows from APIURL
}

// A Client talks to one repository. It is safe for concurrent use.
type Client struct {
	api     *github.Client
	retry   *retrier
	name    string // as configured; repo knows the current one
	graphQL string

	repo           atomic.Pointer[repository]
	self           atomic.Pointer[string]
	viewer         atomic.Pointer[string] // where another query has brought it
	trust, writers sync.Map               // login to bool
	noVariables    atomic.Bool
}

var (
	repositoryName = lazy.Regexp(`^[\w-][\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	tokenText      = lazy.Regexp(`^[!-~]+$`)
)

// New checks the options and makes no call.
func New(o Options) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(o.APIURL, "/") + "/")
	token := strings.TrimSpace(o.Token)
	switch {
	case err != nil || !isPlainHTTP(base):
		return nil, errors.New("GitHub's API address is not a plain http or https URL; " +
			"set GITHUB_API_URL to one such as https://HOST/api/v3")
	case !repositoryName().MatchString(o.Repository):
		return nil, fmt.Errorf("%q does not name a repository; set GITHUB_REPOSITORY to owner/name", o.Repository)
	case token == "":
		return nil, errors.New("there is no GitHub token; " +
			"set GITHUB_TOKEN or the github-token input, or run `gh auth login`")
	case !tokenText().MatchString(token):
		return nil, errors.New("the GitHub token holds a space or another character that no token has; copy it again")
	}
	graphQL, err := graphQLAddress(base, o.GraphQLURL)
	if err != nil {
		return nil, err
	}
	retry := newRetrier()
	api := github.NewClient(&http.Client{Transport: newTransport(base, token, retry)})
	api.BaseURL = base // WithEnterpriseURLs would append api/v3 to any other address.
	api.UserAgent = "loopbeat"
	return &Client{api: api, retry: retry, name: o.Repository, graphQL: graphQL}, nil
}

// isPlainHTTP reports whether an address is http or https, with a host and without a login.
func isPlainHTTP(address *url.URL) bool {
	isHTTP := address.Scheme == "https" || address.Scheme == "http"
	return isHTTP && address.Host != "" && address.User == nil
}

// Repository is what a loop needs to know of the repository itself.
type Repository struct {
	fullName      string // owner/name, after any rename
	DefaultBranch string
	URL           string
	HasIssues     bool
}

type repository struct {
	Repository
	id          int64
	owner, name string

	isPrivate      bool
	inOrganisation bool
}

// path gives the address of a resource of the repository, relative to the API.
func (r *repository) path(format string, args ...any) string {
	return "repos/" + r.fullName + "/" + fmt.Sprintf(format, args...)
}

// Repository describes the repository, following a rename. It is read once.
func (c *Client) Repository(ctx context.Context) (Repository, error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return Repository{}, err
	}
	return repo.Repository, nil
}

// repository precedes every operation, so that none pays for a redirect and a
// later 404 is about the thing asked for, not the repository.
func (c *Client) repository(ctx context.Context) (*repository, error) {
	if repo := c.repo.Load(); repo != nil {
		return repo, nil
	}
	return c.readRepository(ctx)
}

func (c *Client) readRepository(ctx context.Context) (*repository, error) {
	owner, name, _ := strings.Cut(c.name, "/")
	r, _, err := c.api.Repositories.Get(ctx, owner, name)
	if statusOf(err) == http.StatusNotFound {
		err = errors.New("not found; check its name and GITHUB_API_URL, and that the token has access to it")
	} else if err == nil && r.GetFullName() == "" {
		err = errNotGitHub
	}
	if err != nil {
		return nil, explain("read repository "+c.name, "contents: read", err)
	}
	repo := &repository{
		Repository: Repository{r.GetFullName(), r.GetDefaultBranch(), r.GetHTMLURL(), r.GetHasIssues()},
		id:         r.GetID(), owner: r.GetOwner().GetLogin(), name: r.GetName(),

		isPrivate:      r.GetPrivate(),
		inOrganisation: r.GetOwner().GetType() == "Organization",
	}
	c.repo.Store(repo)
	return repo, nil
}

package app

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// openHosted opens the repository that a workflow runs in. It needs no checkout.
func (s *Session) openHosted(ctx context.Context) error {
	remote, err := s.hostedRemote(ctx)
	if err != nil {
		return err
	}
	return s.openRemote(ctx, remote)
}

const actionsAuthor = "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>"

func (s *Session) hostedRemote(ctx context.Context) (gitrepo.Remote, error) {
	if s.env["GITHUB_SERVER_URL"] == "" || s.env["GITHUB_REPOSITORY"] == "" || s.env["GITHUB_API_URL"] == "" {
		const why = "GITHUB_SERVER_URL, GITHUB_API_URL or GITHUB_REPOSITORY is not set; " +
			"outside a workflow, use loopbeat run or loopbeat check"
		return gitrepo.Remote{}, fault.Usage(errors.New(why))
	}
	remote, err := s.findGitHub(ctx, gitrepo.Remote{URL: s.repositoryAddress() + ".git", Author: actionsAuthor})
	return remote, errors.Join(err, s.canWork())
}

func (s *Session) repositoryAddress() string {
	return strings.TrimSuffix(s.env["GITHUB_SERVER_URL"], "/") + "/" + s.env["GITHUB_REPOSITORY"]
}

var remoteAddress = lazy.Regexp(`^(?:[a-z+]+://)?(?:[^/@]+@)?([^/:]+)(?::\d+)?[:/]([^/]+/[^/]+?)(?:\.git)?/?$`)

// apiOf gives the API's address and the repository's name, or nothing if the remote is not on GitHub.
func apiOf(env map[string]string, remote string) (api, repository, host string) {
	if found := remoteAddress().FindStringSubmatch(remote); found != nil {
		host = strings.TrimPrefix(strings.ToLower(found[1]), "ssh.")
		repository = found[2]
	}
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		api = "https://api." + host
	}
	api = cmp.Or(env["GITHUB_API_URL"], api)
	repository = cmp.Or(env["GITHUB_REPOSITORY"], repository)
	if api == "" || repository == "" {
		return "", "", ""
	}
	return api, repository, host
}

// findGitHub sets up the forge. It gives the remote back, with the token if that is on the same server.
func (s *Session) findGitHub(ctx context.Context, remote gitrepo.Remote) (gitrepo.Remote, error) {
	api, repository, host := apiOf(s.env, remote.URL)
	if api == "" {
		return remote, nil
	}
	token := cmp.Or(s.Token, s.env["GITHUB_TOKEN"], s.env["GH_TOKEN"])
	if token != "" && (s.Dir == "" || sameServer(api, remote.URL)) {
		remote.Settings = slices.Concat(remote.Settings, authorise(remote.URL, token))
	} else if token == "" && sameServer(api, "https://"+host) {
		token = s.askGh(ctx, host)
	}
	if token == "" {
		s.cannotWork = fmt.Errorf("there is no token for %s; "+
			"set GITHUB_TOKEN (in a workflow, the github-token input), run gh auth login, or use --local", repository)
		return remote, nil
	}
	s.secrets.Add(token)
	client, err := ghclient.New(ghclient.Options{
		APIURL:     api,
		GraphQLURL: s.env["GITHUB_GRAPHQL_URL"],
		Repository: repository,
		Token:      token,
	})
	s.forge = &forge.Forge{Client: client, Secrets: s.secrets}
	if strings.HasPrefix(token, "ghs_") { // An installation's token is most often the workflow's own.
		s.forge.LikelyAuthor = forge.ActionsBot
	}
	return remote, fault.Usage(err)
}

func sameServer(api, remote string) bool {
	apiURL, apiErr := url.Parse(api)
	remoteURL, remoteErr := url.Parse(remote)
	if apiErr != nil || remoteErr != nil || apiURL.Scheme != remoteURL.Scheme {
		return false
	}
	return apiURL.Host == remoteURL.Host || apiURL.Host == "api."+remoteURL.Host
}

// BasicAuth is a token in the form in which git sends it.
func BasicAuth(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// authorise first clears the header, since GitHub refuses a request that has two.
func authorise(remote, token string) []gitrepo.Setting {
	address, _ := url.Parse(remote)
	key := "http." + address.Scheme + "://" + address.Host + "/.extraheader"
	return []gitrepo.Setting{{Key: key}, {Key: key, Value: "Authorization: Basic " + BasicAuth(token)}}
}

func (s *Session) askGh(ctx context.Context, host string) string {
	var token bytes.Buffer
	command := proc.Command{Args: []string{"gh", "auth", "token", "--hostname", host}, Env: s.Environ, Stdout: &token}
	if proc.Run(ctx, command) != nil {
		return ""
	}
	return strings.TrimSpace(token.String())
}

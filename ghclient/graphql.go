package ghclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// graphQLAddress is beside the REST API, except on GitHub Enterprise Server,
// where /api/v3 pairs with /api/graphql.
func graphQLAddress(base *url.URL, given string) (string, error) {
	if given == "" {
		if root, ok := strings.CutSuffix(base.String(), "/api/v3/"); ok {
			return root + "/api/graphql", nil
		}
		return base.String() + "graphql", nil
	}
	to, err := url.Parse(given)
	if err != nil || to.User != nil || !sameServer(to, base) {
		return "", errors.New("GitHub's GraphQL address is not on the server of its API; " +
			"set GITHUB_GRAPHQL_URL to match GITHUB_API_URL, or leave it unset")
	}
	return given, nil
}

const markReady = `mutation($id: ID!) { ` +
	`markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }`

// MarkReady makes a draft ready for review. It makes no call for any other pull request.
func (c *Client) MarkReady(ctx context.Context, pull Pull) error {
	if !pull.Draft {
		return nil
	}
	if pull.node == "" {
		pr, err := c.readPull(ctx, pull.Number)
		if err != nil {
			return err
		}
		pull.node = pr.GetNodeID()
	}
	err := c.retry.repeat(ctx, func() error { return c.mutate(ctx, markReady, pull.node) })
	return explain(fmt.Sprintf("mark PR #%d ready", pull.Number), "pull-requests: write", err)
}

// postGraphQL decodes the whole reply into answer. GraphQL reports a failure in a reply of status 200.
func (c *Client) postGraphQL(ctx context.Context, query string, variables map[string]string, answer any) error {
	req, err := c.api.NewRequest(http.MethodPost, c.graphQL, struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables,omitempty"`
	}{query, variables})
	if err != nil {
		return err
	}
	_, err = c.api.Do(ctx, req, answer)
	return err
}

// mutate acts on one node.
func (c *Client) mutate(ctx context.Context, query, node string) error {
	var answer struct {
		Data   *struct{}
		Errors []graphQLError
	}
	err := c.postGraphQL(ctx, query, map[string]string{"id": node}, &answer)
	switch {
	case err != nil:
		return err
	case len(answer.Errors) > 0:
		return answer.Errors[0].remedy()
	case answer.Data == nil:
		return errNotGitHub
	}
	return nil
}

type graphQLError struct{ Type, Message string }

func (e graphQLError) remedy() error {
	switch e.Type {
	case "FORBIDDEN":
		remedy := grant("pull-requests: write") + ", and `contents: write` likewise"
		return errors.New("the token lacks a permission; " + remedy)
	case "RATE_LIMITED":
		return &transientError{cause: errors.New(e.Message), limited: true}
	}
	return errors.New("GitHub answered: " + e.Message)
}

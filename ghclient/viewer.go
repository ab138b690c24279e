package ghclient

import (
	"context"
	"net/http"
)

// Viewer gives the login that the token acts as. Unlike REST's /user, it also answers for an installation's token.
func (c *Client) Viewer(ctx context.Context) (string, error) {
	req, err := c.api.NewRequest(http.MethodPost, c.graphQL, map[string]string{"query": "query { viewer { login } }"})
	if err != nil {
		return "", err
	}
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	err = c.retry.repeat(ctx, func() error {
		_, err := c.api.Do(ctx, req, &answer)
		return err
	})
	if err == nil && answer.Data.Viewer.Login == "" {
		err = errNotGitHub
	}
	return answer.Data.Viewer.Login, explain("ask whose the token is", "metadata: read", err)
}

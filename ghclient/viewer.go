package ghclient

import "context"

// Viewer gives the login that the token acts as. Unlike REST's /user, it also answers for an installation's token.
func (c *Client) Viewer(ctx context.Context) (string, error) {
	if login := c.viewer.Load(); login != nil {
		return *login, nil
	}
	const query = "query { viewer { login } }"
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	err := c.retry.repeat(ctx, func() error { return c.postGraphQL(ctx, query, nil, &answer) })
	if err == nil && answer.Data.Viewer.Login == "" {
		err = errNotGitHub
	}
	return answer.Data.Viewer.Login, explain("ask whose the token is", "metadata: read", err)
}

package ghclient

import (
	"context"
	"strings"
)

// Look reads one resource of the REST API into a value that JSON can fill. In the path, {owner} and {repo}
// stand for the client's repository. It gives false where the token may not look, or there is no such thing.
func (c *Client) Look(ctx context.Context, path string, into any) (found bool, err error) {
	repo, err := c.repository(ctx)
	if err != nil {
		return false, err
	}
	path = strings.NewReplacer("{owner}", repo.owner, "{repo}", repo.name).Replace(path)
	_, err = c.readPage(ctx, path, into)
	if hidden(err) {
		return false, nil
	}
	return err == nil, explain("read "+path, "", err)
}

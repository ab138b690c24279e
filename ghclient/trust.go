package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

// trusted reports whether a marker or status from this author counts. Any bot
// does, since an installation token cannot ask which bot it is.
func (c *Client) trusted(ctx context.Context, repo *repository, author *github.User) (bool, error) {
	login := author.GetLogin()
	if login == "" || author.GetType() == "Bot" {
		return login != "", nil
	}
	if known, ok := c.trust.Load(login); ok {
		return known.(bool), nil
	}
	trusted, err := c.vet(ctx, repo, login)
	if err != nil {
		return false, fmt.Errorf("check the access of %s: %w", login, withRemedy(err, "contents: write"))
	}
	c.trust.Store(login, trusted)
	return trusted, nil
}

func (c *Client) vet(ctx context.Context, repo *repository, login string) (bool, error) {
	writer, err := c.canWrite(ctx, repo, login)
	if writer || err != nil && !hidden(err) {
		return writer, err
	}
	// A token that may not ask about access can still know its own user.
	self, selfErr := c.ownLogin(ctx)
	if selfErr != nil || strings.EqualFold(self, login) {
		return selfErr == nil, selfErr
	}
	return false, err
}

func (c *Client) canWrite(ctx context.Context, repo *repository, login string) (bool, error) {
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, repo.owner, repo.name, login)
	if statusOf(err) == http.StatusNotFound {
		return false, nil
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// ownLogin gives the token's user, or "" for an installation token.
func (c *Client) ownLogin(ctx context.Context) (string, error) {
	if login := c.self.Load(); login != nil {
		return *login, nil
	}
	user, _, err := c.api.Users.Get(ctx, "")
	if err != nil && !hidden(err) {
		return "", err
	}
	c.self.Store(new(user.GetLogin()))
	return user.GetLogin(), nil
}

package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-github/v62/github"
)

// CanWrite reports whether login is a person with write access, which triage
// is not. It asks once for each person.
func (c *Client) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" || strings.HasSuffix(login, "[bot]") {
		return false, nil
	}
	repo, err := c.repository(ctx)
	if err != nil {
		return false, err
	}
	writer, err := c.canWrite(ctx, repo, login)
	return writer, explain("check the access of "+login, "contents: write", err)
}

// isPerson is false of bots and of deleted accounts.
func isPerson(user *github.User) bool { return user.GetLogin() != "" && user.GetType() != "Bot" }

// isWriter is CanWrite of an author.
func (c *Client) isWriter(ctx context.Context, author *github.User) (bool, error) {
	if !isPerson(author) {
		return false, nil
	}
	return c.CanWrite(ctx, author.GetLogin())
}

// trusted reports whether a marker or status from this author counts. Any bot
// does, since an installation token cannot ask which bot it is.
func (c *Client) trusted(ctx context.Context, repo *repository, author *github.User) (bool, error) {
	login := author.GetLogin()
	if !isPerson(author) {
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

// marked reports whether a body has this marker from a trusted author.
func (c *Client) marked(ctx context.Context, repo *repository, author *github.User, body, marker string) (bool, error) {
	if found, _ := splitMarker(body); found != marker {
		return false, nil
	}
	return c.trusted(ctx, repo, author)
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

// canWrite need not ask about the owner: an organisation is never an author.
func (c *Client) canWrite(ctx context.Context, repo *repository, login string) (bool, error) {
	if strings.EqualFold(login, repo.owner) {
		return true, nil
	}
	if known, ok := c.writers.Load(strings.ToLower(login)); ok {
		return known.(bool), nil
	}
	level, _, err := c.api.Repositories.GetPermissionLevel(ctx, repo.owner, repo.name, login)
	if err != nil && statusOf(err) != http.StatusNotFound {
		return false, err
	}
	writer := level.GetPermission() == "admin" || level.GetPermission() == "write"
	c.writers.Store(strings.ToLower(login), writer)
	return writer, nil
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

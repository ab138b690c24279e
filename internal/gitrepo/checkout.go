package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// Checkout is a person's own working copy. It is never a work area.
type Checkout struct {
	Root   string
	GitDir string
	Branch string // empty when HEAD is detached
	Origin Remote // its URL is empty when there is none

	git git
}

// ErrNoRepository means that a folder is not in a git working copy.
var ErrNoRepository = errors.New("not a git repository")

// Discover finds the working copy that holds dir.
func Discover(ctx context.Context, dir string, environ []string) (*Checkout, error) {
	places, err := newGit(dir, environ, nil).run(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir")
	if err != nil && mentions(err, "not a git repository", "git is not on PATH") {
		return nil, fmt.Errorf("%w: %w", ErrNoRepository, err)
	} else if err != nil {
		return nil, err
	}
	root, gitDir, _ := strings.Cut(places, "\n")
	c := &Checkout{Root: filepath.Clean(root), GitDir: filepath.Clean(gitDir), git: newGit(root, environ, nil)}
	if c.Branch, err = c.git.run(ctx, "branch", "--show-current"); err != nil {
		return nil, err
	}
	return c, c.readOrigin(ctx)
}

var notAPath = regexp.MustCompile(`^[^/\\]{2,}:`)

// readOrigin takes the remote's address, and the checkout's own settings for reaching it.
func (c *Checkout) readOrigin(ctx context.Context) error {
	listing, err := c.git.run(ctx, "config", "-z", "--local", "--includes", "--get-regexp",
		`^(remote\.origin\.url|core\.sshcommand|(credential|http|url|ssh)\..*)$`)
	if err != nil && !exitedWith(err, 1) {
		return err
	}
	for _, pair := range fields(listing) {
		key, value, _ := strings.Cut(pair, "\n")
		switch {
		case key != "remote.origin.url":
			c.Origin.Settings = append(c.Origin.Settings, Setting{key, value})
		case c.Origin.URL != "":
		case notAPath.MatchString(value) || filepath.IsAbs(value):
			c.Origin.URL = value
		default:
			c.Origin.URL = filepath.Join(c.Root, value)
		}
	}
	return nil
}

// Person is the name under which the checkout's owner commits, or "".
func (c *Checkout) Person(ctx context.Context) string {
	name, _ := c.git.run(ctx, "config", "user.name")
	return name
}

// Ignored gives those of the paths that git ignores and does not track.
func (c *Checkout) Ignored(ctx context.Context, paths []string) ([]string, error) {
	listing, err := c.git.feed(ctx, []byte(strings.Join(paths, "\x00")), "check-ignore", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	return fields(listing), err
}

// Has reports whether a commit is in the history of the checked-out branch.
func (c *Checkout) Has(ctx context.Context, commit string) bool {
	_, err := c.git.run(ctx, "merge-base", "--is-ancestor", commit, "HEAD")
	return err == nil
}

// Unstage sets the index entries of the paths to what HEAD has. All others stay as they are.
func (c *Checkout) Unstage(ctx context.Context, paths []string) error {
	_, err := c.git.with("GIT_LITERAL_PATHSPECS=1").feed(ctx, []byte(strings.Join(paths, "\x00")),
		"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", "HEAD")
	return err
}

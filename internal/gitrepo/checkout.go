package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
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
	origin := make(chan error)
	go func() { origin <- c.readOrigin(ctx) }()
	c.Branch, err = c.CurrentBranch(ctx)
	return c, errors.Join(err, <-origin)
}

// CurrentBranch is the branch that is checked out now, or "".
func (c *Checkout) CurrentBranch(ctx context.Context) (string, error) {
	return c.git.run(ctx, "branch", "--show-current")
}

// Unfinished gives the git command that is under way, such as "merge", or "".
// A rebase detaches HEAD, so for that it also gives the branch that will be moved.
func (c *Checkout) Unfinished() (command, branch string) {
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"}, {"REVERT_HEAD", "revert"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"sequencer", "cherry-pick"},
	} {
		if _, err := os.Stat(filepath.Join(c.GitDir, sign[0])); err == nil {
			ref, _ := os.ReadFile(filepath.Join(c.GitDir, sign[0], "head-name"))
			return sign[1], strings.TrimPrefix(strings.TrimSpace(string(ref)), heads)
		}
	}
	return "", ""
}

var notAPath = lazy.Regexp(`^[^/\\]{2,}:`)

// readOrigin takes the remote's address, and the checkout's own settings for reaching it.
func (c *Checkout) readOrigin(ctx context.Context) error {
	listing, err := c.git.run(ctx, "config", "-z", "--local", "--includes", "--get-regexp",
		`^(remote\.origin\.url|core\.sshcommand|(credential|http|url|ssh)\..*)$`)
	if err != nil && !answeredNo(err) {
		return err
	}
	for _, pair := range fields(listing) {
		key, value, _ := strings.Cut(pair, "\n")
		switch {
		case key != "remote.origin.url":
			c.Origin.Settings = append(c.Origin.Settings, Setting{key, value})
		case c.Origin.URL != "":
		case notAPath().MatchString(value) || filepath.IsAbs(value):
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
	if answeredNo(err) {
		return nil, nil
	}
	return fields(listing), err
}

// Tracked gives the paths in the index.
func (c *Checkout) Tracked(ctx context.Context) ([]string, error) {
	listing, err := c.git.run(ctx, "ls-files", "-z")
	return fields(listing), err
}

// LeftOut gives the tracked paths that a sparse checkout keeps off the disk.
func (c *Checkout) LeftOut(ctx context.Context) (paths []string, err error) {
	if _, notSparse := os.Stat(filepath.Join(c.GitDir, "info", "sparse-checkout")); notSparse == nil {
		var listing string
		listing, err = c.git.run(ctx, "ls-files", "-z", "-t")
		for _, line := range fields(listing) {
			if name, skipped := strings.CutPrefix(line, "S "); skipped {
				paths = append(paths, name)
			}
		}
	}
	return paths, err
}

// IDs gives the IDs that files on disk have once git has converted them.
func (c *Checkout) IDs(ctx context.Context, paths []string) ([]string, error) {
	var lines strings.Builder
	for _, name := range paths {
		lines.WriteString(quoted(name) + "\n")
	}
	listing, err := c.git.feed(ctx, []byte(lines.String()), "hash-object", "--stdin-paths")
	return strings.Fields(listing), err
}

// Stored gives what git add would store if the path held the content.
func (c *Checkout) Stored(ctx context.Context, path string, content []byte) ([]byte, error) {
	g := c.git.with("GIT_CONFIG_PARAMETERS='core.safecrlf=false'", "GIT_LITERAL_PATHSPECS=1")
	id, err := g.feed(ctx, content, "hash-object", "-w", "--stdin", "--path="+path)
	if err != nil || id == blobID(content, len(id)) {
		return content, err
	}
	// Unlike hash-object, git add leaves the CRLF in a file that already has it, unless that is declared to be text.
	endings, err := g.run(ctx, "ls-files", "--eol", "--", path)
	if err != nil || keepsCRLF().MatchString(endings) {
		return content, err
	}
	answer, err := g.feed(ctx, []byte(id+"\n"), "cat-file", "--batch")
	_, stored, _ := strings.Cut(answer, "\n")
	return []byte(stored), err
}

var keepsCRLF = lazy.Regexp(`^i/(crlf|mixed) .* attr/(text=auto|\s)`)

// BranchHas reports whether a commit is in the history of a branch.
func (c *Checkout) BranchHas(ctx context.Context, branch, commit string) bool {
	_, err := c.git.run(ctx, "merge-base", "--is-ancestor", commit, heads+branch)
	return err == nil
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

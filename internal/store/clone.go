package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/signing"
)

// clone is the private copy of a repository, and what is known of its refs. Every backend that uses git embeds it.
type clone struct {
	policyReader
	repo   *gitrepo.Repo
	signer *signing.Signer // nil unless the repository is a remote
	base   string
	tip    string // of the base
	// baseIsNamed is false where the base is whichever branch is the remote's default.
	baseIsNamed bool
	fresh       bool // tip was fetched and nothing has read it yet

	watched  []string          // globs of other refs, which each fetch of the base brings too
	refs     map[string]string // their tips; nil until they have been fetched
	branches map[string]string // tips of the work branches; nil until asked for
}

func newClone(ctx context.Context, remote gitrepo.Remote, branch, scratch string, environ []string) (*clone, error) {
	go config.Ready() // while git waits for the remote
	repo, base, tip, err := gitrepo.Clone(ctx, filepath.Join(scratch, "git"), remote, branch, environ)
	if err != nil {
		return nil, err
	}
	return &clone{repo: repo, base: base, tip: tip, baseIsNamed: branch != "", fresh: true}, nil
}

// followBase moves to the branch that the config names as the base, and reports whether that is another.
func (c *clone) followBase(ctx context.Context, settings config.Config) (moved bool, err error) {
	if settings.Base == "" || settings.Base == c.base {
		return false, nil
	}
	tip, err := c.repo.Fetch(ctx, settings.Base, "")
	if err != nil {
		return false, err
	}
	if _, err := fs.Stat(c.repo.Tree(ctx, tip), settings.Path); err != nil {
		return false, fmt.Errorf("%s names the base %s, which does not have that file; "+
			"policy comes from the base, so bring the spine there", settings.Path, settings.Base)
	}
	c.base = settings.Base
	c.baseIsNamed = true
	c.tip = tip
	return true, nil
}

// lock has nothing to do: the lease on each push keeps beats apart.
func (c *clone) lock(context.Context) (unlock func(), err error) { return func() {}, nil }

func (c *clone) spineBranch() string { return c.base }

func (c *clone) fetch(ctx context.Context) error {
	if c.fresh {
		c.fresh = false
		return nil
	}
	tip, err := c.repo.Fetch(ctx, c.base, c.tip, c.watched...)
	if gitrepo.IsMissingBranch(err) && c.followRename(ctx) {
		tip, err = c.repo.Fetch(ctx, c.base, c.tip, c.watched...)
	}
	if err != nil {
		return err
	}
	c.tip = tip
	c.branches = nil
	return c.readRefs(ctx)
}

// followRename takes the remote's default branch for a base that is gone, and reports whether it did.
// A base that the config names is not followed.
func (c *clone) followRename(ctx context.Context) bool {
	if c.baseIsNamed {
		return false
	}
	name, err := c.repo.DefaultBranch(ctx)
	if err != nil || name == "" {
		return false
	}
	c.base = name
	return true
}

// watch adds a branch to those that each fetch brings. It is added as a glob, so it need not exist.
func (c *clone) watch(ctx context.Context, name string) error {
	if slices.Contains(c.watched, name+"*") {
		return nil
	}
	if _, err := c.repo.Fetch(ctx, c.base, "", name+"*"); err != nil {
		return err
	}
	c.watched = append(c.watched, name+"*")
	return c.readRefs(ctx)
}

// readRefs notes the tips of the watched refs, as last fetched.
func (c *clone) readRefs(ctx context.Context) error {
	if len(c.watched) == 0 {
		return nil
	}
	refs, err := c.repo.Fetched(ctx)
	if err != nil {
		return err
	}
	delete(refs, c.base)
	c.refs = refs
	return nil
}

// readBasePolicy gives a snapshot of the base's tip that has no spine yet.
func (c *clone) readBasePolicy(ctx context.Context) (*Snapshot, error) {
	tree := c.repo.Tree(ctx, c.tip)
	snapshot := newSnapshot(c.base, tree)
	snapshot.Tree = tree
	if err := c.prefetch(ctx, tree, snapshot.Now); err != nil {
		return nil, err
	}
	c.readPolicy(snapshot, tree)
	return snapshot, nil
}

// prefetch brings the spine's files. The first time, it brings the watched refs in the same round trip.
func (c *clone) prefetch(ctx context.Context, tree *gitrepo.Tree, now time.Time) error {
	var globs []string
	if c.refs == nil {
		globs = c.watched
	}
	err := Prefetch(tree, now, globs...)
	if err == nil && len(globs) > 0 {
		err = c.readRefs(ctx)
	}
	if err != nil {
		return retryable{fmt.Errorf("fetch the spine: %w", err)}
	}
	return nil
}

// workBranches lists every branch, since work may be under a pattern that the config no longer has.
// That costs nothing more: the remote sends them all in any case.
func (c *clone) workBranches(ctx context.Context) (map[string]string, error) {
	if c.branches == nil {
		branches, err := c.repo.Branches(ctx, "*")
		if err != nil {
			return nil, retryable{err}
		}
		c.branches = branches
	}
	return maps.Clone(c.branches), nil
}

// SkipCI ends the subject of a spine commit.
const SkipCI = "[skip ci]"

func subject(message string) string {
	return "loopbeat: " + cmp.Or(message, "update the spine") + " " + SkipCI
}

// push moves the base, and with it the work branches.
func (c *clone) push(ctx context.Context, commit string, moves []gitrepo.Move) error {
	commit, err := c.signFor(ctx, c.base, commit, c.tip)
	if err != nil {
		return err
	}
	moves = append(slices.Clone(moves), gitrepo.Move{Branch: c.base, From: c.tip, To: commit})
	if err := c.pushAll(ctx, c.base, moves); err != nil {
		return err
	}
	c.tip = commit
	return nil
}

// pushAll makes all the moves or none. Any failure but a refusal is retryable.
func (c *clone) pushAll(ctx context.Context, spineBranch string, moves []gitrepo.Move) error {
	err := c.repo.Push(ctx, moves)
	c.fresh = false
	movesWorkBranch := func(move gitrepo.Move) bool {
		return move.Branch != c.base && move.Branch != spineBranch
	}
	if slices.ContainsFunc(moves, movesWorkBranch) {
		c.branches = nil
	}
	if refusal, refused := errors.AsType[*gitrepo.Refusal](err); refused {
		if c.signer.Learn(refusal, c.base, spineBranch) {
			return errMustSign
		}
		return fmt.Errorf("write the spine to %s: %w%s", spineBranch, err, c.remedy(refusal))
	}
	if err != nil {
		return retryable{err}
	}
	return nil
}

// remedy gives "; how to fix it" for a refusal by a branch rule, and otherwise "".
func (c *clone) remedy(refusal *gitrepo.Refusal) string {
	switch {
	case refusal.Rule == "":
		return ""
	case c.settings.Branch == c.base && !refusal.WantsSignatures() && slices.Contains(refusal.Branches, c.base):
		return "; set spine.branch to auto, so that state moves to a branch of its own, " +
			"or let the token's account bypass the rule"
	}
	return "; " + RemedyFor(refusal, c.signing)
}

// ExemptBranches is the remedy for a branch rule that refuses one of the loop's own branches.
const ExemptBranches = "leave the loop's branches (loopbeat-* and loopbeat/**/*, " +
	"and any that spine.branch or pull_requests.branch names) " +
	"out of that rule, or use the token of an App that may bypass it"

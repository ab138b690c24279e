package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// OnRemote opens the spine on a remote's base branch. scratch is a folder that the store may use.
func OnRemote(ctx context.Context, remote gitrepo.Remote, scratch string, environ []string) (*Store, error) {
	c, err := newClone(ctx, remote, "", scratch, environ)
	if err != nil {
		return nil, err
	}
	s := &Store{backend: newRemoteBackend(c), repo: c.repo}
	snapshot, err := c.readBasePolicy(ctx)
	if err != nil {
		return s, err
	}
	s.found = len(c.refs) > 0 || c.hasSpine(snapshot)
	_, err = c.followBase(ctx, snapshot.Config)
	return s, err
}

// InCheckout opens the spine in a person's repository. Nothing leaves that repository.
// While the base is checked out, the spine is its files as they are on disk.
func InCheckout(ctx context.Context, checkout *gitrepo.Checkout, scratch string, environ []string) (*Store, error) {
	if command, _ := checkout.Unfinished(); command != "" {
		return nil, fmt.Errorf("git %s is under way in %s, and the spine cannot be committed beneath it; "+
			"finish it, or run git %[1]s --abort", command, checkout.Root)
	}
	if checkout.Branch == "" || strings.HasPrefix(checkout.Branch, config.WorkBranchPrefix) {
		return nil, notOnBase(checkout)
	}
	if err := checkWhole(ctx, checkout); err != nil {
		return nil, err
	}
	c, err := newClone(ctx, gitrepo.Remote{URL: checkout.Root, InPlace: true}, checkout.Branch, scratch, environ)
	if err != nil {
		return nil, err
	}
	local := &localBackend{clone: c, folder: folder{checkout.Root}, checkout: checkout}
	snapshot := local.readFolderPolicy(ctx)
	s := &Store{backend: local, repo: c.repo, found: c.hasSpine(snapshot), alwaysFetch: true}
	if c.isWorkBranch(ctx, snapshot.Config) {
		return s, notOnBase(checkout)
	}
	otherBase, err := c.followBase(ctx, snapshot.Config)
	if otherBase { // the folder shows another branch, so the spine is what is committed on the base
		s.backend = baseBackend{c}
		s.alwaysFetch = false
	}
	return s, err
}

func notOnBase(checkout *gitrepo.Checkout) error {
	return fmt.Errorf("%s is not on a branch that can hold the spine; check out your base branch", checkout.Root)
}

// isWorkBranch reports whether what was cloned as the base is an item's branch. A person's branch may fit a
// loop's pattern too, but does not end with a loop's commit.
func (c *clone) isWorkBranch(ctx context.Context, settings config.Config) bool {
	fits := func(loop config.Loop) bool { return loop.PullRequests.Branch.Matches(loop.Name, c.base) }
	return slices.ContainsFunc(settings.Loops(), fits) && c.repo.ItemOf(ctx, c.tip) != ""
}

// checkWhole refuses a sparse checkout that hides part of the spine.
// That part would be taken for deleted, and its spend with it.
func checkWhole(ctx context.Context, checkout *gitrepo.Checkout) error {
	leftOut, err := checkout.LeftOut(ctx)
	for _, name := range leftOut {
		if wanted(name, time.Now()) {
			topFolder, _, _ := strings.Cut(name, "/")
			return fmt.Errorf("this sparse checkout leaves out %s; run git sparse-checkout add %s", name, topFolder)
		}
	}
	return err
}

// InFolder opens the spine as plain files, with or without git around them. Nothing is committed.
func InFolder(root string) *Store { return &Store{backend: &folderBackend{folder: folder{root}}} }

// hasSpine reports whether there is a config or any spine file where the snapshot's policy came from.
func (r *policyReader) hasSpine(snapshot *Snapshot) bool {
	files := snapshot.PolicyFiles
	return snapshot.Config.Found || spine.Read(files, files, r.settings.Paths, snapshot.Now).Found
}

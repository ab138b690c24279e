package store

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// OnRemote opens the spine on a remote's base branch. scratch is a folder that the store may use.
func OnRemote(ctx context.Context, remote gitrepo.Remote, scratch string, environ []string) (*Store, error) {
	s, err := clone(ctx, remote, "", scratch, environ)
	if err != nil {
		return nil, err
	}
	s.state.globs = []string{config.AutoStateBranch + "*", witnesses + "*"}
	return s, s.followBase(ctx)
}

// InCheckout opens the spine in a person's repository. Nothing leaves that repository.
// While the base is checked out, the spine is its files as they lie.
func InCheckout(ctx context.Context, checkout *gitrepo.Checkout, scratch string, environ []string) (*Store, error) {
	if command, _ := checkout.Unfinished(); command != "" {
		return nil, fmt.Errorf("git %s is under way in %s, and the spine cannot be committed beneath it; finish it, or run git %[1]s --abort", command, checkout.Root)
	}
	if checkout.Branch == "" || strings.HasPrefix(checkout.Branch, config.WorkBranchPrefix) {
		return nil, fmt.Errorf("%s is not on a branch that can hold the spine; check out your base branch", checkout.Root)
	}
	if err := checkWhole(ctx, checkout); err != nil {
		return nil, err
	}
	s, err := clone(ctx, gitrepo.Remote{URL: checkout.Root, InPlace: true}, checkout.Branch, scratch, environ)
	if err != nil {
		return nil, err
	}
	s.desk = &desk{root: checkout.Root, checkout: checkout, base: checkout.Branch}
	return s, s.followBase(ctx)
}

// checkWhole refuses a sparse checkout that hides part of the spine, which would be taken for deleted, and spend with it.
func checkWhole(ctx context.Context, checkout *gitrepo.Checkout) error {
	leftOut, err := checkout.LeftOut(ctx)
	for _, name := range leftOut {
		if wanted(name, time.Now()) {
			return fmt.Errorf("this sparse checkout leaves out %s; run git sparse-checkout add %s", name, strings.Split(name, "/")[0])
		}
	}
	return err
}

// InFolder opens the spine as plain files, with or without git around them. Nothing is committed.
func InFolder(root string) *Store { return &Store{desk: &desk{root: root}} }

func clone(ctx context.Context, remote gitrepo.Remote, branch, scratch string, environ []string) (*Store, error) {
	go config.Ready() // while git waits for the remote
	repo, base, tip, err := gitrepo.Clone(ctx, filepath.Join(scratch, "git"), remote, branch, environ)
	if err != nil {
		return nil, err
	}
	return &Store{repo: repo, base: base, tip: tip, fresh: true}, nil
}

// followBase moves to the branch that config names, if it names another.
func (s *Store) followBase(ctx context.Context) error {
	snapshot, files, err := s.policy(ctx)
	if err != nil {
		return err
	}
	named := snapshot.Config.Base
	s.found = snapshot.Config.Found || len(s.state.refs) > 0 || spine.Read(files, files, s.settings.Paths, snapshot.Now).Found
	if named == "" || named == s.base {
		return nil
	}
	tip, err := s.repo.Fetch(ctx, named, "")
	if err != nil {
		return err
	}
	if _, err := fs.Stat(s.repo.Tree(ctx, tip), snapshot.Config.Path); err != nil {
		return fmt.Errorf("%s names the base %s, which does not have that file; policy comes from the base, so bring the spine there", snapshot.Config.Path, named)
	}
	s.base = named
	s.tip = tip
	s.desk = nil
	return nil
}

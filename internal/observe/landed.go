package observe

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// landedWork says, for proposed work that no pull request accounts for, whether its commit has reached the base.
func (s Sources) landedWork(ctx context.Context, view View) (map[string]bool, error) {
	landed := map[string]bool{}
	for _, target := range turn.ProposedWork(view.Snapshot.Spine.Ledger) {
		if view.Snapshot.Tree == nil {
			if s.isInCheckout(ctx, target) {
				landed[target.Commit] = true
			}
			continue
		}
		if !view.Facts.NeedsLanded(target) {
			continue
		}
		isOnBase, err := s.isOnBase(ctx, view, target)
		if err != nil {
			return landed, err
		}
		landed[target.Commit] = isOnBase
	}
	return landed, nil
}

// isInCheckout is for a spine that is read as it lies. A squashed merge is left for a beat to see.
func (s Sources) isInCheckout(ctx context.Context, target spine.Target) bool {
	if s.Checkout == nil || !target.WithoutPull || s.Checkout.Branch == target.Branch {
		return false
	}
	return s.Checkout.Has(ctx, target.Commit)
}

// isOnBase reports whether the base has taken in work, as a commit or squashed.
func (s Sources) isOnBase(ctx context.Context, view View, target spine.Target) (bool, error) {
	if view.Facts.BaseCode == target.Code {
		return false, nil
	}
	repo := s.Store.Repo()
	tip := view.Snapshot.Tree.Commit
	// A commit that the remote no longer has was not merged as it is, and cannot be compared.
	if repo.FetchCommits(ctx, target.Commit, target.Base) != nil {
		return false, nil //nolint:nilerr // See above.
	}
	changed, err := repo.Paths(ctx, target.Base, target.Commit)
	if err != nil {
		return false, err
	}
	baseChangedThem, err := anyDiffers(ctx, repo, target.Base, tip, changed)
	if err != nil || !baseChangedThem {
		return false, err
	}
	baseDiffersFromWork, err := anyDiffers(ctx, repo, target.Commit, tip, changed)
	if err != nil {
		return false, err
	}
	if !baseDiffersFromWork {
		return true, nil
	}
	return repo.Contains(ctx, tip, target.Commit)
}

// anyDiffers reports whether any of the named files differs between two commits.
func anyDiffers(ctx context.Context, repo *gitrepo.Repo, from, to string, names []string) (bool, error) {
	paths, err := repo.Paths(ctx, from, to)
	return slices.ContainsFunc(paths, func(name string) bool { return slices.Contains(names, name) }), err
}

package beat

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// preflight readies a loop's engines, if this process is to do the work, and probes its work branches.
func preflight(ctx context.Context, deps Deps, view observe.View, loop config.Loop) error {
	if !deps.IsClaimStep {
		if _, err := deps.Engines.Prepare(ctx, loop); err != nil {
			return err
		}
	}
	return checkWorkBranches(ctx, deps, view, loop)
}

// checkWorkBranches finds a rule that would refuse the work, or a signature that cannot be had, before any is paid for.
func checkWorkBranches(ctx context.Context, deps Deps, view observe.View, loop config.Loop) error {
	if deps.Local || loop.Level < config.DraftPulls {
		return nil
	}
	branch := loop.PullRequests.Branch.Name(spine.Key{Loop: loop.Name, ID: deps.BeatID})
	refusal, err := probe(ctx, deps.Store, view.Snapshot, loop, branch)
	if refusal != nil && deps.Store.Signer().Learn(refusal) {
		refusal, err = probe(ctx, deps.Store, view.Snapshot, loop, branch)
	}
	switch {
	case err != nil:
		return fmt.Errorf("no item was started: %w", err)
	case refusal == nil:
		return nil
	case refusal.Rule == "":
		return fmt.Errorf("no item was started, since its branch could not be pushed: %w", refusal)
	}
	return fmt.Errorf("no item was started, since a branch rule refuses pushes to %s (%s); %s",
		strings.ReplaceAll(branch, deps.BeatID, "*"), refusal.Rule, store.RemedyFor(refusal, loop.Commits.Sign))
}

// probe offers a branch a new commit, which is signed if the loop's work will be.
func probe(
	ctx context.Context, spineStore *store.Store, snapshot *store.Snapshot, loop config.Loop, branch string,
) (*gitrepo.Refusal, error) {
	const message = "loopbeat: find out whether work can be pushed " + store.SkipCI
	signer := spineStore.Signer()
	signs, err := signer.SignsProposals(ctx, loop.Commits.Sign, snapshot.Base)
	if err != nil {
		return nil, err
	}
	var commit string
	if signs {
		commit, err = signer.Sample(ctx, snapshot.Tree.Commit, message)
	} else {
		commit, err = snapshot.Tree.With(nil, message)
	}
	if err != nil {
		return nil, err
	}
	return spineStore.Repo().Probe(ctx, branch, commit), nil
}

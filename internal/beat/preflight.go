package beat

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// checkWorkBranches finds a rule that would refuse the work, before any is paid for.
func checkWorkBranches(ctx context.Context, deps Deps, view observe.View, loop config.Loop) error {
	if deps.Local || loop.Level < config.DraftPulls {
		return nil
	}
	// The commit is new and unsigned, as the work's will be.
	commit, err := view.Snapshot.Tree.With(nil, "loopbeat: find out whether work can be pushed "+store.SkipCI)
	if err != nil {
		return err
	}
	branch := loop.PullRequests.Branch.Name(spine.Key{Loop: loop.Name, ID: deps.BeatID})
	refusal := deps.Store.Repo().Probe(ctx, branch, commit)
	switch {
	case refusal == nil:
		return nil
	case refusal.Rule == "":
		return fmt.Errorf("no item was started, since its branch could not be pushed: %w", refusal)
	}
	return fmt.Errorf("no item was started, since a branch rule refuses pushes to %s (%s); %s",
		strings.ReplaceAll(branch, deps.BeatID, "*"), refusal.Rule, store.ExemptBranches)
}

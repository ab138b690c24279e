package beat

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// observe gathers the facts that are not in the spine.
func (b *beat) observe(ctx context.Context) (err error) {
	if b.snapshot.Tree != nil {
		b.observed, err = codeOf(b.snapshot, b.glance(b.snapshot))
		if err != nil {
			return err
		}
	}
	ledger := b.snapshot.Spine.Ledger
	b.facts.Dead = map[string]bool{}
	b.facts.Landed = map[string]bool{}
	b.facts.InReopened = map[string]bool{}
	for beat, holder := range decide.Holders(ledger) {
		b.facts.Dead[beat] = b.outlived(holder)
	}
	if b.forge != nil {
		b.facts, err = b.forge.Observe(ctx, b.glance(b.snapshot), b.holder, b.Issue)
	}
	for _, target := range decide.UnderReview(ledger) {
		if err == nil && b.snapshot.Tree != nil && b.facts.NeedsLanded(target) {
			b.facts.Landed[target.Commit], err = b.landed(ctx, target)
		} else if c := b.checkout; b.snapshot.Tree == nil && c != nil && target.WithoutPull && c.Branch != target.Branch && c.Has(ctx, target.Commit) {
			b.facts.Landed[target.Commit] = true // the files are read as they lie, so a squash is left for a beat to see
		}
	}
	if err != nil {
		return err
	}
	return b.observeReopened(ctx)
}

// observeReopened finds closed pull requests that were reopened, and asks git whose work they still hold.
func (b *beat) observeReopened(ctx context.Context) error {
	if b.forge == nil {
		return nil
	}
	err := b.forge.ObserveClosed(ctx, b.glance(b.snapshot))
	for _, record := range b.snapshot.Spine.Ledger.Items {
		target := record.Target
		pull := b.facts.Pulls[record.Target.Series]
		if _, known := b.facts.InReopened[target.Commit]; err == nil && pull.Reopened && !known {
			b.facts.InReopened[target.Commit], err = b.store.Repo().Contains(ctx, pull.Head, target.Commit)
		}
	}
	return err
}

// outlived reports whether this beat can tell by itself that a holder is dead.
func (b *beat) outlived(holder spine.Holder) bool {
	laterAttempt := holder.Run != 0 && holder.Run == b.holder.Run && holder.Attempt < b.holder.Attempt
	return laterAttempt || proc.Process{Host: holder.Host, PID: holder.PID, Start: holder.Start}.Gone()
}

// landed reports whether the base has taken in work that no pull request accounts for: as a commit, or squashed.
func (b *beat) landed(ctx context.Context, target spine.Target) (bool, error) {
	if b.observed == target.Code {
		return false, nil
	}
	repo := b.store.Repo()
	tip := b.snapshot.Tree.Commit
	// A commit that the remote no longer has was not merged as it is, and cannot be compared.
	if repo.FetchCommits(ctx, target.Commit, target.Base) != nil {
		return false, nil //nolint:nilerr // see above
	}
	ours, err := repo.Paths(ctx, target.Base, target.Commit)
	if err != nil {
		return false, err
	}
	touches := func(from string) (bool, error) {
		paths, err := repo.Paths(ctx, from, tip)
		return slices.ContainsFunc(paths, func(name string) bool { return slices.Contains(ours, name) }), err
	}
	if moved, err := touches(target.Base); !moved || err != nil {
		return false, err
	}
	if differs, err := touches(target.Commit); !differs || err != nil {
		return err == nil, err
	}
	return repo.Contains(ctx, tip, target.Commit)
}

// glance readies the rules for one snapshot, with the facts as they were observed.
func (b *beat) glance(snapshot *store.Snapshot) decide.Turn {
	for _, loop := range b.rules.loops {
		_ = snapshot.Spine.AddLoop(loop.Name, loop.State) // rulesOf reports the problems
	}
	return decide.Turn{
		Spine: snapshot.Spine, Loops: b.rules.loops, Loop: b.rules.loop, Named: b.rules.named, Facts: b.facts, Now: snapshot.Now, Seed: b.id,
	}
}

// turn is glance, with the facts that must be as new as the snapshot.
func (b *beat) turn(ctx context.Context, snapshot *store.Snapshot) (turn decide.Turn, err error) {
	turn = b.glance(snapshot)
	if snapshot.Tree == nil {
		return turn, nil
	}
	ledger := snapshot.Spine.Ledger
	busy := len(ledger.Claims)+len(decide.UnderReview(ledger))+len(b.facts.Intake) > 0
	for _, loop := range turn.Loops {
		busy = busy || len(turn.As(loop.Name).Queue()) > 0
	}
	if busy {
		turn.Facts.Branches, err = b.store.Branches(ctx)
		if err != nil {
			return turn, err
		}
	}
	turn.Facts.Code, err = codeOf(snapshot, turn)
	turn.Facts.Stale = b.observed != "" && b.observed != turn.Facts.Code
	return turn, err
}

// codeOf identifies the base's files, less those that beats write.
func codeOf(snapshot *store.Snapshot, turn decide.Turn) (string, error) {
	own := append(spine.EvidencePaths(), spine.LedgerPath, snapshot.Spine.Paths.Log)
	for _, board := range turn.Boards() {
		own = append(own, board.State().Path())
	}
	return snapshot.Tree.Digest(own)
}

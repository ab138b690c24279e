package beat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// rules is the settings and the budget that hold for a snapshot.
type rules struct {
	loop   config.Loop
	policy budget.Policy
}

// outside is the part of the policy that is not in git.
type outside struct {
	variables map[string]string // over the API
	switches  []budget.Switch
}

// read fetches the spine and the policy. Policy that cannot be read stops the beat.
func (b *beat) read(ctx context.Context) (err error) {
	if b.snapshot, err = b.store.Read(ctx); err != nil {
		return err
	}
	if b.rules, err = b.rulesOf(b.snapshot); err != nil {
		return err
	}
	for _, problem := range b.snapshot.Problems {
		b.warn(problem)
	}
	if _, paused := decide.Paused(b.rules.policy, b.rules.loop.Name, b.snapshot.Now); paused {
		return nil
	}
	if err := b.readOutside(ctx); err != nil {
		return err
	}
	b.rules, err = b.rulesOf(b.snapshot)
	return err
}

func (s *Session) readOutside(ctx context.Context) error {
	if s.forge == nil {
		return nil
	}
	variables, err := s.forge.Client.Variables(ctx)
	if err != nil {
		return err
	}
	switches, err := s.forge.Switches(ctx)
	if err == nil {
		s.outside = outside{variables, switches}
	}
	return err
}

// rulesOf gives as much of the rules as can be read, and all that cannot as one error.
func (s *Session) rulesOf(snapshot *store.Snapshot) (r rules, err error) {
	problems := slices.Clone(snapshot.Problems)
	fault := func(code string, err error) {
		for line := range strings.Lines(fmt.Sprint(err)) {
			if err != nil {
				problems = append(problems, spine.Problem{Severity: spine.Error, Code: code, Message: strings.TrimSpace(line)})
			}
		}
	}
	// The nearer source has the last word on a cap. Any of them can pause.
	r.policy = snapshot.Spine.Budget
	for _, variables := range []map[string]string{s.outside.variables, s.Vars, s.env} {
		r.policy, err = r.policy.WithVariables(variables)
		fault("invalid_variable", err)
	}
	r.policy.Switches = slices.Concat(r.policy.Switches, s.outside.switches)
	r.loop, err = snapshot.Config.Loop(cmp.Or(s.Loop, config.DefaultLoop), slices.Collect(maps.Keys(r.policy.Loops)))
	if snapshot.Problems.Err() == nil {
		fault("unknown_loop", err)
	}
	r.loop.Engine, err = r.loop.Engine.With(s.Engine, s.Model)
	fault("unknown_engine", err)
	return r, Usage(slices.Compact(problems).Err())
}

// observe gathers the facts that are not in the spine.
func (b *beat) observe(ctx context.Context) error {
	ledger := b.snapshot.Spine.Ledger
	b.facts = decide.Facts{Dead: map[string]bool{}, Landed: map[string]bool{}}
	for _, claim := range ledger.Claims {
		b.facts.Dead[claim.ID] = b.outlived(claim.Holder)
	}
	for _, target := range decide.UnderReview(ledger) {
		if target.WithoutPull && b.snapshot.Tree != nil {
			landed, err := b.landed(ctx, target)
			if err != nil {
				return err
			}
			b.facts.Landed[target.Commit] = landed
		}
	}
	if b.forge == nil {
		return nil
	}
	return b.forge.Observe(ctx, ledger, b.holder, &b.facts)
}

// outlived reports whether this beat can tell by itself that a holder is dead.
func (b *beat) outlived(holder spine.Holder) bool {
	laterAttempt := holder.Run != 0 && holder.Run == b.holder.Run && holder.Attempt < b.holder.Attempt
	return laterAttempt || proc.Process{Host: holder.Host, PID: holder.PID, Start: holder.Start}.Gone()
}

// landed reports whether the base has taken in work that had no pull request: as a commit, or squashed.
func (b *beat) landed(ctx context.Context, target spine.Target) (bool, error) {
	repo, tip := b.store.Repo(), b.snapshot.Tree.Commit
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

// turn readies the rules for one snapshot, with the facts that must be as new as it is.
func (b *beat) turn(ctx context.Context, snapshot *store.Snapshot) (turn decide.Turn, err error) {
	turn = decide.Turn{Spine: snapshot.Spine, Loop: b.rules.loop, Facts: b.facts, Now: snapshot.Now, Seed: b.id}
	if snapshot.Tree == nil {
		return turn, nil
	}
	if ledger := snapshot.Spine.Ledger; len(ledger.Claims)+len(decide.UnderReview(ledger))+len(turn.Queue()) > 0 {
		if turn.Facts.Branches, err = b.store.Branches(ctx); err != nil {
			return turn, err
		}
	}
	paths := snapshot.Spine.Paths
	turn.Facts.Code, err = snapshot.Tree.Digest(slices.Concat(spine.RecordPaths(), []string{paths.State, paths.Log}))
	return turn, err
}

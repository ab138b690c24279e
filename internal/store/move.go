package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// No push can depend on a branch that it does not move, so a move and a write to the base
// by someone who may bypass its protection can cross. Each therefore writes first and looks after:
//
//   - the mover creates the branch, marked as moving, and only then copies the base's records, with a lease on the base;
//   - the writer pushes to the base, and only then looks for the branch. If it is there, it writes again, there.
//
// One of the two sees the other, so the state branch has every update that was reported as made.

func (s *Store) writeToBase(ctx context.Context, snapshot *Snapshot, change Change) error {
	if s.named() == s.base {
		snapshot.Spine.Ledger.Base = nil // state has come back
	}
	commit, err := snapshot.Tree.With(changedFiles(snapshot, change), subject(change))
	if err != nil {
		return err
	}
	err = s.push(ctx, commit, change.Moves)
	switch {
	case s.state.globs == nil || s.named() == s.base:
		return err
	case err == nil:
		s.landed = append(s.landed, change.Moves...)
		return s.checkNotMoved(ctx)
	case s.baseIsProtected(ctx, snapshot, err):
		return s.move(ctx, config.AutoStateBranch)
	case !errors.Is(err, gitrepo.ErrLostRace):
		s.landed = append(s.landed, change.Moves...) // they may have
	}
	return err
}

func (s *Store) checkNotMoved(ctx context.Context) error {
	tips, err := s.repo.Branches(ctx, config.AutoStateBranch)
	if err != nil {
		return retryable{err}
	} else if tips[config.AutoStateBranch] != "" {
		return errMoved
	}
	return nil
}

// baseIsProtected reports whether a push failed because of a rule on the base.
func (s *Store) baseIsProtected(ctx context.Context, snapshot *Snapshot, err error) bool {
	var refusal *gitrepo.Refusal
	if !errors.As(err, &refusal) || refusal.Rule == "" || !slices.Contains(refusal.Branches, s.base) {
		return false
	}
	if len(refusal.Branches) == 1 {
		return true
	}
	// The host refused the work branch too, and may mean only that one.
	probe, err := snapshot.Tree.With(nil, subject(Change{Message: "find out which branch is protected"}))
	return err == nil && s.baseIsProtected(ctx, snapshot, s.push(ctx, probe, nil))
}

// move creates the state branch. The update that is then applied again finishes the move.
func (s *Store) move(ctx context.Context, name string) error {
	tree := s.repo.Tree(ctx, s.tip)
	unedited := spine.Read(tree, tree, s.settings.Paths, time.Now())
	path := unedited.Paths.State
	unedited.Ledger.Base = &spine.FromBase{Branch: name, Moving: true, Path: path, Taken: tree.ID(path)}
	files := unedited.Changes()
	if err := unreadable(unedited.Problems, files); err != nil {
		return err
	}
	commit, err := tree.With(files, subject(Change{Message: "move state to " + name}))
	if err == nil {
		err = s.pushAll(ctx, name, []gitrepo.Move{{Branch: name, To: commit}})
	}
	if err != nil {
		return err
	}
	s.state.name, s.state.refs[name] = name, commit
	return errMoved
}

// writeApart commits to the state branch, and with that takes in the base's edits.
func (s *Store) writeApart(ctx context.Context, snapshot *Snapshot, change Change) error {
	state := &s.state
	apart := snapshot.apart
	snapshot.Spine.Ledger.Base = apart.memory(snapshot)
	files := maps.Clone(apart.merged)
	maps.Copy(files, changedFiles(snapshot, change))
	if err := unreadable(snapshot.Problems, files); err != nil {
		return err
	}
	commit, err := apart.parent.With(files, subject(change))
	if err != nil {
		return err
	}
	// The base does not move: its lease only proves that what was read of it, policy above all, still holds.
	moves := append(slices.DeleteFunc(slices.Clone(change.Moves), s.hasLanded), gitrepo.Move{Branch: s.base, From: s.tip, To: s.tip}, gitrepo.Move{Branch: state.name, From: state.tip(), To: commit})
	if err := s.pushWitnessed(ctx, moves, gitrepo.Move{Branch: witnesses + state.name, From: state.witness(), To: commit}); err != nil {
		return err
	}
	state.refs[state.name] = commit
	return nil
}

func (s *Store) hasLanded(move gitrepo.Move) bool {
	return s.branches != nil && s.branches[move.Branch] == move.To && slices.Contains(s.landed, move)
}

func (s *Store) pushWitnessed(ctx context.Context, moves []gitrepo.Move, witness gitrepo.Move) error {
	if !s.state.noWitness {
		var refusal *gitrepo.Refusal
		err := s.pushAll(ctx, s.state.name, append(slices.Clone(moves), witness))
		if err == nil {
			s.state.refs[witness.Branch] = witness.To
		}
		if !errors.As(err, &refusal) || !slices.Contains(refusal.Branches, witness.Branch) {
			return err
		}
	}
	err := s.pushAll(ctx, s.state.name, moves)
	s.state.noWitness = s.state.noWitness || err == nil
	return err
}

// wayOut gives "; how to fix it" for a refusal by a branch rule.
func (s *Store) wayOut(refusal *gitrepo.Refusal) string {
	switch {
	case refusal.Rule == "":
		return ""
	case s.named() == s.base && slices.Contains(refusal.Branches, s.base):
		return "; set spine.branch to auto, so that state moves to a branch of its own, or let the token's account bypass the rule"
	}
	return "; leave the loop's branches (loopbeat-* and loopbeat/**, and any that spine.branch names) out of that rule, or use the token of an App that may bypass it"
}

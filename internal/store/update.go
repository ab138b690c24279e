package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	patience    = 5 * time.Minute // for losing races
	maxFailures = 4               // of any other kind
)

// Update applies edit to the spine and pushes the result with a lease. If the push is lost, or
// its fate unknown, it fetches and applies edit again: edit must be pure, and must recognise
// its own earlier effect. It gives the spine as it then is. No edit, no commit.
func (s *Store) Update(ctx context.Context, edit func(*Snapshot) (Change, error)) (*Snapshot, error) {
	deadline := time.Now().Add(patience)
	defer func() { s.landed = nil }()
	for attempt, failures := 1, 0; ; attempt++ {
		began := time.Now()
		// The lease makes it safe to try first on the last known tip.
		snapshot, err := s.attempt(ctx, edit, attempt > 1 || s.desk != nil)
		var again retryable
		if !errors.As(err, &again) {
			return snapshot, err
		}
		if !errors.Is(err, gitrepo.ErrLostRace) {
			failures++
		}
		if failures == maxFailures || time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("write the spine to %s: %w%s", cmp.Or(s.state.name, s.base), again, ifCrowded(again))
		}
		pause := rand.N(1+time.Since(began)*time.Duration(min(2*(attempt-1), 16))) + time.Duration(failures*failures)*200*time.Millisecond
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func ifCrowded(err error) string {
	if errors.Is(err, gitrepo.ErrLostRace) {
		return "; too much is pushed there, so run fewer beats at once"
	}
	return ""
}

// retryable marks a failure to reach or move the remote.
type retryable struct{ error }

func (r retryable) Unwrap() error { return r.error }

// IsRetryable reports whether an update failed for a reason that time may mend.
func IsRetryable(err error) bool { return errors.As(err, new(retryable)) }

// errMoved has an update applied again, where state now is.
var errMoved = retryable{fmt.Errorf("%w: state is moving to a branch of its own", gitrepo.ErrLostRace)}

func (s *Store) attempt(ctx context.Context, edit func(*Snapshot) (Change, error), fetch bool) (*Snapshot, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if fetch {
		if err := s.refresh(ctx); err != nil {
			return nil, retryable{err}
		}
	}
	snapshot, err := s.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	change, err := edit(snapshot)
	if err != nil {
		return nil, err
	}
	files := changedFiles(snapshot, change)
	// Nothing read during a move is settled until the move is: another beat may be finishing it without us.
	if moving := snapshot.apart != nil && snapshot.apart.moving; len(files) == 0 && len(change.Moves) == 0 && !moving {
		return snapshot, nil
	}
	if err := unreadable(snapshot.Problems, files); err != nil {
		return nil, err
	}
	if err := s.write(ctx, snapshot, files, change); err != nil {
		return nil, err
	}
	return s.snapshot(ctx)
}

// unreadable refuses to write over a file that could not be read. Adding a line to one loses nothing.
func unreadable(problems spine.Problems, files spine.Files) error {
	return slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		_, written := files[p.File]
		return !written || p.Code == "invalid_receipt"
	}).Err()
}

func changedFiles(snapshot *Snapshot, change Change) spine.Files {
	files := spine.Files{}
	maps.Copy(files, snapshot.Spine.Changes())
	maps.Copy(files, change.Files)
	if snapshot.apart != nil {
		delete(files, snapshot.Config.Path)
		delete(files, snapshot.Spine.Paths.Budget)
	}
	return files
}

func (s *Store) write(ctx context.Context, snapshot *Snapshot, files spine.Files, change Change) error {
	switch {
	case s.desk != nil:
		return s.writeAtDesk(ctx, snapshot, files, change)
	case snapshot.apart != nil:
		return s.writeApart(ctx, snapshot, change)
	case s.named() != "" && s.named() != s.base:
		return s.move(ctx, s.named())
	}
	return s.writeToBase(ctx, snapshot, change)
}

// SkipCI ends the subject of every spine commit.
const SkipCI = "[skip ci]"

func subject(change Change) string {
	return "loopbeat: " + cmp.Or(change.Message, "update the spine") + " " + SkipCI
}

// push moves the base, and with it the work branches.
func (s *Store) push(ctx context.Context, commit string, moves []gitrepo.Move) error {
	err := s.pushAll(ctx, s.base, append(slices.Clone(moves), gitrepo.Move{Branch: s.base, From: s.tip, To: commit}))
	if err == nil {
		s.tip = commit
	}
	return err
}

func (s *Store) pushAll(ctx context.Context, spineBranch string, moves []gitrepo.Move) error {
	err := s.repo.Push(ctx, moves)
	s.fresh = false
	if slices.ContainsFunc(moves, func(move gitrepo.Move) bool { return strings.HasPrefix(move.Branch, config.WorkBranchPrefix) }) {
		s.branches = nil
	}
	var refusal *gitrepo.Refusal
	switch {
	case errors.As(err, &refusal):
		return fmt.Errorf("write the spine to %s: %w%s", spineBranch, err, s.wayOut(refusal))
	case err != nil:
		return retryable{err}
	}
	return nil
}

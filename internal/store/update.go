package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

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
	failures := 0
	for attempt := 1; ; attempt++ {
		began := time.Now()
		// The lease makes it safe to try first on the last known tip.
		snapshot, err := s.attempt(ctx, edit, attempt > 1 || s.alwaysFetch)
		var again retryable
		if !errors.As(err, &again) {
			return snapshot, err
		}
		if !errors.Is(err, gitrepo.ErrLostRace) {
			failures++
		}
		if failures == maxFailures || time.Now().After(deadline) || ctx.Err() != nil {
			return nil, fmt.Errorf("write the spine to %s: %w%s", s.backend.spineBranch(), again, crowdRemedy(again))
		}
		// The wait is random, and grows with how long an attempt takes, so that rivals spread out.
		spread := time.Since(began) * time.Duration(min(2*(attempt-1), 16))
		wait := rand.N(1+spread) + time.Duration(failures*failures)*200*time.Millisecond
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func crowdRemedy(err error) string {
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

func (s *Store) attempt(ctx context.Context, edit func(*Snapshot) (Change, error), fetch bool) (*Snapshot, error) {
	unlock, err := s.backend.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if fetch {
		if err := s.backend.fetch(ctx); err != nil {
			return nil, retryable{err}
		}
	}
	snapshot, err := s.backend.read(ctx)
	if err != nil {
		return nil, err
	}
	change, err := edit(snapshot)
	if err != nil {
		return nil, err
	}
	files := changedFiles(snapshot, change)
	if len(files) == 0 && !snapshot.pushesAnyway(change) {
		return snapshot, nil
	}
	if err := checkReadable(snapshot.Problems, files); err != nil {
		return nil, err
	}
	if snapshot.view == nil && files[spine.LedgerPath] != nil {
		change = withMarks(snapshot, change)
	}
	if err := s.backend.write(ctx, snapshot, change); err != nil {
		return nil, err
	}
	return s.backend.read(ctx)
}

// NeedsUpdate reports whether an update that made the snapshot's edits and the change would write anything.
func (s *Snapshot) NeedsUpdate(change Change) bool {
	return s.pushesAnyway(change) || len(changedFiles(s, change)) > 0
}

// pushesAnyway reports whether an update writes even if it edits no file.
func (s *Snapshot) pushesAnyway(change Change) bool {
	copiesToBase := s.AheadOfBase && change.ToBase != ""
	return s.mustWrite || copiesToBase || len(change.Moves) > 0
}

// checkReadable refuses to write over a file that could not be read. Adding a line to one loses nothing.
func checkReadable(problems spine.Problems, files spine.Files) error {
	return slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		_, written := files[p.File]
		return !written || p.Code == "invalid_receipt" || p.Code == "missing_receipts"
	}).Err()
}

func changedFiles(snapshot *Snapshot, change Change) spine.Files {
	files := spine.Files{}
	maps.Copy(files, snapshot.Spine.Changes())
	maps.Copy(files, change.Files)
	for _, name := range snapshot.readOnly {
		delete(files, name)
	}
	return files
}

// Package store knows where the spine lives, and is the only way to change it.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// Store reads and updates one spine. It is for one goroutine at a time.
type Store struct {
	repo *gitrepo.Repo // nil where only plain files are in use
	desk *desk         // nil unless the spine is the files in a person's folder

	base     string
	tip      string
	found    bool
	fresh    bool              // tip was fetched and nothing has read it yet
	branches map[string]string // tips of the work branches; nil until asked for
	paths    spine.Paths       // as the last readable config named them
}

// Snapshot is the spine and its policy at one moment. Edits to it go nowhere outside Update.
type Snapshot struct {
	Base     string
	Tree     *gitrepo.Tree // the base's tip; nil without git
	Files    fs.FS         // the same, or the folder without git
	Config   config.Config
	Spine    *spine.Spine
	Problems spine.Problems // of both config and spine
	Now      time.Time
}

// Change is what an update wants besides its edits to the snapshot's spine.
type Change struct {
	Message string
	Files   spine.Files
	Moves   []gitrepo.Move // of work branches, in the same atomic push
}

// Repo is the private repository in which work is done, or nil without git.
func (s *Store) Repo() *gitrepo.Repo { return s.repo }

// Base names the branch that work starts from.
func (s *Store) Base() string { return s.base }

// HasSpine reports whether there was a spine when the store was opened.
func (s *Store) HasSpine() bool { return s.found }

// Close ends the store's helper processes.
func (s *Store) Close() {
	if s.repo != nil {
		s.repo.Close()
	}
}

// Read gives what is true now.
func (s *Store) Read(ctx context.Context) (*Snapshot, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	return s.snapshot(ctx)
}

const (
	patience    = 5 * time.Minute // for losing races
	maxFailures = 4               // of any other kind
)

// Update applies edit to the spine and pushes the result with a lease. If the push is lost, or
// its fate unknown, it fetches and applies edit again: edit must be pure, and must recognise
// its own earlier effect. It gives the spine as it then is. No edit, no commit.
func (s *Store) Update(ctx context.Context, edit func(*Snapshot) (Change, error)) (*Snapshot, error) {
	deadline := time.Now().Add(patience)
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
			return nil, fmt.Errorf("write the spine to %s: %w", s.base, again.error)
		}
		pause := rand.N(1+time.Since(began)*time.Duration(min(2*(attempt-1), 16))) + time.Duration(failures*failures)*200*time.Millisecond
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// retryable marks a failure to reach or move the remote.
type retryable struct{ error }

func (r retryable) Unwrap() error { return r.error }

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
	files := spine.Files{}
	maps.Copy(files, snapshot.Spine.Changes())
	maps.Copy(files, change.Files)
	if len(files) == 0 && len(change.Moves) == 0 {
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

// unreadable refuses to write over a file that could not be read.
func unreadable(problems spine.Problems, files spine.Files) error {
	return slices.DeleteFunc(slices.Clone(problems), func(p spine.Problem) bool {
		_, written := files[p.File]
		return !written
	}).Err()
}

func (s *Store) write(ctx context.Context, snapshot *Snapshot, files spine.Files, change Change) error {
	if s.desk != nil {
		return s.writeAtDesk(ctx, snapshot, files, change)
	}
	commit, err := snapshot.Tree.With(files, subject(change))
	if err != nil {
		return err
	}
	return s.push(ctx, commit, change.Moves)
}

func subject(change Change) string { return "loopbeat: " + change.Message + " [skip ci]" }

func (s *Store) push(ctx context.Context, commit string, moves []gitrepo.Move) error {
	err := s.repo.Push(ctx, append(slices.Clone(moves), gitrepo.Move{Branch: s.base, From: s.tip, To: commit}))
	if errors.Is(err, gitrepo.ErrRefused) {
		return fmt.Errorf("write the spine to %s: %w", s.base, err)
	} else if err != nil {
		return retryable{err}
	}
	s.tip, s.fresh = commit, false
	if len(moves) > 0 {
		s.branches = nil
	}
	return nil
}

func (s *Store) refresh(ctx context.Context) error {
	if s.repo == nil || s.fresh {
		s.fresh = false
		return nil
	}
	tip, err := s.repo.Fetch(ctx, s.base, s.tip)
	if err == nil {
		s.tip, s.branches = tip, nil
	}
	return err
}

// Branches gives the tips of the work branches, as of no earlier than the last fetch.
func (s *Store) Branches(ctx context.Context) (tips map[string]string, err error) {
	if s.branches == nil && s.repo != nil {
		if s.branches, err = s.repo.Branches(ctx, "loopbeat/*"); err != nil {
			return nil, retryable{err}
		}
	}
	return s.branches, nil
}

// spineDirs hold the files that a read usually needs.
func spineDirs() []string { return []string{".", ".loop", ".loop/receipts"} }

func (s *Store) snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot := &Snapshot{Base: s.base, Now: time.Now().UTC().Truncate(time.Second)}
	if s.repo != nil {
		snapshot.Tree = s.repo.Tree(ctx, s.tip)
		snapshot.Files = snapshot.Tree
	}
	files := snapshot.Files
	if s.desk != nil {
		files = s.desk.files()
	} else if err := snapshot.Tree.Prefetch(spineDirs(), func(name string) bool { return wanted(name, snapshot.Now) }); err != nil {
		return nil, retryable{err}
	}
	if snapshot.Files == nil {
		snapshot.Files = files
	}
	snapshot.Config, snapshot.Problems = config.Load(files)
	if snapshot.Problems.Err() == nil {
		s.paths = spine.Paths(snapshot.Config.Spine)
	}
	snapshot.Spine = spine.Read(files, files, s.paths, snapshot.Now)
	snapshot.Problems = append(snapshot.Problems, snapshot.Spine.Problems...)
	return snapshot, nil
}

func wanted(name string, now time.Time) bool {
	return spine.Wanted(name, now) || slices.Contains(config.Paths(), name)
}

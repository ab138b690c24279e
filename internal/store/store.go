// Package store knows where the spine lives, and is the only way to change it.
//
// A Store has one backend, chosen when it is opened:
//
//   - remoteBackend, for a remote. At each read it finds which of the next two holds the state.
//   - baseBackend, for state on the base branch.
//   - stateBranchBackend, for state on a branch of its own, with policy on the base.
//   - localBackend, for the files in a person's checkout, which are committed there.
//   - folderBackend, for plain files that are never committed.
package store

import (
	"context"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// Store reads and updates one spine. It is for one goroutine at a time.
type Store struct {
	backend backend
	repo    *gitrepo.Repo // nil for a plain folder
	found   bool
	// alwaysFetch is set where reading takes files from a folder, with which the last known tip may not agree.
	alwaysFetch bool
}

// backend is one place that a spine can live.
type backend interface {
	// lock keeps other beats out until unlock, where a lease cannot.
	lock(ctx context.Context) (unlock func(), err error)
	// fetch brings what others have written.
	fetch(ctx context.Context) error
	// read gives the spine as of the last fetch or write.
	read(ctx context.Context) (*Snapshot, error)
	// write stores the snapshot's edits and the change. After a retryable error the update is applied again.
	write(ctx context.Context, snapshot *Snapshot, change Change) error
	// workBranches gives the tips of the work branches.
	workBranches(ctx context.Context) (map[string]string, error)
	// spineBranch names the branch that write commits to.
	spineBranch() string
}

// Change is what an update wants besides its edits to the snapshot's spine.
type Change struct {
	Message string
	Files   spine.Files
	Moves   []gitrepo.Move // of work branches, in the same atomic push
	// ToBase is the subject of a commit that brings the base's copy of the state file and the run log up to date,
	// where the record has a branch of its own. Without it, that is left to a later update.
	ToBase string
}

// Repo is the private repository in which work is done, or nil without git.
func (s *Store) Repo() *gitrepo.Repo { return s.repo }

// SetQuietPushes gives the store a way to ask whether its pushes start no workflow, and so need no skip marker.
func (s *Store) SetQuietPushes(isQuiet func(context.Context) bool) {
	if remote, isRemote := s.backend.(*remoteBackend); isRemote {
		remote.stateBranch.pushesQuietly = isQuiet
	}
}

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
	unlock, err := s.backend.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := s.backend.fetch(ctx); err != nil {
		return nil, err
	}
	return s.backend.read(ctx)
}

// Branches gives the tips of the work branches, as of no earlier than the last fetch.
func (s *Store) Branches(ctx context.Context) (map[string]string, error) {
	return s.backend.workBranches(ctx)
}

// KeptWork gives the tips of the refs that hold work whose branch was refused. Few beats need them.
func (s *Store) KeptWork(ctx context.Context) (map[string]string, error) {
	tips, err := s.repo.Branches(ctx, config.KeptWorkPrefix+"*")
	if err != nil {
		return nil, retryable{err}
	}
	return tips, nil
}

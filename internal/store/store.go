// Package store knows where the spine lives, and is the only way to change it.
package store

import (
	"context"
	"io/fs"
	"maps"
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
	landed   []gitrepo.Move    // by an earlier attempt of this update, whose spine commit came too late
	settings config.Spine      // of the last readable config
	state    stateBranch
}

// Snapshot is the spine and its policy at one moment. Edits to it go nowhere outside Update.
type Snapshot struct {
	Base        string
	StateBranch string        // the base, unless state has moved
	Tree        *gitrepo.Tree // the base's tip; nil without git
	Files       fs.FS         // the same, or the folder without git
	PolicyFiles fs.FS         // where config and budget came from: the base, or with --local the folder
	Folder      string        // that folder's path, if so
	Config      config.Config
	Spine       *spine.Spine
	Problems    spine.Problems // of both config and spine
	Now         time.Time

	apart *apart // nil while state is on the base
}

// Change is what an update wants besides its edits to the snapshot's spine.
type Change struct {
	Message string
	Files   spine.Files
	Moves   []gitrepo.Move // of work branches, in the same atomic push
}

// Repo is the private repository in which work is done, or nil without git.
func (s *Store) Repo() *gitrepo.Repo { return s.repo }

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

func (s *Store) refresh(ctx context.Context) error {
	if s.repo == nil || s.fresh {
		s.fresh = false
		return nil
	}
	tip, err := s.repo.Fetch(ctx, s.base, s.tip, s.state.globs...)
	if err != nil {
		return err
	}
	s.tip = tip
	s.branches = nil
	return s.noteRefs(ctx)
}

// Branches gives the tips of the work branches, as of no earlier than the last fetch.
func (s *Store) Branches(ctx context.Context) (tips map[string]string, err error) {
	if s.branches == nil && s.repo != nil {
		s.branches, err = s.repo.Branches(ctx, config.WorkBranchPrefix+"*")
		if err != nil {
			return nil, retryable{err}
		}
	}
	// An update that is applied again on the state branch must not take its own push for another's.
	tips = maps.Clone(s.branches)
	for _, move := range s.landed {
		if s.state.name != "" && s.hasLanded(move) {
			tips[move.Branch] = move.From
		}
	}
	return tips, nil
}

package store

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

func (s *Store) snapshot(ctx context.Context) (*Snapshot, error) {
	snapshot, files, err := s.policy(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.locate(ctx); err != nil {
		return nil, err
	}
	if s.state.name != "" {
		err = s.readApart(ctx, snapshot)
	} else {
		snapshot.Spine = spine.Read(files, files, s.settings.Paths, snapshot.Now)
		err = s.checkNeverMoved(snapshot.Spine.Ledger)
	}
	if err != nil {
		return nil, err
	}
	snapshot.Problems = append(snapshot.Problems, snapshot.Spine.Problems...)
	return snapshot, nil
}

// policy gives a snapshot that has no spine yet, and the files that its config came from.
func (s *Store) policy(ctx context.Context) (snapshot *Snapshot, files fs.FS, err error) {
	snapshot = &Snapshot{Base: s.base, StateBranch: s.base, Now: time.Now().UTC().Truncate(time.Second)}
	if s.repo != nil {
		snapshot.Tree = s.repo.Tree(ctx, s.tip)
		snapshot.Files = snapshot.Tree
		files = snapshot.Tree
	}
	if s.desk != nil {
		files = s.desk.files()
		if s.desk.standIn == nil {
			snapshot.Folder = s.desk.root
		}
	} else if err := s.prefetch(ctx, snapshot.Tree, snapshot.Now); err != nil {
		return nil, nil, err
	}
	if snapshot.Files == nil {
		snapshot.Files = files
	}
	snapshot.PolicyFiles = files
	snapshot.Config, snapshot.Problems = config.Load(files)
	if snapshot.Problems.Err() == nil {
		s.settings = snapshot.Config.Spine
	}
	return snapshot, files, nil
}

// prefetch brings the spine's files. The first time, it looks for a state branch in the same round trip.
func (s *Store) prefetch(ctx context.Context, tree *gitrepo.Tree, now time.Time) error {
	var globs []string
	if s.state.refs == nil {
		globs = s.state.globs
	}
	err := Prefetch(tree, now, globs...)
	if err == nil && globs != nil {
		err = s.noteRefs(ctx)
	}
	if err != nil {
		return retryable{fmt.Errorf("fetch the spine: %w", err)}
	}
	return nil
}

// Past gives the files that the spine's state was read from. From a remote it first
// brings all the evidence and the archives in one round trip, where each file would take one.
func (s *Snapshot) Past() (fs.FS, error) {
	files := s.PolicyFiles
	if s.apart != nil {
		files = s.apart.view
	} else if folder, isFolder := files.(*reading); isFolder {
		files = folder.FS // no update follows, so what is read need not be remembered
	}
	if tree, isRemote := files.(*gitrepo.Tree); isRemote {
		if err := tree.Prefetch(append(spine.EvidencePaths(), spine.LedgerPath), spine.IsEvidence); err != nil {
			return nil, fmt.Errorf("fetch the loop's history: %w", err)
		}
	}
	return files, nil
}

// Prefetch brings, in one round trip, the files that a read usually needs and the tips of the refs that match the globs.
func Prefetch(tree *gitrepo.Tree, now time.Time, globs ...string) error {
	return tree.Prefetch(spineDirs(), func(name string) bool { return wanted(name, now) }, globs...)
}

func spineDirs() []string { return []string{".", ".loop", ".loop/receipts", ".loop/archive"} }

func wanted(name string, now time.Time) bool {
	return spine.Wanted(name, now) || slices.Contains(config.Paths(), name)
}

package store

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/spine"
)

// Snapshot is the spine and its policy at one moment. Edits to it go nowhere outside Update.
type Snapshot struct {
	Base        string
	StateBranch string        // the branch that holds the record, which may be the base
	Tree        *gitrepo.Tree // the base's tip; nil without git
	Files       fs.FS         // the same, or the folder without git
	PolicyFiles fs.FS         // where config and budget came from: the base, or with --local the folder
	Folder      string        // that folder's path, if so
	Config      config.Config
	Spine       *spine.Spine
	Problems    spine.Problems // of both config and spine
	Now         time.Time
	AheadOfBase bool // an update with Change.ToBase has something to commit, even if it edits nothing

	stateFiles fs.FS            // where the spine's state came from
	readOnly   []string         // files whose edits are not written
	mustWrite  bool             // an update has to commit even if it edits nothing
	view       *stateBranchView // set only by the state branch's backend

	taskLists map[string]*tasks.List // read when they are first asked for
}

func newSnapshot(base string, files fs.FS) *Snapshot {
	return &Snapshot{Base: base, StateBranch: base, Files: files, Now: time.Now().UTC().Truncate(time.Second)}
}

func (s *Snapshot) setSpine(read *spine.Spine, stateFiles fs.FS) {
	s.Spine = read
	s.stateFiles = stateFiles
	s.Problems = append(s.Problems, read.Problems...)
}

// policyReader remembers where the last readable config put the spine, so that a broken config does not lose it.
type policyReader struct {
	settings config.Spine
	signing  config.Signing
}

func (r *policyReader) readPolicy(snapshot *Snapshot, files fs.FS) {
	snapshot.PolicyFiles = files
	snapshot.Config, snapshot.Problems = config.Load(files)
	if snapshot.Problems.Err() == nil {
		r.settings = snapshot.Config.Spine
		r.signing = spineSigning(snapshot.Config)
	}
}

// readSpine reads a spine whose state lies with its policy.
func (r *policyReader) readSpine(snapshot *Snapshot, files fs.FS) {
	read := spine.Read(files, files, r.settings.Paths, snapshot.Now)
	read.CountUnreceipted(snapshot.Now)
	snapshot.setSpine(read, files)
}

// Past gives the files that the spine's state was read from. From a remote it first
// brings all the evidence and the archives in one round trip, where each file would take one.
func (s *Snapshot) Past() (fs.FS, error) {
	switch files := s.stateFiles.(type) {
	case nil: // the snapshot was not read from a store
		return s.PolicyFiles, nil
	case *rememberingFS:
		return files.FS, nil // no update follows, so what is read need not be remembered
	case *gitrepo.Tree:
		if err := files.Prefetch(append(spine.EvidencePaths(), spine.LedgerPath), spine.IsEvidence); err != nil {
			return nil, fmt.Errorf("fetch the loop's history: %w", err)
		}
	}
	return s.stateFiles, nil
}

// readLoopStates has the spine know every loop's state file, whichever loops the caller has asked for.
func (s *Snapshot) readLoopStates() {
	for _, loop := range s.Config.Loops() {
		_ = s.Spine.AddLoop(loop.Name, loop.State) // the spine keeps the problems
	}
}

// StateBranchFiles gives the files of the state branch, or nil if the record is on the base.
func (s *Snapshot) StateBranchFiles() fs.FS {
	if s.view == nil {
		return nil
	}
	return s.view.tree
}

// RecordCommit is the state branch's tip. It is for a snapshot whose record is on one.
func (s *Snapshot) RecordCommit() string { return s.view.parent.Commit }

// Record gives the files of a snapshot's state branch, all fetched, with the shared ones as the next
// copy would leave them on the base.
func (s *Store) Record(ctx context.Context, snapshot *Snapshot) (*gitrepo.Tree, error) {
	if _, err := snapshot.Past(); err != nil {
		return nil, err
	}
	snapshot.readLoopStates()
	view := snapshot.view
	files := snapshot.Spine.SharedChanges(view.base, snapshot.Now)
	for _, name := range snapshot.Spine.SharedPaths() {
		onBase := snapshot.Tree.ID(name)
		isUntaken := name == snapshot.Spine.Paths.State && onBase != view.next.Taken
		if onBase == "" || files[name] != nil && !isUntaken {
			continue
		}
		content, err := fs.ReadFile(snapshot.Tree, name)
		if err != nil {
			return nil, err
		}
		files[name] = content
	}
	commit, err := view.tree.With(files, "View")
	return s.repo.Tree(ctx, commit), err
}

// Prefetch brings the files that a read usually needs, and the refs that match the globs, in one round trip.
func Prefetch(tree *gitrepo.Tree, now time.Time, globs ...string) error {
	return tree.Prefetch(spineDirs(), func(name string) bool { return wanted(name, now) }, globs...)
}

func spineDirs() []string { return []string{".", ".loop", ".loop/receipts", ".loop/archive"} }

func wanted(name string, now time.Time) bool {
	return spine.Wanted(name, now) || slices.Contains(config.Paths(), name)
}

package store

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// place is where a person has taken the checkout since the store was opened.
type place int

const (
	onBase    place = iota
	elsewhere       // the base may move, but the folder's files are another branch's
	midway          // in a merge, rebase or the like of the base, so that neither may change
)

// moment is how long a merge or rebase gets to end by itself.
const moment = 2 * time.Second

func (d *desk) find(ctx context.Context) (place, error) {
	branch, err := d.checkout.CurrentBranch(ctx)
	switch command, rebased := d.checkout.Unfinished(); {
	case command != "" && (branch == d.base || rebased == d.base):
		return midway, err
	case branch != d.base:
		return elsewhere, err
	}
	return onBase, err
}

// look finds where the checkout is. If the folder does not show the base, it sets up a stand-in.
func (s *Store) look(ctx context.Context) error {
	d := s.desk
	now, err := d.find(ctx)
	for end := time.Now().Add(moment); err == nil && now == midway && d.place != midway && time.Now().Before(end); {
		time.Sleep(moment / 20)
		now, err = d.find(ctx)
	}
	d.place = now
	d.standIn = nil
	if err != nil || now == onBase {
		return err
	}
	if err := s.refresh(ctx); err != nil {
		return retryable{err}
	}
	s.fresh = true // the snapshot must be of the same tip
	d.standIn, err = s.newStandIn(ctx)
	return err
}

// standIn is the folder as it would be on the base: the base's files with the updates that are
// held for it, and beside them the files that the checked-out branch does not track.
type standIn struct {
	desk    *desk
	tree    *gitrepo.Tree
	tracked []string // in order
	holding bool     // updates cannot be committed yet
}

func (s *Store) newStandIn(ctx context.Context) (*standIn, error) {
	d := s.desk
	commit := s.tip
	held, err := load[journal](d.notePath("held", d.base))
	if err == nil && held.Files != nil {
		commit, err = s.repo.Tree(ctx, commit).With(held.Files, "View")
	}
	if err != nil {
		return nil, err
	}
	tracked, err := d.checkout.Tracked(ctx)
	return &standIn{d, s.repo.Tree(ctx, commit), tracked, d.place == midway || held.Files != nil}, err
}

// isLoose reports whether a path belongs to neither branch.
func (v *standIn) isLoose(name string) bool {
	_, tracked := slices.BinarySearch(v.tracked, v.desk.target(name))
	return !tracked && v.tree.ID(name) == ""
}

func (v *standIn) holder(name string) fs.FS {
	if v.isLoose(name) {
		return os.DirFS(v.desk.root)
	}
	return v.tree
}

func (v *standIn) Open(name string) (fs.File, error)     { return v.holder(name).Open(name) }
func (v *standIn) Stat(name string) (fs.FileInfo, error) { return fs.Stat(v.holder(name), name) }

func (v *standIn) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := v.tree.ReadDir(name)
	lying, _ := fs.ReadDir(os.DirFS(v.desk.root), name)
	for _, entry := range lying {
		if v.isLoose(path.Join(name, entry.Name())) {
			entries = append(entries, entry)
			err = nil
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// toCommitElsewhere gives the changed files, less those that git ignores. The checked-out branch may have
// other rules for that, so a base that lacks the state file is taken to ignore all that it lacks.
func (d *desk) toCommitElsewhere(ctx context.Context, snapshot *Snapshot, changed spine.Files) (spine.Files, error) {
	var targets []string
	for name := range changed {
		if target := d.target(name); target != "" {
			targets = append(targets, target)
		}
	}
	ignored, err := d.checkout.Ignored(ctx, targets)
	files := maps.Clone(changed)
	ignoresAll := d.standIn.isLoose(snapshot.Spine.Paths.State)
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		return d.standIn.isLoose(name) && (ignoresAll || d.target(name) == "" || slices.Contains(ignored, d.target(name)))
	})
	return files, err
}

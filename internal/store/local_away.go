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
	onBase       place = iota
	elsewhere          // the base may move, but the folder's files are another branch's
	midOperation       // in a merge, rebase or the like of the base, so that neither may change
)

// operationWait is how long a merge or rebase gets to end by itself.
const operationWait = 2 * time.Second

func (b *localBackend) findPlace(ctx context.Context) (place, error) {
	branch, err := b.checkout.CurrentBranch(ctx)
	switch command, rebased := b.checkout.Unfinished(); {
	case command != "" && (branch == b.base || rebased == b.base):
		return midOperation, err
	case branch != b.base:
		return elsewhere, err
	}
	return onBase, err
}

// updatePlace finds where the checkout is. If the folder does not show the base, it sets up a baseView.
func (b *localBackend) updatePlace(ctx context.Context) error {
	now, err := b.findPlace(ctx)
	end := time.Now().Add(operationWait)
	mayWait := func() bool { return b.place != midOperation && time.Now().Before(end) }
	for err == nil && now == midOperation && mayWait() {
		time.Sleep(operationWait / 20)
		now, err = b.findPlace(ctx)
	}
	b.place = now
	b.baseView = nil
	if err != nil || now == onBase {
		return err
	}
	if err := b.fetch(ctx); err != nil {
		return retryable{err}
	}
	b.fresh = true // the snapshot must be of the same tip
	b.baseView, err = b.newBaseView(ctx)
	return err
}

// baseView is the folder as it would be on the base: the base's files with the updates that are
// held for it, and beside them the files that the checked-out branch does not track.
type baseView struct {
	folder  folder
	tree    *gitrepo.Tree
	tracked []string // in order
	holding bool     // updates cannot be committed yet
}

func (b *localBackend) newBaseView(ctx context.Context) (*baseView, error) {
	commit := b.tip
	held, err := load[journal](b.notePath("held", b.base))
	if err == nil && held.Files != nil {
		commit, err = b.repo.Tree(ctx, commit).With(held.Files, "View")
	}
	if err != nil {
		return nil, err
	}
	tracked, err := b.checkout.Tracked(ctx)
	holding := b.place == midOperation || held.Files != nil
	return &baseView{folder: b.folder, tree: b.repo.Tree(ctx, commit), tracked: tracked, holding: holding}, err
}

// isLoose reports whether a path belongs to neither branch.
func (v *baseView) isLoose(name string) bool {
	_, tracked := slices.BinarySearch(v.tracked, v.folder.target(name))
	return !tracked && v.tree.ID(name) == ""
}

func (v *baseView) holder(name string) fs.FS {
	if v.isLoose(name) {
		return os.DirFS(v.folder.root)
	}
	return v.tree
}

func (v *baseView) Open(name string) (fs.File, error)     { return v.holder(name).Open(name) }
func (v *baseView) Stat(name string) (fs.FileInfo, error) { return fs.Stat(v.holder(name), name) }

func (v *baseView) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := v.tree.ReadDir(name)
	onDisk, _ := fs.ReadDir(os.DirFS(v.folder.root), name)
	for _, entry := range onDisk {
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
func (b *localBackend) toCommitElsewhere(
	ctx context.Context, snapshot *Snapshot, changed spine.Files,
) (spine.Files, error) {
	var targets []string
	for name := range changed {
		if target := b.target(name); target != "" {
			targets = append(targets, target)
		}
	}
	ignored, err := b.checkout.Ignored(ctx, targets)
	files := maps.Clone(changed)
	ignoresAll := b.baseView.isLoose(snapshot.Spine.Paths.State)
	maps.DeleteFunc(files, func(name string, _ []byte) bool {
		if !b.baseView.isLoose(name) {
			return false
		}
		target := b.target(name)
		return ignoresAll || target == "" || slices.Contains(ignored, target)
	})
	return files, err
}

package workspace

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/proc"
)

// spare is the baseline's checkout, if its commands wrote nothing there. Using it again saves a beat one of three.
type spare struct {
	dir  string
	tree *gitrepo.Worktree // which knows it by the slot's path
}

// keepSpare takes the checkout out of the baseline's workspace, if that is as it was made.
func (f *Factory) keepSpare(w *Workspace) {
	dir := filepath.Join(f.asideFolder(), rand.Text())
	if f.spare == nil && !w.wroteInWorktree() && os.Rename(w.Sandbox.Work(), dir) == nil {
		f.spare = &spare{dir: dir, tree: w.Tree}
	}
}

// wroteInWorktree also sees a file that was added or removed, by the time of its folder, and one in .git.
func (w *Workspace) wroteInWorktree() bool {
	wrote := false
	err := filepath.WalkDir(w.Sandbox.Work(), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && !info.ModTime().Before(w.setupBegan) {
			wrote = true
			return fs.SkipAll
		}
		return err
	})
	return wrote || err != nil
}

// checkOut fills a new sandbox's worktree.
func (f *Factory) checkOut(ctx context.Context, commit string, sandbox *proc.Sandbox) (*gitrepo.Worktree, error) {
	if kept := f.spare; kept != nil && commit == f.Base.Commit && sandbox.AdoptWork(kept.dir) {
		f.spare = nil
		return kept.tree, nil
	}
	return f.Repo.Checkout(ctx, commit, sandbox.Work(), f.view())
}

func (f *Factory) dropSpare() {
	if kept := f.spare; kept != nil {
		f.spare = nil
		f.Removals.Go(func() { _ = proc.RemoveAll(kept.dir) })
	}
}

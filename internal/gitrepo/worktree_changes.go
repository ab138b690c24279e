package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Touched reports whether a file of the commit may have been changed or removed. It reads none of them.
func (w *Worktree) Touched(ctx context.Context) (bool, error) {
	names, err := w.listAsCheckedOut(ctx)
	touched := slices.ContainsFunc(names, func(name string) bool {
		at, exists := changedAt(filepath.Join(w.dir, name))
		if exists {
			return !at.Before(w.ready)
		}
		_, err := os.Lstat(filepath.Join(w.dir, name))
		return err == nil || !w.view.LeaveOut(name)
	})
	return touched, err
}

// Untracked gives the files that the commit does not have, ignored or not. A folder stands for all that it holds.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	names, err := w.listAsCheckedOut(ctx, "--others", "--directory")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, "/")
	}
	return names, err
}

func (w *Worktree) listAsCheckedOut(ctx context.Context, options ...string) ([]string, error) {
	first := w.git.with("GIT_INDEX_FILE=" + w.firstIndex())
	listing, err := first.run(ctx, append([]string{"ls-files", "-z"}, options...)...)
	return fields(listing), err
}

// Pick makes a commit on top of from with those of the changes up to to that wanted picks.
// It is shown their paths and modes. Where it picks none, Pick gives from.
func (r *Repo) Pick(ctx context.Context, from, to, message string, wanted func(Change) bool) (string, error) {
	deltas, err := r.rawDiff(ctx, from, to)
	if err != nil {
		return "", err
	}
	deltas = slices.DeleteFunc(deltas, func(d delta) bool { return !wanted(d.Change) })
	return r.apply(ctx, from, message, deltas)
}

// Address is where the repository was cloned from.
func (r *Repo) Address(ctx context.Context) (string, error) {
	return r.git.run(ctx, "config", "remote.origin.url")
}

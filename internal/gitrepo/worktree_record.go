package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Baseline makes the folder as it now stands count as unchanged, so that what setup wrote is not taken for work.
func (w *Worktree) Baseline(ctx context.Context) (err error) {
	w.baseline, err = w.snapshot(ctx)
	for _, sub := range w.submodules {
		err = errors.Join(err, sub.markUnchanged(ctx))
	}
	return err
}

// Commit records what changed in the folder, ignored files aside, on top of the commit that
// was checked out. Where nothing changed it gives that commit.
func (w *Worktree) Commit(ctx context.Context, message string) (string, error) {
	tree, err := w.snapshot(ctx)
	if err != nil {
		return "", err
	}
	deltas, err := w.repo.rawDiff(ctx, w.baseline, tree)
	if err != nil {
		return "", err
	}
	return w.repo.apply(ctx, w.commit, message, deltas)
}

// snapshot gives the tree that the folder would be committed as.
func (w *Worktree) snapshot(ctx context.Context) (string, error) {
	if err := w.updateIndex(ctx); err != nil {
		return "", fmt.Errorf("record the work: %w", err)
	}
	tree, err := w.writeTree(ctx)
	if err != nil {
		return "", err
	}
	return w.storeAsLFS(ctx, tree)
}

func (w *Worktree) writeTree(ctx context.Context) (string, error) {
	return w.onIndex(ctx, "", "write-tree", "--missing-ok")
}

func (w *Worktree) updateIndex(ctx context.Context) error {
	declared := w.declaredOnDisk(ctx)
	found, err := w.scanIndex(ctx, declared)
	// Each repository that is opened up can show others inside it.
	for opened := map[string]bool{}; err == nil && len(found.repositories) > 0; {
		if opened[found.repositories[0]] {
			return fmt.Errorf("git will not take the files of the repository %q", found.repositories[0])
		}
		opened[found.repositories[0]] = true
		if err := w.openUp(ctx, found.repositories); err != nil {
			return err
		}
		found, err = w.scanIndex(ctx, declared)
	}
	if err := errors.Join(err, w.suspect(ctx, found.rewritten)); err != nil {
		return err
	}
	if len(found.unskipped) > 0 {
		names := strings.Join(found.unskipped, "\x00")
		if _, err := w.git.feed(ctx, []byte(names), "update-index", "-z", "--no-skip-worktree", "--stdin"); err != nil {
			return err
		}
	}
	// git add would run git status in a submodule, under that repository's own config.
	add := []string{"add", "--all", "--", "."}
	for _, name := range found.submodules {
		add = append(add, ":(exclude,literal)"+name)
	}
	if err := w.add(ctx, add); err != nil {
		return err
	}
	return w.recordSubmodules(ctx, found.submodules)
}

// scan is what git add must be told before it can record the folder.
type scan struct {
	submodules   []string // that have a repository in them
	repositories []string // other folders that git would take for a submodule
	unskipped    []string // files that git was told to pass over, and that have changed
	rewritten    []string // the index entries of files that have been written or replaced
}

// scanIndex is given the paths that the folder's .gitmodules names.
func (w *Worktree) scanIndex(ctx context.Context, declared map[string]string) (found scan, err error) {
	listing, err := w.git.run(ctx, "ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard")
	for _, line := range fields(listing) {
		if name, untracked := strings.CutPrefix(line, "? "); untracked {
			w.usesLFS = w.usesLFS || w.mentionsLFS(name)
			folder, isRepository := strings.CutSuffix(name, "/")
			if isRepository && declared[folder] == "" {
				found.repositories = append(found.repositories, folder)
			}
			continue
		}
		meta, name, _ := strings.Cut(line, "\t")
		switch {
		case strings.HasPrefix(meta, "S "):
			if w.skippedHasChanged(name) {
				found.unskipped = append(found.unskipped, name)
			}
		case strings.HasPrefix(meta[2:], modeSubmodule):
			if declared[name] == "" && w.wasDeclared(name) && isFolder(w.dir, name) {
				found.repositories = append(found.repositories, name)
			} else if w.exists(name + "/.git") {
				found.submodules = append(found.submodules, name)
			}
		case !w.mayHaveChanged(name):
		case declared[name] == "" && isFolder(w.dir, name) && w.exists(name+"/.git"):
			found.repositories = append(found.repositories, name)
		default:
			w.usesLFS = w.usesLFS || w.mentionsLFS(name)
			found.rewritten = append(found.rewritten, line[2:])
		}
	}
	return found, err
}

func (w *Worktree) exists(name string) bool {
	_, err := os.Lstat(filepath.Join(w.dir, name))
	return err == nil
}

// isFolder reports whether a path is a folder below root that is reached through no symlink.
func isFolder(root, name string) bool {
	at := root
	for step := range strings.SplitSeq(name, "/") {
		at = filepath.Join(at, step)
		if info, err := os.Lstat(at); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}

// skippedHasChanged is for a file that was left out, or that holds LFS content.
func (w *Worktree) skippedHasChanged(name string) bool {
	now, err := os.Lstat(filepath.Join(w.dir, name))
	then, isLFS := w.lfsFiles[name]
	if !isLFS {
		return err == nil
	}
	return err != nil || !os.SameFile(now, then) || w.mayHaveChanged(name)
}

// openUp has git take folders that have a .git for plain ones, as it does with any folder that the index has a file in.
// That file does not exist, so git add drops it again.
func (w *Worktree) openUp(ctx context.Context, folders []string) error {
	var entries []string
	empty := blobID(nil, len(w.commit))
	for _, folder := range slices.Compact(folders) {
		entries = append(entries, fmt.Sprintf("%s %s\t%s/.loopbeat-absent", modeFile, empty, folder))
	}
	return w.suspect(ctx, entries)
}

package gitrepo

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordSubmodules enters the commits at which submodules now stand. One that the submodule's own
// remote does not have is not entered: nobody else could check it out.
func (w *Worktree) recordSubmodules(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if _, err := w.git.run(ctx, append([]string{"update-index", "--"}, paths...)...); err != nil {
		return err
	}
	literal := w.git.with("GIT_LITERAL_PATHSPECS=1")
	listing, err := literal.run(ctx, append([]string{"ls-files", "-z", "-s", "--"}, paths...)...)
	if err != nil {
		return err
	}
	var restored []string
	for _, line := range fields(listing) {
		meta, name, _ := strings.Cut(line, "\t")
		at := slices.IndexFunc(w.submodules, func(s *submodule) bool { return s.path == name })
		commit := strings.Fields(meta)[1]
		if at < 0 || w.submodules[at].commit == commit {
			continue
		}
		sub := w.submodules[at]
		if _, err := sub.fetch(ctx, commit); err == nil {
			sub.commit = commit
		} else {
			restored = append(restored, fmt.Sprintf("%s %s\t%s", modeSubmodule, sub.commit, name))
		}
	}
	return w.suspect(ctx, restored)
}

// EditsInSubmodules gives the files inside submodules that have changed. No commit of the worktree holds those.
// It goes by the last Commit for which folders are still submodules.
func (w *Worktree) EditsInSubmodules(ctx context.Context) (paths []string, err error) {
	if len(w.submodules) == 0 {
		return nil, nil
	}
	declared := w.declaredOnDisk(ctx)
	for _, sub := range w.submodules {
		isPlainNow := sub.declared && declared[sub.path] == ""
		if isPlainNow || !isFolder(w.dir, sub.path) {
			continue
		}
		edits, err := sub.edits(ctx)
		if err != nil {
			return nil, fmt.Errorf("look for edits in the submodule %s: %w", sub.path, err)
		}
		for _, name := range edits {
			paths = append(paths, sub.path+"/"+name)
		}
	}
	return paths, nil
}

func (s *submodule) markUnchanged(ctx context.Context) error {
	switch {
	case !isFolder(s.parent.dir, s.path):
		return nil
	case s.tree == nil:
		s.files = s.listFiles()
		return nil
	}
	return s.tree.Baseline(ctx)
}

func (s *submodule) edits(ctx context.Context) (paths []string, err error) {
	if s.tree == nil {
		now := s.listFiles()
		all := map[string]string{}
		maps.Copy(all, s.files)
		maps.Copy(all, now)
		isSame := func(name string) bool { return now[name] == s.files[name] }
		return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), isSame), nil
	}
	now, err := s.tree.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	paths, err = s.tree.repo.Paths(ctx, s.tree.baseline, now)
	if err != nil {
		return nil, err
	}
	if s.commit != s.tree.commit {
		// What came with another commit of the submodule's own is no edit.
		if err := s.copyCommit(ctx); err != nil {
			return nil, err
		}
		unlikeCommit, err := s.tree.repo.Paths(ctx, s.commit, now)
		if err != nil {
			return nil, err
		}
		paths = slices.DeleteFunc(paths, func(name string) bool { return !slices.Contains(unlikeCommit, name) })
	}
	deeper, err := s.tree.EditsInSubmodules(ctx)
	return append(paths, deeper...), err
}

// copyCommit brings the commit to the repository that the folder was checked out from, if another source had it.
func (s *submodule) copyCommit(ctx context.Context) error {
	source, err := s.fetch(ctx, s.commit)
	if err != nil || source == s.tree.repo {
		return err
	}
	return s.tree.repo.fetchWhole(ctx, "--depth=1", source.git.dir, s.commit)
}

// listFiles gives the size and time of each file in the folder, outside any .git.
func (s *submodule) listFiles() map[string]string {
	files := map[string]string{}
	folder := os.DirFS(filepath.Join(s.parent.dir, s.path))
	_ = fs.WalkDir(folder, ".", func(name string, found fs.DirEntry, err error) error {
		switch {
		case err != nil:
			files[name] = "unreadable"
		case found.Name() == ".git" && found.IsDir():
			return fs.SkipDir
		case found.Name() != ".git" && !found.IsDir():
			if info, err := found.Info(); err == nil {
				files[name] = fmt.Sprint(info.Size(), info.ModTime())
			}
		}
		return nil
	})
	return files
}

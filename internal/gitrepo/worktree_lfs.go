package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const attributesFile = ".gitattributes"

// ownLFSConfig lets git status and git checkout in a worktree tell an LFS file's content from a change.
const ownLFSConfig = "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\n" +
	"process = git-lfs filter-process\n"

// addLFS replaces the pointers in the folder with their content, and notes a gap if it cannot.
func (w *Worktree) addLFS(ctx context.Context, attributeFiles []string, own *ownGit) error {
	w.usesLFS = slices.ContainsFunc(attributeFiles, w.mentionsLFS)
	if !w.usesLFS {
		return nil
	}
	store, err := w.repo.openLFS(ctx, w.view.Base)
	if err != nil {
		return err
	}
	entries, err := w.lfsEntries(ctx)
	if err != nil {
		return err
	}
	pointers := map[string]pointer{}
	for name := range entries {
		if p, isPointer := parsePointer(w.readSmall(name, largestPointer)); isPointer {
			pointers[name] = p
		}
	}
	if err := store.download(ctx, pointers); err != nil {
		const gap = "Git LFS cannot be used, so LFS files hold their pointers, " +
			"and a file that is written to an LFS path is committed as it is (%v)."
		w.gaps = append(w.gaps, fmt.Sprintf(gap, err))
		return context.Cause(ctx)
	}
	own.config += ownLFSConfig
	w.lfsFiles = map[string]os.FileInfo{}
	var missing []string
	for name, p := range pointers {
		if !store.has(p) {
			missing = append(missing, name)
			continue
		}
		file := filepath.Join(w.dir, name)
		err := errors.Join(copyFile(store.path(p), file), copyFile(store.path(p), p.in(filepath.Join(w.dir, ".git"))))
		if err != nil {
			return err
		}
		w.lfsFiles[name], err = os.Lstat(file)
		if err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		const gap = "%d of the LFS files hold their pointers, first %s: the server did not supply them, " +
			"or lfs.fetchexclude leaves them out. If they were never uploaded, run git lfs push --all."
		w.gaps = append(w.gaps, fmt.Sprintf(gap, len(missing), slices.Min(missing)))
	}
	return w.indexLFSFiles(ctx, entries, own)
}

// indexLFSFiles keeps git from taking the files for changed because they no longer have the size of their pointers.
func (w *Worktree) indexLFSFiles(ctx context.Context, entries map[string]string, own *ownGit) (err error) {
	names := slices.Collect(maps.Keys(w.lfsFiles))
	var filled []string
	for _, name := range names {
		filled = append(filled, entries[name])
	}
	if err := w.suspect(ctx, filled); err != nil {
		return err
	}
	own.index, err = os.ReadFile(w.index())
	if err != nil {
		return err
	}
	// The program's own git has no filter, so it passes over them until they are written.
	_, err = w.git.feed(ctx, []byte(strings.Join(names, "\x00")), "update-index", "-z", "--skip-worktree", "--stdin")
	return err
}

func (w *Worktree) mentionsLFS(name string) bool {
	return path.Base(name) == attributesFile && bytes.Contains(w.readSmall(name, 1<<20), []byte("filter=lfs"))
}

// readSmall gives nil for anything but a plain file of up to limit bytes.
func (w *Worktree) readSmall(name string, limit int64) []byte {
	file := filepath.Join(w.dir, name)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return nil
	}
	content, _ := os.ReadFile(file)
	return content
}

// lfsEntries gives, by path, the index entries of the files that the folder's attributes give to LFS.
func (w *Worktree) lfsEntries(ctx context.Context) (map[string]string, error) {
	// The Repo's own attributes switch every filter off, so this asks through a git folder that has none.
	plain := filepath.Join(w.private, "plain")
	if err := w.repo.initBare(ctx, plain, w.commit); err != nil {
		return nil, err
	}
	g := w.git.with("GIT_DIR="+plain, "GIT_OBJECT_DIRECTORY="+filepath.Join(w.repo.git.dir, "objects"))
	listing, err := g.run(ctx, "ls-files", "-z", "--stage", "--", ":(attr:filter=lfs)")
	entries := map[string]string{}
	for _, line := range fields(listing) {
		_, name, _ := strings.Cut(line, "\t")
		entries[name] = line
	}
	return entries, err
}

// storeAsLFS gives the tree with pointers in place of the changed files that belong to LFS.
// Where LFS cannot be used, it notes a gap and leaves them as they are.
func (w *Worktree) storeAsLFS(ctx context.Context, tree string) (string, error) {
	if !w.usesLFS {
		return tree, nil
	}
	deltas, err := w.repo.rawDiff(ctx, w.commit, tree)
	if err != nil {
		return "", err
	}
	inLFS, err := w.lfsEntries(ctx)
	if err != nil {
		return "", err
	}
	deltas = slices.DeleteFunc(deltas, func(d delta) bool { return inLFS[d.Path] == "" || !w.needsPointer(d) })
	if len(deltas) == 0 {
		return tree, nil
	}
	store, err := w.repo.openLFS(ctx, w.view.Base)
	if err != nil {
		return "", err
	}
	if err := store.download(ctx, nil); err != nil {
		for _, d := range deltas {
			w.addGap(fmt.Sprintf("%s belongs in Git LFS, but is committed as it is (%v).", d.Path, err))
		}
		return tree, context.Cause(ctx)
	}
	var entries []string
	for _, d := range deltas {
		blob, err := w.storeOne(ctx, store, d)
		if err != nil {
			return "", fmt.Errorf("store %s in LFS: %w", d.Path, err)
		}
		entries = append(entries, fmt.Sprintf("%s %s\t%s", d.Mode, blob, d.Path))
	}
	if err := w.suspect(ctx, entries); err != nil {
		return "", err
	}
	return w.writeTree(ctx)
}

// needsPointer is false of what git-lfs leaves as it is, and of a file of which only the mode changed.
func (w *Worktree) needsPointer(d delta) bool {
	isEmpty := d.newID == blobID(nil, len(w.commit))
	_, isPointer := parsePointer(w.readSmall(d.Path, largestPointer))
	return strings.HasPrefix(d.Mode, "100") && d.newID != d.oldID && !isEmpty && !isPointer
}

// storeOne gives the blob of the file's pointer.
func (w *Worktree) storeOne(ctx context.Context, store *lfsStore, d delta) (string, error) {
	file, err := os.OpenInRoot(w.dir, d.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	p, err := store.add(file)
	if err != nil {
		return "", err
	}
	blob, err := w.repo.store(ctx, p.text(), len(w.commit))
	if err == nil && !w.shown[blob] {
		store.newObjects.Store(blob, p)
	}
	return blob, err
}

func (w *Worktree) addGap(gap string) {
	if !slices.Contains(w.gaps, gap) {
		w.gaps = append(w.gaps, gap)
	}
}

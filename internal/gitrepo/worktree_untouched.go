package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// firstIndex is the index as it was checked out.
func (w *Worktree) firstIndex() string { return filepath.Join(w.private, "first-index") }

// Ready notes that the files are as they were checked out, although they have been handed to another user since.
// It waits for the file system's clock to move on, so that every later write has a later time.
func (w *Worktree) Ready() {
	stamp := func() time.Time {
		name := filepath.Join(w.private, "stamp")
		_ = writeFile(name, "now") // without a stamp, every file counts as changed
		at, _ := changedAt(name)
		return at
	}
	first := stamp()
	w.ready = stamp()
	for w.ready.Equal(first) && time.Since(first) < 2*time.Second {
		time.Sleep(time.Millisecond)
		w.ready = stamp()
	}
	w.passOnReady()
}

func (w *Worktree) passOnReady() {
	for _, sub := range w.submodules {
		if sub.tree != nil {
			sub.tree.ready = w.ready
			sub.tree.passOnReady()
		}
	}
}

// mayHaveChanged reports whether a file may have been written or replaced since it was checked out.
func (w *Worktree) mayHaveChanged(name string) bool {
	at, exists := changedAt(filepath.Join(w.dir, name))
	return exists && !at.Before(w.ready)
}

// onIndex runs git with the index dated ahead. Otherwise git would read again every file
// that was written in the index's own second, which mayHaveChanged makes needless.
func (w *Worktree) onIndex(ctx context.Context, input string, args ...string) (string, error) {
	if err := os.Chtimes(w.index(), time.Time{}, time.Now().Add(time.Minute)); err != nil {
		return "", err
	}
	return w.git.feed(ctx, []byte(input), args...)
}

// add runs git add so that files which hold what was checked out keep their blobs.
// Attributes need not convert a file back to the blob that it came from, or may fail to convert it.
func (w *Worktree) add(ctx context.Context, args []string) error {
	err := w.addTouched(ctx, args)
	if err != nil && w.suspectEncoded(ctx) {
		return w.addTouched(ctx, args)
	}
	return err
}

func (w *Worktree) addTouched(ctx context.Context, args []string) error {
	entries, names, err := w.untouched(ctx)
	if err != nil {
		return err
	}
	update := func(input string, options ...string) (err error) {
		if input != "" {
			_, err = w.onIndex(ctx, input, append([]string{"update-index", "-z"}, options...)...)
		}
		return err
	}
	if err := errors.Join(update(entries, "--index-info"), update(names, "--assume-unchanged", "--stdin")); err != nil {
		return err
	}
	_, err = w.onIndex(ctx, "", args...)
	return errors.Join(err, update(names, "--no-assume-unchanged", "--stdin"))
}

// suspectEncoded has git take for changed the files that declare an encoding, and reports whether there are any.
// One that is not in that encoding passes git's comparison, and then stops git add.
func (w *Worktree) suspectEncoded(ctx context.Context) bool {
	listing, err := w.git.run(ctx, "ls-files", "-z", "--stage", "--", ":(exclude,attr:!working-tree-encoding)")
	entries := slices.DeleteFunc(fields(listing), func(line string) bool {
		_, name, _ := strings.Cut(line, "\t")
		return w.view.LeaveOut(name) || w.lfsFiles[name] != nil
	})
	return err == nil && len(entries) > 0 && w.suspect(ctx, entries) == nil
}

// suspect enters index entries afresh, so that git has to read their files.
func (w *Worktree) suspect(ctx context.Context, entries []string) (err error) {
	if len(entries) > 0 {
		_, err = w.onIndex(ctx, strings.Join(entries, "\x00"), "update-index", "-z", "--index-info")
	}
	return err
}

// untouched checks out again the files that git takes for changed, and gives those that are
// the same on disk: as index entries, and by name.
func (w *Worktree) untouched(ctx context.Context) (entries, names string, err error) {
	suspects, err := w.suspects(ctx)
	if err != nil || len(suspects) == 0 {
		return "", "", err
	}
	again, err := os.MkdirTemp(w.private, "again-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(again)
	var all, sameEntries, sameNames strings.Builder
	for _, file := range suspects {
		all.WriteString(file.name + "\x00")
	}
	first := git{again, w.git.env}.with("GIT_WORK_TREE="+again, "GIT_INDEX_FILE="+w.firstIndex())
	_, err = first.feed(ctx, []byte(all.String()), "checkout-index", "-z", "--stdin")
	for _, file := range suspects {
		if sameContent(filepath.Join(again, file.name), filepath.Join(w.dir, file.name)) {
			fmt.Fprintf(&sameEntries, "%s %s\t%s\x00", file.mode, file.id, file.name)
			sameNames.WriteString(file.name + "\x00")
		}
	}
	return sameEntries.String(), sameNames.String(), err
}

// suspects gives the commit's plain files that git add would read again, each with its first blob and its present mode.
func (w *Worktree) suspects(ctx context.Context) (files []entry, err error) {
	listing, err := w.onIndex(ctx, "", "diff-files", "-z", "--raw", "--ignore-submodules=all")
	tree := w.repo.Tree(ctx, w.commit)
	for rest := fields(listing); len(rest) >= 2; rest = rest[2:] {
		mode := strings.Fields(rest[0])[1]
		name := rest[1]
		if !strings.HasPrefix(mode, "100") || w.view.LeaveOut(name) {
			continue
		}
		if first, resolved, absent := tree.resolve(name, 0); absent == nil && resolved == name && !first.IsDir() {
			files = append(files, entry{name: name, mode: mode, id: first.id})
		}
	}
	return files, err
}

func sameContent(ours, theirs string) bool {
	want, err := os.ReadFile(ours)
	if err != nil {
		return false
	}
	info, err := os.Lstat(theirs)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(want)) {
		return false
	}
	got, err := os.ReadFile(theirs)
	return err == nil && bytes.Equal(got, want)
}

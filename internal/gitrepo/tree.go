package gitrepo

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// Modes of tree entries.
const (
	modeFile      = "100644"
	modeTree      = "40000"
	modeSymlink   = "120000"
	modeSubmodule = "160000"
)

// largestFile is more than any limit of the packages that read a Tree.
const largestFile = 128 << 20

// Tree is a commit's files as an fs.FS. Listing is free; a blob is fetched when it is read.
// Symlinks are followed while they stay inside the tree.
type Tree struct {
	Commit string

	repo *Repo
	ctx  context.Context // fs.FS has no way to pass one
}

// Tree gives the files of a commit that has been fetched. Reads end with ctx.
func (r *Repo) Tree(ctx context.Context, commit string) *Tree {
	return &Tree{Commit: commit, repo: r, ctx: ctx}
}

// entry is a name in a tree. It serves as both fs.DirEntry and fs.FileInfo.
type entry struct {
	name, mode, id string
	size           int64 // known only once the file is open
}

func (e entry) Name() string               { return e.name }
func (e entry) IsDir() bool                { return e.mode == modeTree || e.mode == modeSubmodule }
func (e entry) Type() fs.FileMode          { return e.Mode().Type() }
func (e entry) Info() (fs.FileInfo, error) { return e, nil }
func (e entry) Size() int64                { return e.size }
func (e entry) ModTime() time.Time         { return time.Time{} }
func (e entry) Sys() any                   { return nil }

func (e entry) Mode() fs.FileMode {
	switch {
	case e.IsDir():
		return fs.ModeDir | 0o755
	case e.mode == modeSymlink:
		return fs.ModeSymlink | 0o777
	case e.mode == modeFile:
		return 0o644
	}
	return 0o755
}

func (t *Tree) list(dir entry) ([]entry, error) {
	if dir.mode != modeTree {
		return nil, nil
	}
	if known, found := t.repo.dirs.Load(dir.id); found {
		return known.([]entry), nil
	}
	raw, _, err := t.repo.objects.read(t.ctx, dir.id, largestFile)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for idSize := len(t.Commit) / 2; len(raw) > 0; {
		header, rest, _ := bytes.Cut(raw, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		entries = append(entries, entry{name: name, mode: mode, id: hex.EncodeToString(rest[:idSize])})
		raw = rest[idSize:]
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	t.repo.dirs.Store(dir.id, entries)
	return entries, nil
}

// resolve follows symlinks. It gives the real path even if the file is not there.
func (t *Tree) resolve(name string, hops int) (found entry, resolved string, err error) {
	if !fs.ValidPath(name) || hops > 8 {
		return entry{}, name, errors.New("a symlink leaves the repository, or loops")
	}
	found = entry{name: ".", mode: modeTree, id: t.Commit + "^{tree}"}
	if name == "." {
		return found, name, nil
	}
	steps := strings.Split(name, "/")
	for i, step := range steps {
		entries, err := t.list(found)
		if err != nil {
			return entry{}, name, err
		}
		at, exists := slices.BinarySearchFunc(entries, step, func(e entry, step string) int {
			return strings.Compare(e.name, step)
		})
		if !exists {
			return entry{}, name, fs.ErrNotExist
		}
		found = entries[at]
		if found.mode == modeSymlink {
			return t.follow(found, steps[:i], steps[i+1:], hops)
		}
	}
	return found, name, nil
}

func (t *Tree) follow(link entry, before, after []string, hops int) (entry, string, error) {
	target, _, err := t.repo.objects.read(t.ctx, link.id, 4096)
	if err != nil {
		return entry{}, "", err
	}
	if path.IsAbs(string(target)) {
		before = nil
	}
	return t.resolve(path.Join(slices.Concat(before, []string{string(target)}, after)...), hops+1)
}

// Stat does not fetch the blob, so the size it gives is 0.
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	found, _, err := t.resolve(name, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return found, nil
}

// ReadDir lists a folder in order of name.
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	dir, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	entries, err := t.list(dir.(entry))
	listing := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		listing[i] = e
	}
	return listing, err
}

// smallFile is the most that Open reads at once.
const smallFile = 1 << 20

// Open reads a small file whole. Of a large one it learns only the size, so that a caller
// can refuse it before it is in memory. Folders are read with ReadDir.
func (t *Tree) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	found := info.(entry)
	if found.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("is a folder")}
	}
	content, size, err := t.repo.objects.read(t.ctx, found.id, smallFile)
	found.size = size
	opened := &file{tree: t, info: found}
	if err == nil {
		opened.content = bytes.NewReader(content)
	} else if !errors.Is(err, errTooLarge) {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return opened, nil
}

type file struct {
	tree    *Tree
	info    entry
	content io.Reader // nil until a large file is first read
}

func (f *file) Read(buffer []byte) (int, error) {
	if f.content == nil {
		content, _, err := f.tree.repo.objects.read(f.tree.ctx, f.info.id, largestFile)
		if err != nil {
			return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: err}
		}
		f.content = bytes.NewReader(content)
	}
	return f.content.Read(buffer)
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

// Prefetch brings, in one round trip, the files that wanted picks from the given folders,
// and the tips of the refs that match the globs.
func (t *Tree) Prefetch(dirs []string, wanted func(path string) bool, globs ...string) error {
	var blobs []string
	for _, dir := range dirs {
		entries, err := t.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, e := range entries {
			if !e.IsDir() && wanted(path.Join(dir, e.Name())) {
				blobs = append(blobs, e.(entry).id)
			}
		}
	}
	if len(globs) > 0 && len(blobs) == 0 {
		blobs = []string{t.Commit} // git fails a shallow fetch that comes to nothing; this brings its trees again
	}
	return t.repo.prefetch(t.ctx, blobs, globs...)
}

// ID identifies what a file or folder holds. It is empty if there is none.
func (t *Tree) ID(name string) string {
	found, _, _ := t.resolve(name, 0)
	return found.id
}

// IDOf gives the ID that a file with this content would have.
func (t *Tree) IDOf(content []byte) string { return blobID(content, len(t.Commit)) }

// Digest identifies the tree's contents, less the given files and folders.
func (t *Tree) Digest(without []string) (string, error) {
	var listing []byte
	err := fs.WalkDir(t, ".", func(name string, found fs.DirEntry, err error) error {
		holdsOne := slices.ContainsFunc(without, func(other string) bool { return strings.HasPrefix(other, name+"/") })
		if err != nil || name == "." || holdsOne {
			return err
		}
		if !slices.Contains(without, name) {
			listing = append(listing, found.(entry).id+name+"\x00"...)
		}
		if found.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return blobID(listing, len(t.Commit)), err
}

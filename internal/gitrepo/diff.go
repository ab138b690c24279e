package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// Change is one file's part in a diff.
type Change struct {
	Path, OldPath string // OldPath is empty when added, Path when deleted; they differ on a rename
	Mode, OldMode string // 100644, 100755, 120000 (symlink) or 160000 (submodule)
	Old, New      []byte // nil when too large to hold; a symlink's target
	Size          int64  // of the new blob
}

// A diff holds no more than this of one file, and of all its files.
const (
	LargestInDiff = 32 << 20
	LargestDiff   = 128 << 20
)

// delta is a Change before its contents are read.
type delta struct {
	Change
	oldID, newID string
}

func (d delta) path() string { return cmp.Or(d.Path, d.OldPath) }

func (r *Repo) rawDiff(ctx context.Context, from, to string, options ...string) ([]delta, error) {
	if from == to {
		return nil, nil
	}
	args := slices.Concat([]string{"diff-tree", "-r", "-z", "--ignore-submodules=none"}, options, []string{from, to})
	listing, err := r.git.run(ctx, args...)
	var deltas []delta
	for rest := fields(listing); len(rest) >= 2 && err == nil; rest = rest[2:] {
		meta := strings.Fields(rest[0][1:])
		d := delta{Change{OldMode: meta[0], Mode: meta[1], OldPath: rest[1], Path: rest[1]}, meta[2], meta[3]}
		switch meta[4][0] {
		case 'A':
			d.OldPath = ""
			d.OldMode = ""
		case 'D':
			d.Path = ""
			d.Mode = ""
		case 'R':
			d.Path = rest[2]
			rest = rest[1:]
		}
		deltas = append(deltas, d)
	}
	return deltas, err
}

// Paths lists the files that differ between two commits. It needs no blobs.
func (r *Repo) Paths(ctx context.Context, from, to string) ([]string, error) {
	deltas, err := r.rawDiff(ctx, from, to)
	paths := make([]string, len(deltas))
	for i, d := range deltas {
		paths[i] = d.path()
	}
	return paths, err
}

// ChangedPaths is Diff without contents or renames. It needs no blobs.
func (r *Repo) ChangedPaths(ctx context.Context, from, to string) ([]Change, error) {
	deltas, err := r.rawDiff(ctx, from, to)
	changes := make([]Change, len(deltas))
	for i, d := range deltas {
		changes[i] = d.Change
	}
	return changes, err
}

// Diff gives the changes between two commits, with renames found.
// An LFS file that has yet to be pushed has its content in place of its pointer.
func (r *Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	deltas, err := r.rawDiff(ctx, from, to, "--find-renames")
	room := int64(LargestDiff)
	read := func(mode, id string) (content []byte, size int64) {
		if mode == "" || mode == modeSubmodule || err != nil {
			return nil, 0
		}
		content, size, err = r.objects.read(ctx, id, min(room, LargestInDiff))
		if p, isNew := r.lfs.unpushed(id); isNew && err == nil {
			size = p.size
			content, err = r.lfs.read(p, min(room, LargestInDiff))
		}
		if errors.Is(err, errTooLarge) {
			err = nil
		}
		room -= int64(len(content))
		return content, size
	}
	changes := make([]Change, len(deltas))
	for i, d := range deltas {
		d.Old, _ = read(d.OldMode, d.oldID)
		d.New, d.Size = read(d.Mode, d.newID)
		changes[i] = d.Change
	}
	return changes, err
}

// Patch gives the diff between two commits as text.
func (r *Repo) Patch(ctx context.Context, from, to string) (string, error) {
	return r.git.run(ctx, "diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", from, to)
}

package gitrepo

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// A bundle carries new LFS objects as the blobs of one more ref, whose name ends like this.
const lfsRefSuffix = "-lfs"

var lfsInBundle = lazy.Regexp(`(?m)^([0-9a-f]{40,64}) refs/bundles/\S+` + lfsRefSuffix + `$`)

// wrapLFS points ref at a tree of the commit's new LFS objects. It gives the ref, or nothing if there are none.
func (r *Repo) wrapLFS(ctx context.Context, commit, ref string) ([]string, error) {
	pointers, err := r.unpushedIn(ctx, commit)
	if err != nil || len(pointers) == 0 {
		return nil, err
	}
	var entries []string
	for _, p := range pointers {
		blob, err := r.git.run(ctx, "hash-object", "-w", "--no-filters", r.lfs.path(p))
		if err != nil {
			return nil, err
		}
		entries = append(entries, fmt.Sprintf("%s blob %s\t%s", modeFile, blob, p.oid))
	}
	tree, err := r.git.feed(ctx, []byte(asLines(entries)), "mktree")
	if err != nil {
		return nil, err
	}
	_, err = r.git.run(ctx, "update-ref", ref, tree)
	return []string{ref}, err
}

// unwrapLFS takes in the objects of such a tree. It goes by their content, and not by their names.
func (r *Repo) unwrapLFS(ctx context.Context, tree string) error {
	base, err := r.git.run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	store, err := r.openLFS(ctx, base)
	if err != nil {
		return err
	}
	listing, err := r.git.run(ctx, "ls-tree", "-z", tree)
	for _, line := range fields(listing) {
		content, _, err := r.objects.read(ctx, strings.Fields(line)[2], largestFile)
		if err != nil {
			return err
		}
		p, err := store.add(bytes.NewReader(content))
		if err != nil {
			return err
		}
		store.newObjects.Store(blobID(p.text(), len(tree)), p)
	}
	return err
}

package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Bundle gives a git bundle of start..commit. Both are full commit ids. If they are the same, it gives nil.
func (r *Repo) Bundle(ctx context.Context, start, commit string) ([]byte, error) {
	if err := checkCommitIDs(start, commit); err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	if start == commit {
		return nil, nil
	}
	dir, err := os.MkdirTemp(r.git.dir, "bundle-")
	if err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	defer os.RemoveAll(dir)

	// git bundles only what a ref names.
	ref := "refs/bundles/" + filepath.Base(dir)
	if _, err := r.git.run(ctx, "update-ref", ref, commit); err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	lfsRef, err := r.wrapLFS(ctx, commit, ref+lfsRefSuffix)
	if err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	file := filepath.Join(dir, "work.bundle")
	create := []string{"bundle", "create", "--quiet", file, start + ".." + ref}
	_, createErr := r.git.run(ctx, append(create, lfsRef...)...)
	deletions := fmt.Sprintf("delete %s\ndelete %[1]s%s\n", ref, lfsRefSuffix)
	_, deleteErr := r.git.feed(ctx, []byte(deletions), "update-ref", "--stdin")
	if err := errors.Join(createErr, deleteErr); err != nil {
		return nil, fmt.Errorf("bundle the work: %w", err)
	}
	return os.ReadFile(file)
}

// Unbundle takes in the objects of a bundle that need not be trusted, and sets no ref. It fetches start if that is
// missing. It fails unless the objects pass git's checks, and commit is then here, complete, and descends from start.
func (r *Repo) Unbundle(ctx context.Context, bundle []byte, start, commit string) error {
	if err := checkCommitIDs(start, commit); err != nil {
		return fmt.Errorf("take in the bundle: %w", err)
	}
	if !r.hasCommit(ctx, start) {
		if err := r.fetch(ctx, []string{start}, "--depth=1", "origin", "--stdin"); err != nil {
			return fmt.Errorf("fetch %s, on which the bundle builds: %w%s", start, err, remedy(err))
		}
	}
	if len(bundle) > 0 {
		if err := r.indexBundle(ctx, bundle); err != nil {
			return fmt.Errorf("take in the bundle: %w", err)
		}
	}
	if !r.hasCommit(ctx, commit) {
		return fmt.Errorf("the bundle does not hold the commit %s", commit)
	}
	listing, err := r.git.run(ctx, "rev-list", "--objects", "--missing=print", "--quiet", start+".."+commit, "--")
	if err != nil {
		return fmt.Errorf("the bundle lacks part of the history of %s: %w", commit, err)
	}
	descends, err := r.Descends(ctx, commit, start)
	if err != nil {
		return err
	}
	if !descends {
		return fmt.Errorf("the bundle's commit %s does not descend from %s", commit, start)
	}
	if missing := strings.Count(listing, "?"); missing > 0 {
		return fmt.Errorf("the bundle lacks %d of the objects of %s", missing, commit)
	}
	return nil
}

// indexBundle stores a bundle's pack. It does not use git bundle unbundle, which has no way to check objects.
func (r *Repo) indexBundle(ctx context.Context, bundle []byte) error {
	header, pack, _ := bytes.Cut(bundle, []byte("\n\n"))
	if !bundleHeader().Match(bundle) {
		return errors.New("it is not a git bundle")
	}
	if _, err := r.git.feed(ctx, pack, "index-pack", "--stdin", "--fix-thin", "--fsck-objects"); err != nil {
		return err
	}
	if found := lfsInBundle().FindSubmatch(header); found != nil {
		return r.unwrapLFS(ctx, string(found[1]))
	}
	return nil
}

var bundleHeader = lazy.Regexp(`^# v[23] git bundle\n`)

// hasCommit reports whether id names a commit that is here. With --missing, git does not fetch one that is not.
func (r *Repo) hasCommit(ctx context.Context, id string) bool {
	found, err := r.git.run(ctx, "rev-list", "--missing=allow-any", "--no-walk", id, "--")
	return err == nil && found == id
}

func checkCommitIDs(ids ...string) error {
	for _, id := range ids {
		if !IsCommitID(id) {
			return fmt.Errorf("%q is not a full commit id", id)
		}
	}
	return nil
}

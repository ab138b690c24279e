package gitrepo

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// secondClone is another shallow, blobless copy of the fixture's remote.
func (f fixture) secondClone() *Repo {
	repo, _, _, err := Clone(f.t.Context(), filepath.Join(f.t.TempDir(), "git"), Remote{URL: f.remote}, "", environ())
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(repo.Close)
	return repo
}

func TestABundleCarriesWorkToACloneThatLacksItsStart(t *testing.T) {
	f := newFixture(t, "seq 2000 >long; echo 1 >other")
	ctx := t.Context()
	long := must(fs.ReadFile(f.repo.Tree(ctx, f.tip), "long"))
	first := must(f.repo.Tree(ctx, f.tip).With(map[string][]byte{"long": append(long, "more\n"...)}, "Edit"))
	commit := must(f.repo.Tree(ctx, first).With(map[string][]byte{"why?": []byte("new\n")}, "Add"))
	bundle := must(f.repo.Bundle(ctx, f.tip, commit))
	if refs := must(f.repo.Fetched(ctx)); len(refs) != 1 {
		t.Errorf("bundling left the refs %v", refs)
	}
	sh(t, f.remote, "echo 2 >other; git commit -qam later")

	receiver := f.secondClone()
	if receiver.hasCommit(ctx, f.tip) {
		t.Fatal("the second clone has the start already")
	}
	if err := receiver.Unbundle(ctx, bundle, f.tip, commit); err != nil {
		t.Fatal(err)
	}
	if err := receiver.Push(ctx, []Move{{Branch: "work", To: commit}}); err != nil {
		t.Fatal(err)
	}
	if got := sh(t, f.remote, "git fsck --no-dangling; git show work:long 'work:why?' | tail -2"); got != "more\nnew" {
		t.Errorf("the pushed work ends in %q", got)
	}
	if err := receiver.Unbundle(ctx, must(f.repo.Bundle(ctx, f.tip, f.tip)), f.tip, f.tip); err != nil {
		t.Errorf("no work: %v", err)
	}
}

func TestABadBundleIsRefused(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	// Each script sets $commit, and lists the objects for the pack.
	const blobAndTree = `blob=$(echo x | git hash-object -w --stdin)
		tree=$(printf '100644 blob %s\t%s\n' $blob "${name:-b}" | git mktree); `
	const child = blobAndTree + "commit=$(git commit-tree -p HEAD -m Work $tree); "
	for _, c := range []struct{ script, want string }{
		{child + "objects=$blob", "does not hold the commit"},
		{child + `objects="$commit $tree"`, "lacks 1 of the objects"},
		{child + `commit=$tree; objects="$tree $blob"`, "does not hold the commit"},
		{child + `commit=$(git commit-tree -p $commit -m More $tree); objects="$commit $tree $blob"`, "lacks part of the history"},
		{"name=.git; " + child + `objects="$commit $tree $blob"`, "hasDotgit"},
		{blobAndTree + `commit=$(git commit-tree -m Root $tree); objects="$commit $tree $blob"`, "does not descend"},
		{"commit=--all; objects=$(git rev-parse HEAD)", "not a full commit id"},
	} {
		file := filepath.Join(t.TempDir(), "bundle")
		commit := sh(t, f.remote, c.script+`
			{ printf '# v2 git bundle\n\n'; printf '%s\n' $objects | git pack-objects -q --stdout; } >`+file+`; echo $commit`)
		err := f.secondClone().Unbundle(t.Context(), must(os.ReadFile(file)), f.tip, commit)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
	err := f.repo.Unbundle(t.Context(), []byte("text"), f.tip, f.tip)
	if err == nil || !strings.Contains(err.Error(), "not a git bundle") {
		t.Errorf("got %v for text", err)
	}
}

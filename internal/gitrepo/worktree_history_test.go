package gitrepo

import (
	"strings"
	"testing"
)

func (f fixture) view(commit string, view View) (*Worktree, string) {
	dir := f.t.TempDir()
	view.Branch = "trunk"
	view.Base = f.tip
	return must(f.repo.Checkout(f.t.Context(), commit, dir, view)), dir
}

func expect(t *testing.T, dir, script, want string) {
	t.Helper()
	if got := sh(t, dir, script); got != want {
		t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

const everyObject = "git --no-replace-objects cat-file --batch-all-objects --batch 2>/dev/null"

func TestOriginBaseShowsTheWork(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 >d/a; echo 2 >gone; git add -A; git commit -qm zeroth; echo 3 >b")
	w, dir := f.view(f.tip, hiding())
	expect(t, dir, "git rev-parse origin/trunk origin/HEAD; git rev-list --count HEAD", f.tip+"\n"+f.tip+"\n1")
	sh(t, dir, "echo 11 >d/a; rm gone")
	_, dir = f.view(f.changes(w, "d/a", "gone"), hiding())
	expect(t, dir, "git fsck --no-dangling; git diff origin/trunk...HEAD | grep '^[-+][0-9]'", "-1\n+11\n-2")
	expect(t, dir, "git log --format=%s; git status --short", "Work\nfirst")
}

func TestOriginBaseIsWhereOlderWorkLeftIt(t *testing.T) {
	f := newFixture(t, "echo old-secret >hidden; git add -A; git commit -qm fork; git switch -qc stack; "+
		"for n in 1 2 3; do echo $n >work; git add -A; git commit -qm $n; done; git switch -q trunk; "+
		"git commit -q --allow-empty -m between; echo new-secret >hidden; echo x >later")
	stack := sh(t, f.remote, "git rev-parse stack")
	if err := f.repo.FetchCommits(t.Context(), stack); err != nil {
		t.Fatal(err)
	}
	_, dir := f.view(stack, hiding("hidden"))
	expect(t, dir, "git log -1 --format=%s origin/trunk; git diff --name-only origin/trunk", "fork\nwork")
	expect(t, dir, "git show HEAD~2:work", "1")
	if strings.Contains(sh(t, dir, everyObject), "secret") {
		t.Error("the history shows a file that is left out")
	}
}

func TestFullHistoryHasTagsAndNothingHidden(t *testing.T) {
	f := newFixture(t, "echo secret-1 >hidden; echo 1 >a; git add -A; git commit -qm one; git tag -am release v1; "+
		"git switch -qc side; echo secret-2 >hidden; git commit -qam side; git tag aside; git switch -q trunk; "+
		"echo secret-3 >hidden; echo 2 >a")
	view := hiding("hidden")
	view.FullHistory = true
	w, dir := f.view(f.tip, view)
	sh(t, dir, "echo 3 >a")
	_, dir = f.view(f.changes(w, "a"), view)
	expect(t, dir, "git describe --dirty | cut -d- -f1,2,4; git rev-parse --is-shallow-repository", "v1-2\nfalse")
	expect(t, dir, "git tag; git show v1:a; git show v1:hidden", "aside\nv1\n1\n"+strings.TrimSpace(standIn))
	sh(t, dir, "git log -p --tags HEAD; git blame a")
	if strings.Contains(sh(t, dir, everyObject), "secret") {
		t.Error("the history shows a file that is left out")
	}
	_, dir = f.view(f.tip, hiding())
	expect(t, dir, "git tag; git rev-list --count HEAD", "1")
}

func TestAFolderWithItsOwnGitIsCommittedAsFiles(t *testing.T) {
	f := newFixture(t, "echo 1 >was-a-file")
	w, dir := f.checkout()
	sh(t, dir, `git init -q app; echo x >app/main; echo out >app/.gitignore; echo y >app/out
		git -C app add -A; git -C app commit -qm new; git -C app config core.fsmonitor 'touch ../ran #'
		git init -q app/inner; echo z >app/inner/uncommitted; git init -q empty
		rm was-a-file; git init -q was-a-file; echo 2 >was-a-file/b`)
	want := []string{"app/.gitignore", "app/inner/uncommitted", "app/main", "was-a-file", "was-a-file/b"}
	f.changes(w, want...)
	f.changes(w, want...)
}

func TestADiffHoldsBothSidesOfALargeFile(t *testing.T) {
	f := newFixture(t, "seq 900000 >lock")
	w, dir := f.checkout()
	sh(t, dir, "echo more >>lock")
	change := must(f.repo.Diff(t.Context(), f.tip, f.changes(w, "lock")))[0]
	if len(change.Old) < 5<<20 || len(change.New) != len(change.Old)+len("more\n") {
		t.Errorf("the diff holds %d and %d bytes", len(change.Old), len(change.New))
	}
}

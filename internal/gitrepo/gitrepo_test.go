package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type fixture struct {
	t      *testing.T
	remote string
	repo   *Repo
	tip    string
}

func environ() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.invalid", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.invalid",
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = dir, environ()
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T, files string) fixture {
	t.Parallel()
	remote := t.TempDir()
	sh(t, remote, "git init -q -b trunk; "+files+"; git add -A; git commit -qm first")
	repo, branch, tip, err := Clone(t.Context(), filepath.Join(t.TempDir(), "git"), Remote{URL: remote, InPlace: true}, "", environ())
	if err != nil || branch != "trunk" {
		t.Fatal(branch, err)
	}
	t.Cleanup(repo.Close)
	return fixture{t, remote, repo, tip}
}

func (f fixture) missing() int {
	return strings.Count(sh(f.t, f.repo.git.dir, "git rev-list --objects --missing=print "+f.tip), "?")
}

func (f fixture) checkout(leaveOut ...string) (*Worktree, string) {
	dir := f.t.TempDir()
	return must(f.repo.Checkout(f.t.Context(), f.tip, dir, hiding(leaveOut...))), dir
}

func hiding(names ...string) View {
	return View{LeaveOut: func(name string) bool { return slices.Contains(names, name) }}
}

func TestEditingAFileFetchesNoOtherBlob(t *testing.T) {
	f := newFixture(t, "mkdir d; echo 1 >a; echo 2 >d/b; echo 3 >d/c; chmod +x d/b; ln -s d/b link")
	tree := f.repo.Tree(t.Context(), f.tip)
	if got := must(fs.ReadFile(tree, "link")); string(got) != "2\n" {
		t.Errorf("the link reads %q", got)
	}
	commit := must(tree.With(map[string][]byte{"link": []byte("new"), "a": nil, "n/\"odd\nname": {}}, "Edit"))
	if err := f.repo.Push(t.Context(), []Move{{"trunk", f.tip, commit}}); err != nil {
		t.Fatal(err)
	}
	got := sh(t, f.remote, "git ls-tree -r --format='%(objectmode) %(objectsize) %(path)' trunk")
	if want := "100755 3 d/b\n100644 2 d/c\n120000 3 link\n100644 0 \"n/\\\"odd\\nname\""; got != want {
		t.Errorf("the tree is\n%s", got)
	}
	if n := f.missing(); n != 2 {
		t.Errorf("%d blobs were left on the remote, want a and d/c", n)
	}
}

func TestASymlinkOutOfTheTreeIsNotFollowed(t *testing.T) {
	f := newFixture(t, "ln -s ../x up; ln -s /etc/passwd abs; ln -s loop loop")
	for _, name := range []string{"up", "abs", "loop"} {
		if _, err := fs.ReadFile(f.repo.Tree(t.Context(), f.tip), name); err == nil || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAPushLandsWholeOrNotAtAll(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	commit := must(f.repo.Tree(t.Context(), f.tip).With(map[string][]byte{"b": []byte("b")}, "Add"))
	theirs := sh(t, f.remote, "git commit -q --allow-empty -m theirs; git rev-parse HEAD")
	err := f.repo.Push(t.Context(), []Move{{"work", "", commit}, {"trunk", f.tip, commit}})
	if tips := must(f.repo.Branches(t.Context(), "*")); !errors.Is(err, ErrLostRace) || len(tips) != 1 {
		t.Errorf("got %v and branches %v", err, tips)
	}
	if tip := must(f.repo.Fetch(t.Context(), "trunk", f.tip)); tip != theirs || !must(f.repo.Contains(t.Context(), tip, f.tip)) {
		t.Errorf("fetched %s, want %s", tip, theirs)
	}
}

func TestAWorktreeHoldsNothingOfWhatIsLeftOut(t *testing.T) {
	f := newFixture(t, "echo code >a; echo holdout >hidden")
	must(fs.ReadFile(f.repo.Tree(t.Context(), f.tip), "hidden"))
	w, dir := f.checkout("hidden")
	if got := sh(t, dir, "git commit -q --allow-empty -m Mine; git status --short; ls; git show HEAD:a; git show HEAD:hidden; "+everyObject+" | grep -a holdout || echo gone"); got != "a\ncode\n"+standIn+"gone" {
		t.Errorf("the worktree shows %q", got)
	}
	if commit := must(w.Commit(t.Context(), "Nothing")); commit != f.tip {
		t.Error("a file that was left out counts as a change")
	}
	sh(t, dir, "echo mine >hidden")
	if paths := must(f.repo.Paths(t.Context(), f.tip, must(w.Commit(t.Context(), "Write")))); !slices.Equal(paths, []string{"hidden"}) {
		t.Errorf("writing over it changes %v", paths)
	}
}

func TestACommitHoldsTheWorkAndNothingElse(t *testing.T) {
	f := newFixture(t, "mkdir d; seq 50 >old; echo 1 >d/f; echo 1 >lock; echo ignored >.gitignore")
	w, dir := f.checkout()
	sh(t, dir, "echo setup >lock; echo setup >generated")
	if err := w.Baseline(t.Context()); err != nil {
		t.Fatal(err)
	}
	sh(t, dir, "git mv old new; git commit -qm mine; rm -r d; ln -s new d; touch ignored; mkdir __pycache__; touch __pycache__/x")
	var got []string
	for _, c := range must(f.repo.Diff(t.Context(), f.tip, must(w.Commit(t.Context(), "Work")))) {
		got = append(got, c.OldPath+">"+c.Path+" "+c.Mode)
	}
	if want := []string{">d 120000", "d/f> ", "old>new 100644"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRecordingRunsNothingThatTheWorktreeConfigures(t *testing.T) {
	f := newFixture(t, "echo 1 >a")
	w, dir := f.checkout()
	ran := filepath.Join(t.TempDir(), "ran")
	plant := "git config filter.x.clean 'touch " + ran + "; cat'; git config core.fsmonitor 'touch " + ran + "'; echo '* filter=x' >.gitattributes"
	sh(t, dir, "git init -q sub; cd sub; echo 1 >f; git add f; git commit -qm f; "+plant+"; cd ..; "+plant+"; git config -f .gitmodules submodule.sub.path sub")
	must(w.Commit(t.Context(), "First"))
	sh(t, dir, "echo 2 >sub/f; echo 2 >a")
	changes := must(f.repo.Diff(t.Context(), f.tip, must(w.Commit(t.Context(), "Second"))))
	if _, err := os.Stat(ran); err == nil || len(changes) != 4 || changes[3].Mode != modeSubmodule {
		t.Errorf("planted command ran: %v; changes: %+v", err == nil, changes)
	}
}

func TestRebaseRefusesLinesThatBothSidesChanged(t *testing.T) {
	f := newFixture(t, "seq 5 >a; echo 1 >b")
	edit := func(name, text string) string {
		return must(f.repo.Tree(t.Context(), f.tip).With(map[string][]byte{name: []byte(text)}, "Edit"))
	}
	ours := edit("a", "ours")
	both := f.repo.Tree(t.Context(), must(f.repo.Rebase(t.Context(), f.tip, ours, edit("b", "theirs"), "Both")))
	if a, b := must(fs.ReadFile(both, "a")), must(fs.ReadFile(both, "b")); string(a)+string(b) != "ourstheirs" {
		t.Errorf("got %q and %q", a, b)
	}
	merged := must(f.repo.Rebase(t.Context(), f.tip, edit("a", "one\n2\n3\n4\n5\n"), edit("a", "1\n2\n3\n4\nfive\n"), "Merged"))
	if a := must(fs.ReadFile(f.repo.Tree(t.Context(), merged), "a")); string(a) != "one\n2\n3\n4\nfive\n" {
		t.Errorf("merged to %q", a)
	}
	if _, err := f.repo.Rebase(t.Context(), f.tip, ours, edit("a", "theirs"), "Clash"); !errors.Is(err, ErrConflict) {
		t.Errorf("got %v", err)
	}
}

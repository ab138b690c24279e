package gitrepo

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

const withLFS = "echo '*.png filter=lfs diff=lfs merge=lfs -text' >.gitattributes"

func needLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
}

func (f fixture) pushTo(branch, from, commit string) {
	f.t.Helper()
	if err := f.repo.Push(f.t.Context(), []Move{{Branch: branch, From: from, To: commit}}); err != nil {
		f.t.Fatal(err)
	}
}

func TestLFSFilesAreStoredAndFetched(t *testing.T) {
	needLFS(t)
	h := newHosted(t, withLFS, fakegithub.ActionsToken)
	w, dir := h.checkout()
	sh(t, dir, "for n in a b c d; do echo pixels-$n >$n.png; done; : >empty.png")
	commit := h.changes(w, "a.png", "b.png", "c.png", "d.png", "empty.png")
	if got := must(h.repo.Diff(t.Context(), h.tip, commit))[0].New; string(got) != "pixels-a\n" {
		t.Errorf("the diff rules would see %q", got)
	}
	h.pushTo("main", h.tip, commit)
	expect(t, h.remote, "git show main:a.png", sh(t, dir, "git lfs pointer --file=a.png 2>/dev/null"))

	h = h.clone(fakegithub.ActionsToken)
	w, dir = h.checkout()
	expect(t, dir, "cat a.png; git status --short", "pixels-a")
	h.changes(w)
	sh(t, dir, "touch a.png; echo pixels-B >b.png; rm c.png; echo x >d.png; git checkout -q d.png")
	h.changes(w, "b.png", "c.png")
	_, dir = h.view(h.changes(w, "b.png", "c.png"), hiding())
	expect(t, dir, "cat b.png", "pixels-B")
	expectGaps(t, w)
}

func TestLFSObjectsTravelInABundleAndOnlyWithTheirCommit(t *testing.T) {
	needLFS(t)
	h := newHosted(t, "echo 1 >a", fakegithub.ActionsToken)
	w, dir := h.checkout()
	sh(t, dir, withLFS+"; echo withdrawn >a.png; printf '[lfs]\\nurl = http://127.0.0.1:1/\\n' >.lfsconfig")
	withdrawn := h.changes(w, ".gitattributes", ".lfsconfig", "a.png")
	sh(t, dir, "echo final >a.png; rm .lfsconfig")
	commit := h.changes(w, ".gitattributes", "a.png")
	bundle := must(h.repo.Bundle(t.Context(), h.tip, commit))
	other := h.clone(fakegithub.ActionsToken)
	if err := other.repo.Unbundle(t.Context(), bundle, h.tip, commit); err != nil {
		t.Fatal(err)
	}
	other.pushTo("main", h.tip, commit)
	_, dir = h.clone(fakegithub.ActionsToken).checkout()
	expect(t, dir, "cat a.png", "final")

	h.pushTo("again", "", commit)
	sh(t, h.repo.git.dir, "git push -qf "+h.remote+" "+withdrawn+":refs/heads/other")
	h.sh(`git pull -q "$SERVER/r.git" other; git rm -q .lfsconfig; git commit -qm x; git push -qf "$SERVER/r.git" HEAD:main`)
	w, _ = h.clone(fakegithub.ActionsToken).checkout()
	expectGaps(t, w, "1 of the LFS files hold their pointers, first a.png")
}

func TestLFSWorksWithARemoteOnDisk(t *testing.T) {
	needLFS(t)
	f := newFixture(t, withLFS)
	w, dir := f.checkout()
	sh(t, dir, "echo pixels >a.png")
	f.pushTo("work", "", f.changes(w, "a.png"))
	expect(t, f.remote, "git show work:a.png | git lfs smudge", "pixels")
	expectGaps(t, w)
}

func TestAServerWithoutLFSIsKnownAtTheCheckout(t *testing.T) {
	needLFS(t)
	h := newHosted(t, withLFS, fakegithub.ActionsToken)
	must(h.server.Do([]string{"setting", "lfs", "off"}))
	w, _ := h.checkout()
	expectGaps(t, w, "Git LFS is disabled")
}

func TestAFailedUploadStopsThePush(t *testing.T) {
	needLFS(t)
	h := newHosted(t, withLFS, fakegithub.ActionsToken)
	w, dir := h.checkout()
	sh(t, dir, "echo pixels >a.png")
	commit := h.changes(w, "a.png")
	must(h.server.Do([]string{"setting", "lfs", "off"}))
	err := h.repo.Push(t.Context(), []Move{{Branch: "work", To: commit}})
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || !refusal.IsAboutLFS() || !strings.Contains(err.Error(), "upload the LFS files of work") {
		t.Errorf("got %v", err)
	}
	expect(t, h.remote, "git branch --list work", "")

	plain, names, err := h.repo.WithoutNewLFS(t.Context(), h.tip, commit, "Plain")
	if err != nil || !slices.Equal(names, []string{"a.png"}) {
		t.Fatalf("got %v, %v", names, err)
	}
	h.pushTo("work", "", plain)
	expect(t, h.remote, "git show work:a.png", "pixels")
}

func TestWithoutGitLFSTheGapIsTold(t *testing.T) {
	f := newFixture(t, withLFS)
	onlyGit := t.TempDir()
	if err := os.Symlink(must(exec.LookPath("git")), filepath.Join(onlyGit, "git")); err != nil {
		t.Fatal(err)
	}
	f.repo.environ = append(environ(), "PATH="+onlyGit, "GIT_EXEC_PATH="+onlyGit)
	w, dir := f.checkout()
	expectGaps(t, w, "git-lfs is not on PATH")
	sh(t, dir, "echo pixels >a.png")
	tree := f.repo.Tree(t.Context(), f.changes(w, "a.png"))
	if tree.ID("a.png") != tree.IDOf([]byte("pixels\n")) {
		t.Error("the file's content was lost")
	}
	expectGaps(t, w, "git-lfs is not on PATH", "a.png belongs in Git LFS")
}

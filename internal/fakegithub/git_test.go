package fakegithub

import (
	"bytes"
	"compress/gzip"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnyoneFetchesAndOnlyWritersPush(t *testing.T) {
	r := newRig(t)
	r.has(r.mustGit("ls-remote", "--symref", r.URL()+"/o/r"), "ref: refs/heads/main\tHEAD")
	r.has(r.failGit("ls-remote", r.URL()+"/o/other"), "not found")
	r.has(r.failGit("push", r.RemoteURL(), "main:b"), "could not read Username")
	r.has(r.failGit("push", r.as("wrong"), "main:b"), "Authentication failed")
	r.has(r.failGit("push", r.as(TriagerToken), "main:b"), "403")
	r.has(r.failGit("push", r.as(ActionsToken), "main:refs/pull/1/head"), "deny updating a hidden ref")
	r.has(r.failGit("-c", "http.extraHeader=Authorization: a", "-c", "http.extraHeader=Authorization: b", "ls-remote", r.RemoteURL()), "Duplicate header")
	r.mustGit("push", r.as(MaintainerToken), "main:b")
	r.do("rename", "n/new")
	r.has(r.mustGit("ls-remote", r.URL()+"/n/new.git"), "refs/heads/b")
	r.has(r.mustGit("ls-remote", r.RemoteURL()), "refs/heads/b")
}

func TestPartialCloneFetchesBlobsLater(t *testing.T) {
	r := newRig(t)
	r.mustGit("clone", "--bare", "--filter=blob:none", r.RemoteURL(), "partial")
	r.has(r.mustGit("-C", "partial", "rev-list", "--objects", "--missing=print", "main"), "\n?")
	r.is(r.mustGit("-C", "partial", "show", "main:README"), "hello")
}

func TestGzippedRequestInProtocolV2(t *testing.T) {
	r := newRig(t)
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte("0014command=ls-refs\n0000"))
	_ = w.Close()
	req := httptest.NewRequest("POST", "/o/r.git/git-upload-pack", &zipped)
	req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	req.Header.Set("Content-Encoding", "gzip")
	req.Header.Set("Git-Protocol", "version=2")
	out := httptest.NewRecorder()
	r.serve(out, req)
	r.has(out.Body.String(), "refs/heads/main")
}

func TestLostReplyToAPush(t *testing.T) {
	for name, size := range map[string]int{"small": 10, "chunked": 200_000} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			noise := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
			commit := r.commit("noise", string(noise))
			push := []string{"-c", "http.postBuffer=65536", "push", r.as(ActionsToken), "main"}
			r.do("fail", "500", "POST", "git-receive-pack")
			r.has(r.failGit(push...), "500")
			r.is(r.remote("rev-list", "--count", "main"), "1")
			r.do("drop-reply", "POST", "git-receive-pack")
			r.has(r.failGit(push...), "RPC failed")
			r.is(r.remote("rev-parse", "main"), commit)
		})
	}
}

func TestProtectedBranch(t *testing.T) {
	r := newRig(t)
	r.do("protect", "main")
	r.commit("a", "a")
	r.has(r.failGit("push", "--atomic", r.as(ActionsToken), "main", "main:work"),
		"GH006: Protected branch update failed for refs/heads/main.", "(protected branch hook declined)", "atomic push fail")
	r.is(r.remote("branch", "--list", "work"), "")
	r.mustGit("push", r.as(ActionsToken), "main:main-2")
	r.do("unprotect", "main")
	r.mustGit("push", r.as(ActionsToken), "main")
}

// diverge opens a pull request of two commits, and moves main on.
func (r *rig) diverge(fileOnMain string) (head string) {
	r.mustGit("checkout", "-b", "work")
	r.commit("a", "a")
	head = r.commit("b", "b")
	r.mustGit("checkout", "main")
	r.commit(fileOnMain, "main")
	r.mustGit("push", r.as(ActionsToken), "main", "work")
	r.has(r.api("POST", "/pulls", `{"title":"Work","head":"work","base":"main","draft":true}`), "201 Created")
	return head
}

func TestMerge(t *testing.T) {
	for method, want := range map[string]string{
		"merge":  "Merge pull request #1 from o/work\nWrite c\nWrite README",
		"squash": "Work (#1)\nWrite c\nWrite README",
		"rebase": "Write b\nWrite a\nWrite c\nWrite README",
	} {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			head := r.diverge("c")
			r.is(r.do("pulls"), "#1 draft work Work\n")
			r.do("merge", "1", method)
			r.is(r.remote("log", "--first-parent", "--format=%s", "main"), want)
			r.is(r.remote("ls-tree", "--name-only", "main"), "README\na\nb\nc")
			r.is(r.remote("rev-parse", "work"), head)
			r.is(r.do("pulls"), "#1 merged work Work\n")
			r.has(r.api("GET", "/pulls/1", ""), `"merged":true`, `"merge_commit_sha":"`+r.remote("rev-parse", "main"))
		})
	}
}

func TestConflictChangesNothing(t *testing.T) {
	r := newRig(t)
	r.diverge("a")
	before := r.remote("rev-parse", "main")
	for _, method := range []string{"merge", "squash", "rebase"} {
		if _, err := r.Do([]string{"merge", "1", method}); err == nil || !strings.Contains(err.Error(), "CONFLICT") {
			t.Errorf("%s: %v", method, err)
		}
	}
	r.is(r.remote("rev-parse", "main"), before)
	r.is(r.do("pulls"), "#1 draft work Work\n")
	if _, err := os.Stat(filepath.Join(r.GitDir(), "worktrees")); err == nil {
		t.Error("a worktree was left behind")
	}
}

func TestPullsLookAtTheBranches(t *testing.T) {
	r := newRig(t)
	const pull = `{"title":"Work","head":"work","base":"main"}`
	r.has(r.api("POST", "/pulls", pull), "422", `"field":"head"`)
	r.mustGit("push", r.as(ActionsToken), "main:work")
	r.has(r.api("POST", "/pulls", pull), "422", "No commits between main and work")
	r.commit("a", "a")
	r.mustGit("push", r.as(ActionsToken), "main:work")
	r.has(r.api("POST", "/pulls", strings.Replace(pull, "main", "gone", 1)), "422", `"field":"base"`)
	r.has(r.api("POST", "/pulls", pull), "201")
	r.has(r.api("POST", "/pulls", pull), "422", "A pull request already exists for o:work.")
	next := r.commit("b", "b")
	r.mustGit("push", r.as(ActionsToken), "main:work")
	r.has(r.api("GET", "/pulls?head=o:work", ""), `"sha":"`+next)
	r.is(r.api("GET", "/pulls?head=other:work", ""), "200 OK []")
	r.mustGit("push", r.as(ActionsToken), ":work")
	r.is(r.do("pulls"), "#1 closed work Work\n")
}

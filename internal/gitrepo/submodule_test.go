package gitrepo

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// gitFunctions are for scripts: link PATH URL COMMIT adds a submodule, and publish NAME makes $SERVER/NAME.git.
const gitFunctions = `
link() {
	git config -f .gitmodules "submodule.$1.path" "$1"; git config -f .gitmodules "submodule.$1.url" "$2"
	mkdir -p "$1"; git update-index --add --cacheinfo "160000,$3,$1"
}
publish() {
	git add -A; git commit -qm "$1"
	git init -q --bare -b main "$SERVER/$1.git"; git push -q "$SERVER/$1.git" HEAD:refs/heads/main
}
tip() { git -C "$SERVER/$1.git" rev-parse main; }
start() { cd "$(mktemp -d "$PWD/../new.XXXXXX")"; git init -q; }
`

// hosted is a fixture on the fake GitHub.
type hosted struct {
	fixture
	server *fakegithub.Server
}

func newHosted(t *testing.T, script, token string) hosted {
	t.Parallel()
	server := must(fakegithub.New(t.TempDir()))
	t.Cleanup(server.Close)
	h := hosted{fixture{t: t, remote: server.GitDir()}, server}
	h.sh(script + "; publish r")
	return h.clone(token)
}

func (h hosted) sh(script string) {
	variables := fmt.Sprintf("SERVER=%s URL=%s", filepath.Dir(h.remote), h.server.URL())
	sh(h.t, h.t.TempDir(), variables+gitFunctions+"start; "+script)
}

func basic(token string) string {
	return base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
}

// clone has a header for every server, as some CI systems leave in a checkout.
func (h hosted) clone(token string) hosted {
	remote := Remote{URL: h.server.RemoteURL(), Settings: []Setting{
		{"http.extraheader", "Authorization: Basic stale"},
		{"http.extraheader", ""},
		{"http.extraheader", "Authorization: Basic " + basic(token)},
	}}
	repo, _, tip, err := Clone(h.t.Context(), filepath.Join(h.t.TempDir(), "git"), remote, "", environ())
	if err != nil {
		h.t.Fatal(err)
	}
	h.t.Cleanup(repo.Close)
	h.repo = repo
	h.tip = tip
	return h
}

const withSubmodules = `echo deep >deep.txt; publish deep
	start; echo old >lib.txt; echo out >.gitignore; link inner ../deep.git $(tip deep); publish lib
	start; echo 1 >a; link third/lib ../lib.git $(tip lib)`

func TestPrivateSubmodulesAreCheckedOutAndHoldNoCredential(t *testing.T) {
	h := newHosted(t, withSubmodules+"; link ssh git@127.0.0.1:o/deep.git $(tip deep)", fakegithub.AppToken)
	w, dir := h.checkout()
	expect(t, dir, "cat third/lib/lib.txt third/lib/inner/deep.txt ssh/deep.txt", "old\ndeep\ndeep")
	expect(t, dir, "git submodule update --init --recursive; git status --short", "")
	expect(t, dir, "git submodule status --recursive | cut -c1 | tr ' ' =", "=\n=\n=")
	expect(t, dir, "grep -rlie authorization -e "+basic(fakegithub.AppToken)+" . || true", "")
	h.changes(w)
	if len(w.Gaps()) > 0 {
		t.Error(w.Gaps())
	}
}

func (f fixture) edits(w *Worktree, want ...string) {
	f.t.Helper()
	if got := must(w.EditsInSubmodules(f.t.Context())); !slices.Equal(got, want) {
		f.t.Errorf("the edits in submodules are %q, want %q", got, want)
	}
}

func TestEditsInSubmodulesAreReported(t *testing.T) {
	h := newHosted(t, withSubmodules, fakegithub.AppToken)
	w, dir := h.checkout()
	sh(t, dir, "echo built >third/lib/by-setup")
	if err := w.Baseline(t.Context()); err != nil {
		t.Fatal(err)
	}
	sh(t, dir, "echo 2 >a; echo ignored >third/lib/out")
	h.changes(w, "a")
	h.edits(w)
	sh(t, dir, "cd third/lib; echo new >lib.txt; rm inner/deep.txt")
	h.changes(w, "a")
	h.edits(w, "third/lib/lib.txt", "third/lib/inner/deep.txt")

	// A commit there exists nowhere else, so the submodule must not be moved to it.
	sh(t, dir, "cd third/lib; git -C inner checkout -q .; git commit -qm mine lib.txt")
	h.changes(w, "a")
	h.edits(w, "third/lib/lib.txt")
}

func TestASubmoduleCanBeMovedToAPublishedCommitOrMadePlain(t *testing.T) {
	h := newHosted(t, withSubmodules, fakegithub.AppToken)
	h.sh(`git pull -q "$SERVER/lib.git"; echo newer >lib.txt; publish lib`)
	w, dir := h.checkout()
	sh(t, dir, "cd third/lib; git fetch -q --no-recurse-submodules "+h.remote+"/../lib.git; git checkout -q FETCH_HEAD")
	_, moved := h.view(h.changes(w, "third/lib"), hiding())
	h.edits(w)
	expect(t, moved, "cat third/lib/lib.txt", "newer")

	sh(t, dir, "rm -r .gitmodules third/lib/.gitmodules third/lib/inner")
	h.changes(w, ".gitmodules", "third/lib", "third/lib/.gitignore", "third/lib/lib.txt")
	h.edits(w)
}

func TestOnlyTheBaseSaysWhereASubmoduleIs(t *testing.T) {
	h := newHosted(t, "echo private >private.txt; publish other; start; "+withSubmodules, fakegithub.AppToken)
	w, dir := h.checkout()
	sh(t, dir, `sed -i.bak s/lib.git/other.git/ .gitmodules; rm .gitmodules.bak
		git clone -q `+h.remote+`/../other.git added; printf '[submodule "n"]\npath=added\nurl=../other.git\n' >>.gitmodules`)
	checked, dir := h.view(h.changes(w, ".gitmodules", "added"), hiding())
	expect(t, dir, "ls -A added; cat third/lib/lib.txt", "old")
	expectGaps(t, checked, "The submodule added is empty, since the base's")
}

func expectGaps(t *testing.T, w *Worktree, parts ...string) {
	t.Helper()
	if !slices.EqualFunc(w.Gaps(), parts, strings.Contains) {
		t.Errorf("the gaps are %q, want %q", w.Gaps(), parts)
	}
}

func TestSubmodulesOutOfReachAreGapsAndOtherServersGetNoToken(t *testing.T) {
	var requests, withToken atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		withToken.Add(int32(len(r.Header.Values("Authorization"))))
		http.NotFound(w, r)
	}))
	t.Cleanup(other.Close)
	h := newHosted(t, withSubmodules+"; link elsewhere "+other.URL+"/x.git $(tip lib); link local $SERVER/lib.git $(tip lib)"+
		"; link unwanted ../lib.git $(tip lib); git config -f .gitmodules submodule.unwanted.update none", fakegithub.ActionsToken)
	w, dir := h.checkout()
	expectGaps(t, w, "elsewhere is empty", "transport 'file' not allowed", "third/lib is empty")
	if requests.Load() == 0 || withToken.Load() > 0 {
		t.Errorf("%d of %d requests to another server had a token", withToken.Load(), requests.Load())
	}
	sh(t, dir, "echo x >third/lib/new")
	h.changes(w)
	h.edits(w, "third/lib/new")
}

func TestTheCheckoutsOwnCopyOfASubmoduleIsUsed(t *testing.T) {
	f := newFixture(t, gitFunctions+`git init -q lib; echo here >lib/lib.txt; git -C lib add -A; git -C lib commit -qm lib
		link lib ../nowhere.git $(git -C lib rev-parse HEAD)`)
	_, dir := f.checkout()
	expect(t, dir, "cat lib/lib.txt", "here")
}

func TestRelativeAddresses(t *testing.T) {
	for _, c := range [][3]string{
		{"https://host/o/r.git", "../lib.git", "https://host/o/lib.git"},
		{"https://host/o/r/", "../../p/lib", "https://host/p/lib"},
		{"https://host/o/r", "../../../../other/lib", "https://host/other/lib"},
		{"https://host/o/r", "./lib", "https://host/o/r/lib"},
		{"git@host:o/r.git", "../../p/lib.git", "git@host:p/lib.git"},
		{"ssh://git@host:22/o/r", "../lib", "ssh://git@host:22/o/lib"},
		{"/srv/r.git", "../lib.git", "/srv/lib.git"},
		{"file:///srv/r.git", "../lib.git", "file:///srv/lib.git"},
		{"https://host/o/r", "https://other/lib", "https://other/lib"},
	} {
		if got := resolveURL(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

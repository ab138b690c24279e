package signing

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/fakegithub"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
)

// rig is a signer for a fake GitHub whose every branch wants signatures.
type rig struct {
	*testing.T
	*Signer
	hub *fakegithub.Server
	tip string
}

func newRig(t *testing.T) rig {
	t.Parallel()
	hub, err := fakegithub.New(t.TempDir())
	must(t, err)
	t.Cleanup(hub.Close)
	environ := []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	start := exec.Command("sh", "-c", "git update-ref refs/heads/main $(git commit-tree -m Start $(git mktree))")
	start.Dir = hub.GitDir()
	start.Env = environ
	must(t, start.Run())
	address := strings.Replace(hub.RemoteURL(), "//", "//x-access-token:"+fakegithub.AppToken+"@", 1)
	repo, _, tip, err := gitrepo.Clone(t.Context(), filepath.Join(t.TempDir(), "git"), gitrepo.Remote{URL: address}, "", environ)
	must(t, err)
	t.Cleanup(repo.Close)
	r := rig{t, New(repo), hub, tip}
	r.GitHub, err = ghclient.New(ghclient.Options{APIURL: hub.URL(), Repository: "o/r", Token: fakegithub.AppToken})
	must(t, err)
	r.do("protect", "*", "signatures")
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r rig) do(args ...string) string {
	out, err := r.hub.Do(args)
	must(r.T, err)
	return out
}

func (r rig) commit(parent string, files map[string][]byte) string {
	commit, err := r.repo.Tree(r.Context(), parent).With(files, "Change")
	must(r.T, err)
	return commit
}

func TestEachCommitCostsOneCallOnce(t *testing.T) {
	r := newRig(t)
	many := map[string][]byte{"large": make([]byte, 8<<20)}
	for i := range 200 {
		many["dir/"+strings.Repeat("n", i+1)] = []byte{byte(i)}
	}
	tip := r.commit(r.commit(r.tip, many), map[string][]byte{"large": nil})
	r.do("drop-reply", "POST", "git-receive-pack")

	signed, err := r.Sign(t.Context(), tip, r.tip)
	must(t, err)
	for _, commit := range []string{tip, signed} {
		if again, err := r.Sign(t.Context(), commit, r.tip); again != signed || err != nil {
			t.Errorf("signing %s again gave %s, %v; want %s", commit, again, err, signed)
		}
	}
	if calls := r.do("calls"); strings.Count(calls, "POST") != 2 {
		t.Errorf("two commits took:\n%s", calls)
	}
	if changed, err := r.repo.Paths(t.Context(), tip, signed); len(changed) > 0 || err != nil {
		t.Errorf("signing changed %v: %v", changed, err)
	}
	must(t, r.repo.Push(t.Context(), []gitrepo.Move{{Branch: "main", From: r.tip, To: signed}}))
}

// swapping is a GitHub that commits another tree than it is given.
type swapping struct {
	GitHub
	tree string
}

func (s swapping) CreateCommit(ctx context.Context, message, _ string, parents []string) (ghclient.CreatedCommit, error) {
	return s.GitHub.CreateCommit(ctx, message, s.tree, parents)
}

func TestFailures(t *testing.T) {
	r := newRig(t)
	commit := r.commit(r.tip, map[string][]byte{"a": []byte("a")})
	fails := func(want string, isRefusal bool) {
		t.Helper()
		_, err := r.Sign(t.Context(), commit, r.tip)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, gitrepo.ErrRefused) != isRefusal {
			t.Errorf("got %v, want %q with refusal %v", err, want, isRefusal)
		}
		if r.Signed(commit) != commit {
			t.Errorf("a copy is remembered after %v", err)
		}
	}
	r.do("fail", "502", "POST", "git/commits", "8")
	fails("GitHub is not answering", false)

	start, err := r.repo.ReadCommit(t.Context(), r.tip)
	must(t, err)
	r.GitHub = swapping{r.GitHub, start.Tree}
	fails("has other files or parents", true)

	r.GitHub = nil
	fails("takes a remote on GitHub and a token", true)
}

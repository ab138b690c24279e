package ghclient

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

const description = "../../shared/data/github-openapi-subset.json"

// A rig is a fake GitHub and a client that holds the Actions token.
type rig struct {
	*Client
	check
	hub *fakegithub.Server
	ctx context.Context
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := newUncheckedRig(t)
	if _, err := os.Stat(description); err == nil {
		r.ok(r.hub.CheckAgainst(description))
	}
	return r
}

// newUncheckedRig is for tests of thousands of entries, which are slow to validate.
func newUncheckedRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	hub, err := fakegithub.New(t.TempDir())
	check{t}.ok(err)
	t.Cleanup(func() {
		hub.Close()
		check{t}.is(strings.Join(hub.Faults(), "\n"), "")
	})
	r := &rig{check: check{t}, hub: hub, ctx: t.Context()}
	r.Client = r.as(fakegithub.ActionsToken)
	return r
}

// as gives a new client, which never sleeps.
func (r *rig) as(token string) *Client {
	c, err := New(Options{APIURL: r.hub.URL(), Repository: "o/r", Token: token})
	r.ok(err)
	c.retry.sleep = func(context.Context, time.Duration) error { return nil }
	return c
}

func (r *rig) do(args ...string) string {
	r.t.Helper()
	out, err := r.hub.Do(args)
	r.ok(err)
	return out
}

// calls gives the calls since the last look, without queries or reads of the repository itself.
func (r *rig) calls() string {
	calls := regexp.MustCompile(`GET /repos/o/r 200\n|\?\S*|/repos/o/r/`).ReplaceAllString(r.do("calls"), "")
	return strings.ReplaceAll(strings.TrimSpace(calls), "\n", ", ")
}

// branch makes a branch one commit ahead of main.
func (r *rig) branch(name string) (commit string) {
	git := func(args ...string) string {
		cmd := exec.Command("git", append([]string{"-C", r.hub.GitDir()}, args...)...)
		cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		r.ok(err)
		return strings.TrimSpace(string(out))
	}
	tree := git("mktree")
	if git("branch", "--list", "main") == "" {
		git("update-ref", "refs/heads/main", git("commit-tree", "-m", "Start", tree))
	}
	commit = git("commit-tree", "-m", name, "-p", "main", tree)
	git("update-ref", "refs/heads/"+name, commit)
	return commit
}

// before runs f once, just before the client's next request with that method.
func (r *rig) before(method string, f func()) {
	t := r.api.Client().Transport.(*transport)
	next := t.next
	t.next = roundTripper(func(req *http.Request) (*http.Response, error) {
		if req.Method == method {
			t.next = next
			f()
		}
		return next.RoundTrip(req)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

type check struct{ t *testing.T }

func (c check) ok(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c check) is(got, want any) {
	c.t.Helper()
	if !reflect.DeepEqual(got, want) {
		c.t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func (c check) says(err error, phrases ...string) {
	c.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(fmt.Sprint(err), phrase) {
			c.t.Errorf("no %q in the error: %v", phrase, err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

package fakegithub

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const description = "../../../shared/data/github-openapi-subset.json"

// A rig is a server and a clone of its repository, with one commit on main.
type rig struct {
	*Server
	t     *testing.T
	clone string
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	s, err := New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		if faults := s.Faults(); len(faults) > 0 {
			t.Errorf("faults:\n%s", strings.Join(faults, "\n"))
		}
	})
	if _, err := os.Stat(description); err == nil {
		if err := s.CheckAgainst(description); err != nil {
			t.Fatal(err)
		}
	}
	r := &rig{s, t, t.TempDir()}
	r.mustGit("init", "-b", "main")
	r.commit("README", "hello")
	r.mustGit("push", r.as(ActionsToken), "main")
	return r
}

func (r *rig) as(token string) string {
	return strings.Replace(r.RemoteURL(), "//", "//x-access-token:"+token+"@", 1)
}

func (r *rig) tryGit(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=T", "-c", "user.email=t@example.invalid", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = r.clone, append(r.git.env(), "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (r *rig) mustGit(args ...string) string {
	r.t.Helper()
	out, err := r.tryGit(args...)
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (r *rig) failGit(args ...string) string {
	r.t.Helper()
	out, err := r.tryGit(args...)
	if err == nil {
		r.t.Fatalf("git %v succeeded:\n%s", args, out)
	}
	return out
}

func (r *rig) remote(args ...string) string {
	r.t.Helper()
	return r.mustGit(append([]string{"-C", r.GitDir()}, args...)...)
}

func (r *rig) commit(file, content string) string {
	r.t.Helper()
	if err := os.WriteFile(filepath.Join(r.clone, file), []byte(content), 0o644); err != nil {
		r.t.Fatal(err)
	}
	r.mustGit("add", file)
	r.mustGit("commit", "-m", "Write "+file)
	return r.mustGit("rev-parse", "HEAD")
}

func (r *rig) do(args ...string) string {
	r.t.Helper()
	out, err := r.Do(args)
	if err != nil {
		r.t.Fatal(err)
	}
	return out
}

// call gives the status and body as one string. It follows no redirect.
func (r *rig) call(token, method, path, body string, header ...string) (string, http.Header) {
	r.t.Helper()
	req, err := http.NewRequest(method, r.URL()+strings.TrimPrefix(path, r.URL()), strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	if len(header) > 0 {
		req.Header.Set(header[0], header[1])
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		r.t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return "lost", nil
	}
	return resp.Status + " " + string(reply), resp.Header
}

func (r *rig) api(method, path, body string) string {
	r.t.Helper()
	reply, _ := r.call(ActionsToken, method, "/repos/o/r"+path, body)
	return reply
}

func (r *rig) has(got string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.t.Errorf("no %q in:\n%.600s", want, got)
		}
	}
}

func (r *rig) is(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

// takeFaults gives the faults so far, which then no longer fail the test.
func (r *rig) takeFaults() string {
	faults := strings.Join(r.Faults(), "\n")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = nil
	return faults
}

//go:build image && linux

package testrig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

const (
	actionRef = "acme/loopbeat@main" // no release, so the host action builds
	image     = "localhost/loopbeat"

	state = `
-- .loop/state.md --
# Loop state

## Queue

- [ ] **T1** — Say goodbye

## High Priority (waiting on human)

- [ ] Choose a licence
`
)

// project is a repository on the fake GitHub, set up as a user would.
type project struct {
	*testing.T
	rig    string // what .ci/image prepared
	dir    string // scratch; the checkout is in it
	github *fakegithub.Server
}

// newProject writes a state with one item and then the files of a txtar archive, runs init, and pushes.
func newProject(t *testing.T, files string, initFlags ...string) *project {
	interfaces, err := net.Interfaces()
	offline := err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagLoopback == 0 })
	if !offline || os.Getenv("LOOPBEAT_RIG") == "" {
		t.Fatal("these tests run only where loopback is the sole network interface; run .ci/image")
	}
	p := &project{T: t, rig: os.Getenv("LOOPBEAT_RIG"), dir: t.TempDir()}
	p.must(os.Chmod(filepath.Dir(p.dir), 0o755))
	p.github, err = fakegithub.New(t.TempDir())
	p.must(err)
	t.Cleanup(func() {
		p.github.Close()
		p.equal("the fake GitHub's faults", strings.Join(p.github.Faults(), "\n"), "")
	})
	p.write("checkout", state+files)
	p.git("init", "-q", "-b", "main")
	p.run(filepath.Join(p.rig, "test/loopbeat"), append([]string{"init", "--action-ref", actionRef}, initFlags...)...)
	p.git("add", "-A")
	p.git("-c", "user.name=Ada", "-c", "user.email=ada@example.com", "commit", "-q", "-m", "Add loopbeat")
	p.git("push", "-q", p.github.GitDir(), "main")
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

// write unpacks a txtar archive into a folder of the scratch. Shell scripts are executable.
func (p *project) write(folder, archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(p.path(folder), file.Name)
		mode := os.FileMode(0o644)
		if strings.HasSuffix(name, ".sh") {
			mode = 0o755
		}
		p.must(os.MkdirAll(filepath.Dir(name), 0o755))
		p.must(os.WriteFile(name, file.Data, mode))
	}
}

// command runs in the checkout, with the environment that .ci/image cleared.
func (p *project) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = p.path("checkout"), append(os.Environ(), "HOME="+p.path("home"))
	return command
}

func (p *project) output(command *exec.Cmd) string {
	p.Helper()
	output, err := command.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

func (p *project) run(name string, args ...string) string {
	p.Helper()
	return p.output(p.command(name, args...))
}

func (p *project) git(args ...string) string {
	p.Helper()
	return strings.TrimSpace(p.run("git", args...))
}

// remote runs git in the fake GitHub's repository.
func (p *project) remote(args ...string) string {
	p.Helper()
	return p.git(append([]string{"--git-dir", p.github.GitDir()}, args...)...)
}

// do runs a command of the fake GitHub.
func (p *project) do(args ...string) string {
	p.Helper()
	output, err := p.github.Do(args)
	p.must(err)
	return strings.TrimSpace(output)
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) equal(what, got, want string) {
	p.Helper()
	if got != want {
		p.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (p *project) matches(what, got, pattern string) {
	p.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		p.Errorf("%s: got %q, want a match of %s", what, got, pattern)
	}
}

//go:build unix

package workspace

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

var withGo = flag.Bool("go", false, "also run the test that fills a cache of the real Go")

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a machine with one project. Set its fields, and then call beat.
type rig struct {
	*testing.T
	handoff.Instructions
	environ []string
	notices []string

	dir  string
	repo *gitrepo.Repo
	base string
}

// newRig commits what a shell command writes.
func newRig(t *testing.T, files string) *rig {
	t.Parallel()
	dir := must(os.MkdirTemp(proc.TempDir(nil), "loopbeat-test-")) //nolint:usetesting // commands run as nobody, who cannot enter a t.TempDir
	t.Cleanup(func() { _ = proc.RemoveAll(dir) })
	r := &rig{T: t, dir: dir, environ: []string{"PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}}
	r.Loop.Level = config.DraftPulls
	r.Rules.SpineFiles = []string{".loop", ".loop/state.md"}
	const script = `chmod 755 .; mkdir -m 711 scratch; mkdir remote; cd remote; git init -q -b main; touch README; eval "$1"
		git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm Start`
	command := exec.Command("sh", "-ec", script, "sh", files)
	command.Dir = dir
	command.Env = r.environ
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var err error
	remote := gitrepo.Remote{URL: filepath.Join(dir, "remote"), InPlace: true}
	r.repo, _, r.base, err = gitrepo.Clone(t.Context(), filepath.Join(dir, "scratch/git"), remote, "", r.environ)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.repo.Close)
	return r
}

func commands(lines ...string) (all []spine.Command) {
	for _, line := range lines {
		all = append(all, spine.Command{Name: line, Run: line})
	}
	return all
}

// beat gives a new factory, as each beat has. The caller closes it.
func (r *rig) beat() *Factory {
	removals := &sync.WaitGroup{}
	r.Cleanup(removals.Wait)
	return &Factory{
		Instructions: r.Instructions,
		Base:         Base{Branch: "main", Commit: r.base},
		Repo:         r.repo,
		Scratch:      filepath.Join(r.dir, "scratch"),
		Environ:      r.environ,
		Secrets:      secret.NewSet(SecretValues(r.environ, r.Loop)...),
		Removals:     removals,
		Report:       func(ran verify.Run) { r.Logf("%s %s\n%s", ran.Command, ran.Result, ran.Output) },
		Notice:       func(text string) { r.notices = append(r.notices, text) },
	}
}

// warmBeat gives a factory whose baseline is green.
func (r *rig) warmBeat() *Factory {
	r.Helper()
	f := r.beat()
	r.Cleanup(f.Close)
	if baseline := must(f.Baseline(r.Context())); !baseline.IsGreen() {
		r.Fatalf("the baseline is %+v", baseline)
	}
	return f
}

// commit gives a child of the base with one file changed.
func (r *rig) commit(name, content string) string {
	return must(r.repo.Tree(r.Context(), r.base).With(map[string][]byte{name: []byte(content)}, "Change"))
}

// passes reports whether a command passes on a fresh checkout.
func (r *rig) passes(f *Factory, commit, line string) bool {
	return len(must(f.RunFresh(r.Context(), commit, commands(line))).Red()) == 0
}

// asAgent runs a command as an agent would, and gives what it printed.
func (r *rig) asAgent(w *Workspace, line string) string {
	var out strings.Builder
	_ = w.Sandbox.Run(r.Context(), proc.Command{Args: []string{"sh", "-c", line}, Stdout: &out, Stderr: &out})
	return strings.TrimSpace(out.String())
}

func (r *rig) openForAgent(f *Factory) *Workspace {
	r.Helper()
	w, prepared, err := f.OpenForAgent(r.Context(), r.base, nil)
	if err != nil || prepared.Failed() != nil {
		r.Fatal(err, prepared.Failed())
	}
	r.Cleanup(w.Close)
	return w
}

func (r *rig) wasTold(text string) bool { return strings.Contains(strings.Join(r.notices, "\n"), text) }

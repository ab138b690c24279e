package engine

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/transcript"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

const (
	realKey    = "dummy-real-key"
	systemPath = "/usr/local/bin:/usr/bin:/bin"
)

// rig is a host with a scratch HOME and a scripted provider. Its sandbox and meter start with the first call.
type rig struct {
	*testing.T
	dir, home, bin string
	spec           config.Engine
	env            []string
	grant          budget.Grant
	isolate, web   bool
	model          *fakemodel.Server
	output         strings.Builder

	engine     *Engine
	sandbox    *proc.Sandbox
	meter      *meter.Meter
	transcript *transcript.Writer

	proxy *egress.Proxy // if it is set, the network is closed
}

func newRig(t *testing.T, spec config.Engine) *rig {
	if err := proc.Supported(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	r := &rig{T: t, dir: dir, home: dir + "/home", bin: dir + "/bin", spec: spec, isolate: true, model: fakemodel.New(realKey)}
	t.Cleanup(r.model.Close)
	r.must(errors.Join(os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755), os.Mkdir(r.home, 0o755), os.Mkdir(r.bin, 0o755)))
	r.env = []string{"HOME=" + r.home, "PATH=" + r.bin + ":" + systemPath}
	r.grant = budget.Grant{
		Tokens: budget.Limit{Value: 1_000_000, Cap: "the token cap"},
		Cost:   budget.Limit{Value: int64(10 * budget.Dollar), Cap: "the cost cap"},
	}
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v\n%s", err, r.output.String())
	}
}

func (r *rig) set(variables ...string) *rig {
	r.env = append(r.env, variables...)
	return r
}

func clis() (all []*cli) {
	for _, entry := range catalog.Engines() {
		all = append(all, findCLI(entry.Name))
	}
	return all
}

func (r *rig) withKeys() *rig {
	for _, p := range catalog.Providers() {
		r.set(p.KeyVariables[0]+"="+realKey, p.URLVariable+"="+r.model.URL())
	}
	return r
}

// file writes an executable file on the host.
func (r *rig) file(path, content string) {
	r.Helper()
	r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

func (r *rig) prepare(install string) (*Engine, error) {
	return Prepare(r.Context(), r.spec, Host{Environ: r.env, Install: install})
}

func (r *rig) start() {
	r.Helper()
	if r.engine != nil {
		return
	}
	var err error
	r.engine, err = r.prepare("")
	r.must(err)
	options := proc.Options{Root: r.dir + "/box", Environ: r.env, Isolate: r.isolate}
	if r.proxy != nil {
		options.ClosedNetwork = true
		options.Variables = r.proxy.Variables(nil)
		options.Reachable = []netip.AddrPort{r.proxy.Address()}
	}
	r.sandbox, err = proc.NewSandbox(r.engine.Needs(options))
	r.must(err)
	r.Cleanup(func() { r.must(r.sandbox.Close()) })
	r.meter, err = meter.Start(meter.Options{Upstreams: Upstreams(r.env), Grant: r.grant, ServerTools: r.web})
	r.must(err)
	r.Cleanup(func() { r.must(r.meter.Close()) })
	r.transcript, err = transcript.Create(r.dir, transcript.Beat{ID: "b1", Loop: "default"}, secret.NewSet(realKey))
	r.must(err)
	r.Cleanup(func() { r.must(r.transcript.Close()) })
}

func (r *rig) call(role Role) Call {
	r.start()
	return Call{
		Role: role, Loop: "default", Item: "T1", Prompt: "Do the item.",
		Sandbox: r.sandbox, Proxy: r.proxy, Meter: r.meter, ServerTools: r.web, Output: &r.output, Transcript: r.transcript,
	}
}

func (r *rig) run(role Role) (Reply, error) {
	call := r.call(role)
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	return r.engine.Run(ctx, call)
}

func (r *rig) succeed(role Role) Reply {
	r.Helper()
	reply, err := r.run(role)
	r.must(err)
	return reply
}

func (r *rig) stopped(role Role, cause meter.Cause) Reply {
	r.Helper()
	reply, err := r.run(role)
	var stopped *Stopped
	if !errors.As(err, &stopped) || stopped.Cause != cause {
		r.Fatalf("got %v, want a stop for %s\n%s", err, cause, r.output.String())
	}
	return reply
}

// worked gives a file of the worktree, or "" if there is none.
func (r *rig) worked(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.sandbox.Work(), name))
	return string(content)
}

// transcribed gives the transcript of the calls so far.
func (r *rig) transcribed() string {
	kept, err := transcript.List(r.dir)
	r.must(err)
	text, err := os.ReadFile(kept[0].Path)
	r.must(err)
	return string(text)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func failsWith(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}

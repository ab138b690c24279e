// Package workspace checks commits out into sandboxes, and runs a project's commands there:
// setup, services and checks, from the caches that the baseline left.
package workspace

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/internal/cache"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Factory holds what all the workspaces of one beat have in common. It is for one goroutine.
//
// Caches only fit the path at which they were made, so all workspaces take turns at one path.
// Opening one sets the last one aside, and ends its services.
type Factory struct {
	handoff.Instructions
	Base     Base
	Repo     *gitrepo.Repo
	Scratch  string          // a folder in proc.TempDir, for workspaces that are set aside
	Environ  []string        // the program's own
	Hidden   []string        // folders that no sandbox may read
	Secrets  *secret.Set     // with the values of the loop's secrets
	Removals *sync.WaitGroup // of closed workspaces; the owner of Scratch waits for them

	Report func(verify.Run) // is told of each command that ran to its end, and of each service
	Notice func(string)     // is told, perhaps repeatedly, of gaps in a checkout and of trouble with caches

	slot    *cache.Slot    // nil until it is needed
	current *Workspace     // the one at the slot's path
	warm    []cache.Folder // those of the baseline that new workspaces start from
	spare   *spare
	network network
}

// Base is the branch that work starts from, and its tip.
type Base struct{ Branch, Commit string }

// Workspace is a fresh checkout in a sandbox with a home of its own.
type Workspace struct {
	Sandbox *proc.Sandbox
	Tree    *gitrepo.Worktree
	Commit  string        // the one that was checked out
	Proxy   *egress.Proxy // nil where the network is open

	factory       *Factory
	services      []*service // that are running
	serviceFiles  []string   // what they made in the worktree while they started
	setupBegan    time.Time
	lastRewritten string // see newlyChanged
}

// Needs adds what an agent needs to the options of its sandbox.
type Needs func(proc.Options) proc.Options

// Isolates reports whether a loop's commands are confined.
func Isolates(loop config.Loop) bool { return loop.Isolation != "off" }

// Open checks a commit out, with no caches and no setup. needs is nil for a workspace in which no agent runs.
func (f *Factory) Open(ctx context.Context, commit string, needs Needs) (*Workspace, error) {
	if err := f.acquireSlot(ctx); err != nil {
		return nil, err
	}
	if err := f.learnWithoutBaseline(ctx); err != nil {
		return nil, err
	}
	if err := f.setAside(); err != nil {
		return nil, err
	}
	options := proc.Options{
		Root:      f.slot.Sandbox,
		Environ:   f.environWithoutSecrets(),
		Variables: f.entries(f.Loop.Env),
		Isolate:   Isolates(f.Loop),
		Hidden:    slices.Concat(f.Hidden, []string{f.slot.Private, f.asideFolder()}),
	}
	if needs != nil {
		options = needs(options)
	}
	proxy, options, err := f.startProxy(options)
	if err != nil {
		return nil, err
	}
	sandbox, err := proc.NewSandbox(options)
	if err != nil {
		proxy.Close()
		return nil, err
	}
	w := &Workspace{Sandbox: sandbox, Commit: commit, Proxy: proxy, factory: f}
	f.current = w
	w.Tree, err = f.checkOut(ctx, commit, sandbox)
	if err == nil {
		err = sandbox.Give(sandbox.Work())
		w.Tree.Ready()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	for _, gap := range w.Tree.Gaps() {
		f.Notice(gap)
	}
	w.adaptNode(ctx)
	return w, nil
}

// view says what git shows in the workspaces.
func (f *Factory) view() gitrepo.View {
	return gitrepo.View{
		LeaveOut:    f.isKeptFromAgents,
		Branch:      f.Base.Branch,
		Base:        f.Base.Commit,
		FullHistory: f.Loop.FullHistory(),
	}
}

// isKeptFromAgents covers every name that the config can have, since it may have had another in an earlier commit.
func (f *Factory) isKeptFromAgents(name string) bool {
	showsHoldouts := len(f.Loop.Holdout.List) > 0 && slices.Contains(config.Paths(), name)
	return showsHoldouts || spine.IsEvidence(name)
}

func (f *Factory) asideFolder() string { return filepath.Join(f.Scratch, "aside") }

// acquireSlot does nothing the second time. Where the machine's store cannot be used, the run gets one of its own.
func (f *Factory) acquireSlot(ctx context.Context) error {
	if f.slot != nil {
		return nil
	}
	if err := os.MkdirAll(f.asideFolder(), 0o700); err != nil {
		return err
	}
	name, err := f.slotName(ctx)
	if err != nil {
		return err
	}
	store := filepath.Join(filepath.Dir(f.Scratch), fmt.Sprintf("loopbeat-cache-%d", os.Geteuid()))
	f.slot, err = cache.Acquire(store, name)
	if err != nil {
		f.Notice("Caches are not kept after this run: " + err.Error())
		f.slot, err = cache.Acquire(filepath.Join(f.Scratch, "cache"), name)
	}
	return err
}

// setAside frees the slot's path.
func (f *Factory) setAside() error {
	if f.current == nil {
		return nil
	}
	f.current.EndServices()
	if err := f.current.Sandbox.MoveTo(filepath.Join(f.asideFolder(), rand.Text())); err != nil {
		return err
	}
	f.current = nil
	return nil
}

// Resume makes a workspace usable again after others have been opened. Its services do not start again.
func (w *Workspace) Resume() error {
	f := w.factory
	if f.current == w {
		return nil
	}
	if err := f.setAside(); err != nil {
		return err
	}
	if err := w.Sandbox.MoveTo(f.slot.Sandbox); err != nil {
		return err
	}
	f.current = w
	return nil
}

// Close removes the workspace while the beat goes on. What that leaves goes with the scratch folder.
func (w *Workspace) Close() {
	f := w.factory
	defer w.Proxy.Close()
	if f.current == w && f.setAside() != nil {
		_ = w.Sandbox.Close() // now, since the next workspace needs its path
		f.current = nil
		return
	}
	f.Removals.Go(func() { _ = w.Sandbox.Close() })
}

// Close gives the slot back, with its caches. Every workspace must have been closed.
func (f *Factory) Close() {
	f.dropSpare()
	if f.slot != nil {
		f.slot.Release(f.cacheLimit())
		f.slot = nil
	}
}

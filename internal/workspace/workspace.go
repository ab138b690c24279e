// Package workspace checks commits out into sandboxes, and runs a project's commands there.
package workspace

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"sync"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Factory holds what all the workspaces of one beat have in common.
type Factory struct {
	Repo     *gitrepo.Repo
	Scratch  string   // a folder for sandboxes
	Environ  []string // the program's own
	Hidden   []string // folders that no sandbox may read
	Isolate  bool
	Secrets  *secret.Set
	Removals *sync.WaitGroup // of closed workspaces; the owner of Scratch waits for them

	View   gitrepo.View // of every checkout
	Setup  []spine.Command
	Report func(verify.Run) // is told of each command that ran to its end
}

// Workspace is a fresh checkout in a sandbox with a home of its own.
type Workspace struct {
	Sandbox *proc.Sandbox
	Tree    *gitrepo.Worktree
	Commit  string // the one that was checked out

	factory *Factory
}

// Needs adds what an agent needs to the options of its sandbox.
type Needs func(proc.Options) proc.Options

// Open checks a commit out. needs is nil for a workspace in which no agent runs.
func (f *Factory) Open(ctx context.Context, commit string, needs Needs) (*Workspace, error) {
	options := proc.Options{
		Root:    filepath.Join(f.Scratch, "box-"+rand.Text()[:8]),
		Environ: f.Environ,
		Isolate: f.Isolate,
		Hidden:  f.Hidden,
	}
	if needs != nil {
		options = needs(options)
	}
	sandbox, err := proc.NewSandbox(options)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Sandbox: sandbox, Commit: commit, factory: f}
	w.Tree, err = f.Repo.Checkout(ctx, commit, sandbox.Work(), f.View)
	if err == nil {
		err = sandbox.Give(sandbox.Work())
		w.Tree.Ready()
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close removes the workspace while the beat goes on. What that leaves goes with the scratch folder.
func (w *Workspace) Close() {
	w.factory.Removals.Go(func() { _ = w.Sandbox.Close() })
}

package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/verify"
)

// Rewriters gives the runs that changed tracked files. If there is one, the checks did not see the commit as it is.
func (o Outcome) Rewriters() []verify.Run {
	all := slices.Concat(o.Setup, o.Services, o.Checks)
	return slices.DeleteFunc(all, func(ran verify.Run) bool { return len(ran.Changed) == 0 })
}

// Rewrites says which commands changed which files.
func (o Outcome) Rewrites() string {
	var parts []string
	for _, ran := range o.Rewriters() {
		parts = append(parts, fmt.Sprintf("%q changes %s", ran.Command, ran.ChangedFiles()))
	}
	return strings.Join(parts, ", and ")
}

// newlyChanged names the tracked files that have changed since it last looked. It looks after each command,
// so that a later one cannot hide a change by undoing it.
func (w *Workspace) newlyChanged(ctx context.Context) ([]string, error) {
	now, err := w.rewritten(ctx)
	if err != nil {
		return nil, err
	}
	before := cmp.Or(w.lastRewritten, w.Commit)
	w.lastRewritten = now
	names, err := w.factory.Repo.Paths(ctx, before, cmp.Or(now, w.Commit))
	for i, name := range names {
		names[i] = w.factory.Secrets.Scrub(name)
	}
	return names, err
}

// rewritten commits what has changed in tracked files, or gives "" if nothing has.
// The spine's files are not counted: a formatter may not like them, but they are no part of any work.
func (w *Workspace) rewritten(ctx context.Context) (string, error) {
	touched, err := w.Tree.Touched(ctx)
	if err != nil || !touched {
		return "", err
	}
	const message = "What the commands changed"
	everything, err := w.Tree.Commit(ctx, message)
	if err != nil {
		return "", err
	}
	commit, err := w.factory.Repo.Pick(ctx, w.Commit, everything, message, func(change gitrepo.Change) bool {
		return change.OldPath != "" && !w.factory.isSpineFile(change.OldPath)
	})
	if err != nil || commit == w.Commit {
		return "", err
	}
	return commit, nil
}

func (f *Factory) isSpineFile(name string) bool {
	return slices.ContainsFunc(f.Rules.SpineFiles, func(owned string) bool {
		return name == owned || strings.HasPrefix(name, owned+"/")
	})
}

package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/cache"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// Preparation is how a workspace's setup and services went. It ends with the first that did not pass.
type Preparation struct {
	Setup    []verify.Run
	Services []verify.Run // one passes by getting ready

	tries int
}

// Failed gives the run that did not pass, or nil.
func (p Preparation) Failed() *verify.Run {
	if failed := NotPassed(slices.Concat(p.Setup, p.Services)); len(failed) > 0 {
		return &failed[0]
	}
	return nil
}

// OpenForAgent gives an agent a workspace with caches, setup and services, even if those fail.
// What they wrote does not count as the agent's work, and the secrets that they wrote are masked.
func (f *Factory) OpenForAgent(ctx context.Context, commit string, needs Needs) (*Workspace, Preparation, error) {
	w, prepared, err := f.prepare(ctx, commit, needs)
	if err != nil {
		return nil, prepared, err
	}
	err = w.maskSecrets()
	cachesInWorktree := slices.ContainsFunc(f.warm, cache.Folder.IsInWorktree)
	mayHaveWritten := len(f.Setup) > 0 || len(f.Loop.Services) > 0 || cachesInWorktree
	if err == nil && mayHaveWritten {
		err = w.Tree.Baseline(ctx)
	}
	if err != nil {
		w.Close()
		return nil, prepared, err
	}
	return w, prepared, nil
}

// prepare opens a workspace and readies it. Some commands fail where they have run before, as mkdir does.
// So one that fails among the baseline's caches is tried with fewer of them, and then with none.
func (f *Factory) prepare(ctx context.Context, commit string, needs Needs) (*Workspace, Preparation, error) {
	choices, err := f.cacheChoices(ctx, commit)
	if err != nil {
		return nil, Preparation{}, err
	}
	var failedWarm *verify.Run
	for try := 1; ; try++ {
		folders := choices[try-1]
		w, err := f.Open(ctx, commit, needs)
		if err != nil {
			return nil, Preparation{}, err
		}
		if err := w.copyCaches(ctx, folders); err != nil {
			w.Close()
			if ctx.Err() != nil {
				return nil, Preparation{}, context.Cause(ctx)
			}
			f.dropCaches(err)
			return f.prepare(ctx, commit, needs)
		}
		prepared, err := w.setUp(ctx)
		if err != nil {
			w.Close()
			return nil, prepared, err
		}
		prepared.tries = try
		failed := prepared.Failed()
		if failed == nil && failedWarm != nil {
			const notice = "%q failed where the baseline's caches were, and passed with fewer of them."
			f.Notice(fmt.Sprintf(notice, failedWarm.Command))
			f.warm = folders
		}
		if failed == nil || try == len(choices) {
			return w, prepared, nil
		}
		failedWarm = failed
		w.Close()
	}
}

// setUp runs the setup commands, and then starts and awaits the services.
func (w *Workspace) setUp(ctx context.Context) (prepared Preparation, err error) {
	f := w.factory
	w.setupBegan = w.now()
	for _, command := range f.Setup {
		ran, err := w.run(ctx, command)
		prepared.Setup = append(prepared.Setup, ran)
		if err != nil || ran.Result != spine.Passed {
			return prepared, err
		}
	}
	if len(f.Loop.Services) == 0 {
		return prepared, nil
	}
	before, err := w.Tree.Untracked(ctx)
	if err != nil {
		return prepared, err
	}
	for _, spec := range f.Loop.Services {
		ran, err := w.finish(ctx, w.startService(ctx, spec))
		prepared.Services = append(prepared.Services, ran)
		if err != nil {
			return prepared, err
		}
		if ran.Result != spine.Passed {
			break
		}
	}
	after, err := w.Tree.Untracked(ctx)
	w.serviceFiles = slices.DeleteFunc(after, func(name string) bool { return slices.Contains(before, name) })
	return prepared, err
}

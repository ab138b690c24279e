package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/cache"
	"github.com/loopbeat/loopbeat/internal/egress"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/spine"
)

// Baseline is how the project's setup, services and checks go on the untouched base.
// It is trusted, because no agent has been near it.
type Baseline struct {
	Variables []VariableError // with any of these, nothing has run
	Outcome
	Gaps []string // what the checkout lacks, such as a submodule that cannot be fetched

	Hosts   Hosts         // none where the network is open
	Refused []egress.Host `json:"-"` // even to the baseline, as their addresses are not public

	// Unprovable says why no commit could pass, although the commands do: they change tracked files,
	// and that cannot be taken into a commit. It is "" otherwise.
	Unprovable string
	Reused     bool `json:"-"` // an earlier beat ran it
}

// IsGreen reports whether nothing is wrong.
func (b Baseline) IsGreen() bool {
	return len(b.Variables) == 0 && len(b.Red()) == 0 && b.Unprovable == ""
}

// Baseline gives that of the base, and has later workspaces start from its caches.
// A green one is reused while its inputs are the same.
func (f *Factory) Baseline(ctx context.Context) (Baseline, error) {
	if err := f.acquireSlot(ctx); err != nil {
		return Baseline{}, err
	}
	key, err := f.baselineKey(ctx)
	if err != nil {
		return Baseline{}, err
	}
	record, found := f.slot.Find(key)
	kept := Baseline{Reused: true}
	if !found || f.cacheLimit() == 0 || json.Unmarshal(record.Result, &kept) != nil {
		return f.RunBaseline(ctx)
	}
	f.warm = record.Folders
	f.network.learnt = kept.Hosts
	f.network.hasLearnt = true
	return kept, nil
}

// RunBaseline is Baseline that reuses nothing: it starts with no caches, and replaces those that were kept.
func (f *Factory) RunBaseline(ctx context.Context) (Baseline, error) {
	if wrong := CheckVariables(f.Environ, f.Loop); len(wrong) > 0 {
		return Baseline{Variables: wrong}, nil
	}
	if err := f.acquireSlot(ctx); err != nil {
		return Baseline{}, err
	}
	f.warm = nil
	if err := f.slot.Clear(); err != nil {
		return Baseline{}, fmt.Errorf("remove the last baseline's caches: %w", err)
	}
	endLearning := f.learn()
	baseline, err := f.runOnBase(ctx)
	baseline.Refused = endLearning().Refused
	baseline.Hosts = f.network.learnt
	if err != nil || !baseline.IsGreen() {
		return baseline, err
	}
	if err := f.remember(ctx, baseline); err != nil {
		f.Notice("The baseline cannot be kept for later beats: " + err.Error())
	}
	return baseline, nil
}

// runOnBase runs only the base's own code.
func (f *Factory) runOnBase(ctx context.Context) (Baseline, error) {
	baseline, err := f.fillCaches(ctx)
	if err != nil {
		return Baseline{}, err
	}
	if baseline.Failed() == nil {
		if err := f.learnGoalHosts(ctx); err != nil {
			return Baseline{}, err
		}
	}
	baseline.Outcome, err = f.runRedAgain(ctx, f.Base.Commit, f.BaseChecks(), baseline.Outcome)
	if err != nil || !baseline.IsGreen() {
		return baseline, err
	}
	baseline.Unprovable, err = f.whyUnprovable(ctx, baseline.Outcome)
	return baseline, err
}

// fillCaches leaves the holdouts out, since the agent gets these caches.
func (f *Factory) fillCaches(ctx context.Context) (Baseline, error) {
	w, outcome, err := f.runAndStay(ctx, f.Base.Commit, f.BaseChecks())
	if err != nil {
		return Baseline{}, err
	}
	defer w.Close()
	w.survey(ctx)
	baseline := Baseline{Outcome: outcome, Gaps: w.Tree.Gaps()}
	if outcome.Failed() != nil {
		return baseline, nil
	}
	if err := f.keepCaches(ctx, w); err != nil {
		return baseline, err
	}
	if len(outcome.Rewriters()) == 0 {
		f.keepSpare(w)
	}
	return baseline, nil
}

// whyUnprovable tries what a verification will do with commands that change tracked files: take that in, and run again.
func (f *Factory) whyUnprovable(ctx context.Context, outcome Outcome) (string, error) {
	if len(outcome.Rewriters()) == 0 {
		return "", nil
	}
	const advice = "; have it write to a file that git ignores, or only check, and put what rewrites under fix:"
	if outcome.Rewritten == "" {
		return outcome.Rewrites() + advice, nil
	}
	changes, err := f.Repo.Diff(ctx, f.Base.Commit, outcome.Rewritten)
	if err != nil {
		return "", err
	}
	if violations := f.Rules.Diff(changes, f.Secrets); len(violations) > 0 {
		return outcome.Rewrites() + ", which no commit may: " + violations[0].Message + advice, nil
	}
	again, err := f.RunFresh(ctx, outcome.Rewritten, f.BaseChecks())
	if err != nil || len(again.Rewriters()) == 0 {
		return "", err
	}
	return again.Rewrites() + " on every run" + advice, nil
}

func (f *Factory) remember(ctx context.Context, baseline Baseline) error {
	if f.cacheLimit() == 0 {
		return nil
	}
	key, err := f.baselineKey(ctx)
	if err != nil {
		return err
	}
	result, err := json.Marshal(baseline)
	if err != nil {
		return err
	}
	return f.slot.Remember(cache.Record{Key: key, Made: time.Now(), Folders: f.warm, Result: result})
}

// slotName is the same for the loops of one repository that run the same commands.
// A new baseline takes the place of its slot's last one.
func (f *Factory) slotName(ctx context.Context) (string, error) {
	address, err := f.Repo.Address(ctx)
	const length = 12 // a socket's path, which may be in the sandbox, has about 100 bytes
	return digest(address, proc.Getenv(f.Environ, "HOME"), f.recipe())[:length], err
}

// recipe is all in the loop's settings that bears on a baseline.
func (f *Factory) recipe() []any {
	loop := f.Loop
	recipe := []any{f.Setup, f.BaseChecks(), loop.Services, loop.Env, loop.Secrets, loop.Isolation, loop.History}
	if !loop.Network.IsOpen() {
		recipe = append(recipe, loop.Network, loop.AllowHosts, loop.MCP, f.goalCommands())
	}
	return recipe
}

// baselineKey identifies a baseline's inputs: the base's files, the commands, the variables and the machine's tools.
func (f *Factory) baselineKey(ctx context.Context) (string, error) {
	// Beats write the spine's files all the time. Others in its folder may be a project's scripts.
	isFolder := func(name string) bool { return name == path.Dir(spine.LedgerPath) }
	own := slices.DeleteFunc(slices.Clone(f.Rules.SpineFiles), isFolder)
	own = slices.Concat(own, spine.EvidencePaths(), []string{spine.LedgerPath})
	files, err := f.Repo.Tree(ctx, f.Base.Commit).Digest(own)
	variables := slices.Concat(proc.Inherited(f.Environ), f.entries(f.Loop.Env), f.entries(f.Loop.Secrets))
	slices.Sort(variables)
	return digest(files, f.recipe(), variables, toolTimes(f.Environ)), err
}

// toolTimes changes when a program on the PATH is installed, replaced or removed.
func toolTimes(environ []string) (times []int64) {
	for _, folder := range filepath.SplitList(proc.Getenv(environ, "PATH")) {
		if info, err := os.Stat(folder); err == nil && filepath.IsAbs(folder) {
			times = append(times, info.ModTime().UnixNano())
		}
	}
	return times
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return hex.EncodeToString(sum[:])
}

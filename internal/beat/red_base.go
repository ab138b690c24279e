package beat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// waitsForBase reports whether a beat that found no work is to look at a red base again.
func waitsForBase(deps Deps, claimed Claimed) bool {
	isAwake := claimed.Report.Outcome != spine.Halted && claimed.Report.Code != handoff.EventIgnored
	isRed := claimed.View.Snapshot.Spine.Ledger.RedBase != nil
	return claimed.Ticket == nil && isAwake && isRed && !deps.DryRun
}

// claimIfBaseIsGreen runs the baseline again, so that an outage ends by itself. That needs no claim, since it
// spends nothing: while the base stays red, no run is counted and nothing is committed.
func claimIfBaseIsGreen(ctx context.Context, deps Deps, host work.Host, waiting Claimed) (Claimed, error) {
	view := waiting.View
	red := *view.Snapshot.Spine.Ledger.RedBase
	green, err := passesOnBase(ctx, deps, host, view, red)
	if err != nil || !green {
		return waiting, err
	}
	_, err = deps.Store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		now := snapshot.Spine.Ledger.RedBase
		isSameWait := now != nil && now.Code == red.Code && now.Check == red.Check && now.Loop == red.Loop
		if !isSameWait {
			return store.Change{}, nil
		}
		t, err := view.At(snapshot).FreshTurn(ctx, deps.Store)
		if err != nil {
			return store.Change{}, err
		}
		decide.ClearRedBase(t)
		return store.Change{Message: "the base is green again"}, nil
	})
	if err != nil {
		return waiting, err
	}
	// The baseline may have taken long, so GitHub and the switches are read afresh.
	claimed, err := Claim(ctx, deps)
	claimed.Report.Problems = waiting.Report.Problems
	return claimed, err
}

// passesOnBase is bound by the loop's time cap and its switches, as work is. Either leaves the base red.
func passesOnBase(ctx context.Context, deps Deps, host work.Host, view observe.View, red spine.RedBase) (bool, error) {
	snapshot := view.Snapshot
	name := cmp.Or(red.Loop, view.Policy.Loop.Name)
	at := slices.IndexFunc(view.Policy.Loops, func(loop config.Loop) bool { return loop.Name == name })
	if at < 0 {
		return true, nil // the loop that it failed in is gone
	}
	loop := view.Policy.Loops[at]
	_, paused := decide.Paused(view.Policy.Limits, loop.Name, snapshot.Now)
	anotherWasAskedFor := view.Policy.Named && view.Policy.Loop.Name != loop.Name
	if paused || anotherWasAskedFor {
		return false, nil
	}
	told, err := instructions.Read(snapshot, loop)
	if err != nil {
		return false, fault.Usage(err)
	}
	if err := deps.Engines.checkVariables(loop); err != nil {
		return false, err
	}
	host.Secrets = deps.Secrets.Set

	timeCap := budget.Grant{Seconds: budget.Limit{Value: view.Policy.Limits.For(loop.Name)[budget.RunSeconds].Value}}
	allowed := timeCap.Duration()
	if !deps.WorkUntil.IsZero() {
		allowed = min(allowed, time.Until(deps.WorkUntil))
	}
	capped, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	looking, stop := context.WithCancelCause(capped)
	waitForWatcher := watchSwitches(looking, deps, handoff.Ticket{Instructions: told}, stop)
	defer waitForWatcher()
	defer stop(nil)

	fmt.Fprintln(deps.Log, "The base was red, so it is looked at again:")
	deps.Progress(render.Progress{Phase: "baseline"})
	base := workspace.Base{Branch: snapshot.Base, Commit: snapshot.Tree.Commit}
	baseline, err := work.RunBaseline(looking, host, told, base)
	if looking.Err() != nil {
		return false, nil
	}
	isStillRed := slices.ContainsFunc(baseline.Red(), func(ran verify.Run) bool { return ran.Name == red.Check })
	return baseline.Failed() == nil && !isStillRed, err
}

package beat

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/work"
)

// pollTimeout gives up on a look that hangs, so that the next can try.
const pollTimeout = 20 * time.Second

// limitsReader reads the switches and caps of one source. A source that cannot be reached gives none:
// the beat's caps still hold, and the next poll tries again. An error means that it was reached, and is broken.
type limitsReader func(context.Context, Deps) (budget.Policy, error)

// watchSwitches calls stop when a switch is set, until ctx ends. Git and GitHub are polled apart,
// so that one that hangs cannot hide a switch in the other. The function that it gives waits for both.
func watchSwitches(ctx context.Context, deps Deps, ticket handoff.Ticket, stop context.CancelCauseFunc) (wait func()) {
	var polls sync.WaitGroup
	for _, readLimits := range []limitsReader{limitsInGit, limitsOnGitHub} {
		polls.Go(func() {
			ticks := time.Tick(time.Duration(ticket.PollSeconds) * time.Second)
			for ctx.Err() == nil {
				select {
				case <-ctx.Done():
				case <-ticks:
					if why := whyStop(ctx, deps, readLimits, ticket.Loop.Name); why != "" {
						stop(work.Halt(handoff.Reason{Code: handoff.LoopPaused, Text: why}))
					}
				}
			}
		})
	}
	return polls.Wait
}

// whyStop takes policy that cannot be read for a switch, since it may hide one.
func whyStop(ctx context.Context, deps Deps, readLimits limitsReader, loop string) string {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	limits, err := readLimits(ctx, deps)
	if err != nil && ctx.Err() == nil {
		return "stopped because the policy can no longer be read: " + err.Error()
	}
	choice, _ := decide.Paused(limits, loop, time.Now())
	return choice.Reason.Text
}

func limitsInGit(ctx context.Context, deps Deps) (budget.Policy, error) {
	snapshot, err := deps.Store.Read(ctx)
	if err != nil {
		return budget.Policy{}, nil //nolint:nilerr // See limitsReader.
	}
	now, err := policy.Read(snapshot, deps.Overrides)
	return now.Limits, err
}

func limitsOnGitHub(ctx context.Context, deps Deps) (budget.Policy, error) {
	found, _ := deps.PolicyOnGitHub(ctx) // See limitsReader.
	limits, err := budget.Policy{}.WithVariables(found.Variables)
	limits.Switches = slices.Concat(limits.Switches, found.Switches)
	return limits, err
}

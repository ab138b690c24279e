package beat

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/work"
)

// pollTimeout gives up on a look that hangs, so that the next can try.
const pollTimeout = 20 * time.Second

// watch stops the work when the process is told to end or a switch is set. Git and GitHub are polled
// apart, so that one that hangs cannot hide a switch in the other. The function that it gives waits for both.
func (b *beat) watch(process, working context.Context, stop context.CancelCauseFunc, job handoff.Ticket) (wait func()) {
	unhook := context.AfterFunc(process, func() { stop(work.Halt(handoff.Reason{Code: handoff.Interrupted, Text: "the beat was interrupted"})) })
	var polls sync.WaitGroup
	for _, look := range []func(context.Context) (budget.Policy, error){b.policyInGit, b.policyOnGitHub} {
		polls.Go(func() {
			for wake := time.Tick(time.Duration(job.PollSeconds) * time.Second); working.Err() == nil; {
				select {
				case <-working.Done():
				case <-wake:
					if reason := reasonToStop(working, look, job.Loop.Name); reason != "" {
						stop(work.Halt(handoff.Reason{Code: handoff.LoopPaused, Text: reason}))
					}
				}
			}
		})
	}
	return func() { polls.Wait(); unhook() }
}

// reasonToStop takes policy that cannot be read for a switch, since it may hide one.
func reasonToStop(ctx context.Context, look func(context.Context) (budget.Policy, error), loop string) string {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	policy, err := look(ctx)
	if err != nil && ctx.Err() == nil {
		return "stopped because the policy can no longer be read: " + err.Error()
	}
	choice, _ := decide.Paused(policy, loop, time.Now())
	return choice.Reason
}

// policyInGit gives nothing if the remote cannot be reached: the caps still hold, and the next poll tries again.
func (b *beat) policyInGit(ctx context.Context) (policy budget.Policy, err error) {
	if snapshot, unreachable := b.store.Read(ctx); unreachable == nil {
		var now rules
		now, err = b.rulesOf(snapshot)
		policy = now.policy
	}
	return policy, err
}

func (b *beat) policyOnGitHub(ctx context.Context) (budget.Policy, error) {
	found, _ := b.lookOutside(ctx) // as in policyInGit
	policy, err := budget.Policy{}.WithVariables(found.variables)
	policy.Switches = slices.Concat(policy.Switches, found.switches)
	return policy, err
}

package beat

import (
	"context"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/work"
)

// watch stops the work when the process is told to end or a switch is set. It returns once the work has ended.
func (b *beat) watch(process, working context.Context, stop context.CancelCauseFunc, job work.Job) {
	defer context.AfterFunc(process, func() { stop(work.Halt("the beat was interrupted")) })()
	ticks := time.NewTicker(time.Duration(job.Snapshot.Config.PollSeconds) * time.Second)
	defer ticks.Stop()
	for {
		select {
		case <-working.Done():
			return
		case <-ticks.C:
			if reason := b.reasonToStop(working, job.Loop.Name); reason != "" {
				stop(work.Halt(reason))
			}
		}
	}
}

// pollTimeout keeps one source that hangs from hiding a switch in the other.
const pollTimeout = 20 * time.Second

// reasonToStop looks at every switch. A source that cannot be reached is tried again at
// the next poll, since the caps still hold; policy that cannot be read may hide a switch.
func (b *beat) reasonToStop(ctx context.Context, loop string) string {
	snapshot := b.snapshot
	for _, look := range []func(context.Context) error{
		func(ctx context.Context) error {
			latest, err := b.store.Read(ctx)
			if err == nil && ctx.Err() == nil {
				snapshot = latest
			}
			return err
		},
		b.readOutside,
	} {
		poll, cancel := context.WithTimeout(ctx, pollTimeout)
		_ = look(poll)
		cancel()
		rules, err := b.rulesOf(snapshot)
		if err != nil {
			return "stopped because the policy can no longer be read: " + err.Error()
		}
		if choice, paused := decide.Paused(rules.policy, loop, time.Now()); paused {
			return choice.Reason
		}
	}
	return ""
}

// Package beat runs a loop: observe, claim, work, settle, converge. The CLI and the Action are thin entries to it.
package beat

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// beat is one beat in progress.
type beat struct {
	*Session
	id       string
	snapshot *store.Snapshot // the spine as last read or written
	rules    rules
	facts    decide.Facts
	summary  render.Summary
}

// Run runs up to the given number of beats, and reports each. It ends early after one that had no work.
func (s *Session) Run(ctx context.Context, beats int, report func(render.Summary)) error {
	for range beats {
		b := s.newBeat()
		err := b.run(ctx)
		if b.summary.Outcome != "" {
			report(b.summary)
		}
		worked := b.summary.Trace != nil || b.summary.Outcome == spine.Proposed
		if err != nil || !worked || b.summary.Outcome == spine.Halted || s.DryRun || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (s *Session) newBeat() *beat {
	return &beat{Session: s, id: "b" + strings.ToLower(rand.Text()[:11])}
}

func (b *beat) run(ctx context.Context) error {
	if err := errors.Join(b.canWork(), b.read(ctx)); err != nil {
		return err
	}
	if choice, paused := decide.Paused(b.rules.policy, b.rules.loop.Name, b.snapshot.Now); paused {
		b.conclude(choice)
		return nil
	}
	if err := b.observe(ctx); err != nil {
		return err
	}
	if b.DryRun {
		return b.rehearse(ctx)
	}
	job, err := b.claim(ctx)
	if err != nil {
		return err
	}
	if job != nil {
		result := b.work(ctx, *job)
		// What was spent is recorded even when the beat has been told to stop.
		if err := b.settle(context.WithoutCancel(ctx), *job, result); err != nil {
			return err
		}
	}
	if b.forge == nil || b.summary.Outcome == spine.Halted || ctx.Err() != nil {
		return nil
	}
	return b.converge(ctx)
}

// work does the job while a watcher looks for a reason to stop it.
func (b *beat) work(ctx context.Context, job work.Job) decide.Result {
	b.say("%s: %s (reserved %s)", job.Item.ID, render.Title(job.Item.Title, 80), render.Reservation(job.Claim.Reserved))
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		b.watch(ctx, working, stop, time.Duration(job.Snapshot.Config.PollSeconds)*time.Second)
	}()
	result := b.worker().Do(working, job)
	stop(nil)
	<-watched
	return result
}

// settle pushes the work and its record together.
func (b *beat) settle(ctx context.Context, job work.Job, result decide.Result) error {
	var settled decide.Settlement
	err := b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
		now, applied, err := turn.Settle(job.Assignment, result)
		if applied {
			settled = now
		}
		return store.Change{Message: fmt.Sprintf("%s %s", now.Outcome, render.Title(job.Item.ID, 50)), Moves: now.Moves}, err
	})
	if err != nil {
		return fmt.Errorf("settle %s, which ended %s: %w", job.Item.ID, result.Trace.Outcome, err)
	}
	b.summary.Outcome, b.summary.Reason, b.summary.Branch = settled.Outcome, settled.Reason, settled.Branch
	b.summary.Item, b.summary.Spend, b.summary.Trace = job.Item.ID, result.Trace.Spend, &result.Trace
	return nil
}

// converge makes GitHub match the spine, and notes there what it made.
func (b *beat) converge(ctx context.Context) error {
	done := b.forge.Converge(ctx, b.store, b.snapshot, b.rules.loop)
	for _, warning := range done.Warnings {
		b.warn(spine.Problem{Severity: spine.Warning, Code: "github", Message: warning.Error()})
	}
	if b.summary.Outcome == spine.Proposed {
		b.summary.PullRequest = done.Numbers[b.summary.Branch]
	}
	if done.Refused != nil && b.summary.PullRequest == 0 && b.summary.ExitCode() == 0 {
		b.summary.Outcome, b.summary.Reason = spine.Failed, b.secrets.Scrub(done.Refused.Error())+"; the branch is kept, and the next beat tries again"
	}
	if done.Empty() {
		return nil
	}
	return b.update(ctx, func(turn decide.Turn, _ *store.Snapshot) (store.Change, error) {
		turn.RecordPublished(done.Published)
		return store.Change{Message: "note what is on GitHub"}, nil
	})
}

// update applies rules to the spine as it is at that moment.
func (b *beat) update(ctx context.Context, apply func(decide.Turn, *store.Snapshot) (store.Change, error)) error {
	updated, err := b.store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		turn, err := b.turn(ctx, snapshot)
		if err != nil {
			return store.Change{}, err
		}
		return apply(turn, snapshot)
	})
	if err == nil {
		b.snapshot = updated
	}
	return err
}

// conclude ends a beat that starts no work.
func (b *beat) conclude(choice decide.Choice) {
	b.summary.Outcome, b.summary.Reason = choice.Outcome, choice.Reason
	b.summary.Item, b.summary.Branch = choice.Entry.ID, choice.Entry.Record.Target.Branch
}

func (b *beat) warn(problem spine.Problem) {
	problem.Message = b.secrets.Scrub(problem.Message)
	b.summary.Problems = append(b.summary.Problems, problem)
}

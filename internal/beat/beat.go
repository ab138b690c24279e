// Package beat runs a loop: read, observe, obey, claim, work, settle, tell. The CLI and the Action are thin entries to it.
package beat

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// beat is one beat in progress.
type beat struct {
	*Session
	id       string
	first    bool            // of its run, so the event is its to deal with
	snapshot *store.Snapshot // the spine as last read or written
	rules    rules
	facts    decide.Facts
	observed string // the base's code when the facts were gathered
	summary  render.Summary

	claimedOn string // the base's tip before the claim
}

// Run runs up to the given number of beats, and reports each. It ends early after one that had no work.
func (s *Session) Run(ctx context.Context, beats int, report func(render.Summary)) error {
	for beat := range beats {
		b := s.newBeat()
		b.first = beat == 0
		s.Progress(render.Progress{Phase: "observe"})
		err := b.run(ctx)
		s.Progress(render.Progress{})
		if b.summary.Outcome != "" {
			b.summary.Advice = b.glance(b.snapshot).Advice(b.summary.Outcome, b.summary.Item)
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
	if why, err := b.ignoresEvent(ctx); why != "" || err != nil {
		if err == nil {
			b.conclude(decide.Choice{Outcome: spine.Idle, Reason: why})
		}
		return err
	}
	if err := b.listen(ctx); err != nil {
		return err
	}
	// A paused beat looks no further, unless someone has spoken to it.
	if choice, paused := b.rules.paused(b.snapshot.Now); paused && len(b.facts.Comments.Commands) == 0 {
		b.conclude(choice)
		return b.tell(ctx)
	}
	if err := b.observe(ctx); err != nil {
		return err
	}
	if b.DryRun {
		return b.rehearse(ctx)
	}
	if err := b.obey(ctx); err != nil {
		return err
	}
	job, err := b.claim(ctx)
	if err != nil {
		return err
	}
	if job != nil {
		if err := b.settle(ctx, *job, b.work(ctx, *job)); err != nil {
			return err
		}
	}
	return b.tell(ctx)
}

// work does the job while a watcher looks for a reason to stop it.
func (b *beat) work(ctx context.Context, job handoff.Ticket) decide.Result {
	b.say("%s: %s (reserved %s)", job.Item.ID, safetext.Title(job.Item.Title, 80), render.Reservation(job.Claim.Reserved))
	job.Context = b.gather(ctx, job)
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	watched := b.watch(ctx, working, stop, job)
	result := work.Do(working, b.worker(), job)
	stop(nil)
	watched()
	return result
}

// settlePatience is how long an outage is waited out. It is within the time for which a claim outlasts its deadline.
const settlePatience = 3 * time.Minute

// settle pushes the work and its record together. It does so even when the beat has been told to stop, but then only once.
func (b *beat) settle(process context.Context, job handoff.Ticket, result decide.Result) (err error) {
	ctx := context.WithoutCancel(process)
	giveUp := time.Now().Add(settlePatience)
	b.Progress(render.Progress{Phase: "settle"})
	if result.Trace.Outcome == spine.Failed {
		b.removals.Wait() // the workspace may be what has filled the disk
	}
	var settled decide.Settlement
	for again := true; again; again = store.IsRetryable(err) && process.Err() == nil && time.Now().Before(giveUp) {
		err = b.update(ctx, func(turn decide.Turn, snapshot *store.Snapshot) (store.Change, error) {
			result, err := b.transplant(ctx, job, result, snapshot)
			if err != nil {
				return store.Change{}, err
			}
			now, applied, err := turn.As(job.Loop.Name).Settle(job.Assignment, result)
			if applied {
				now.Moves = append(now.Moves, turn.Archive(snapshot.Config.RetentionDays)...)
				settled = now
				turn.Undertake(b.holder)
			}
			return store.Change{Message: fmt.Sprintf("%s %s", now.Outcome, safetext.Title(job.Item.ID, 50)), Moves: now.Moves}, err
		})
	}
	if move, hasWork := decide.Rescue(job.Assignment, result); err != nil && hasWork && b.store.Repo().Push(ctx, []gitrepo.Move{move}) == nil {
		err = fmt.Errorf("%w\nIts work is on the branch %s", err, move.Branch)
	}
	if err != nil {
		return fmt.Errorf("%s ended %s, which could not be recorded, so its whole reservation will be charged:\n%w", job.Item.ID, result.Trace.Outcome, err)
	}
	b.summary.Outcome = settled.Outcome
	b.summary.Reason = settled.Reason
	b.summary.Branch = settled.Branch
	b.summary.Item = job.Item.ID
	b.summary.Spend = result.Trace.Spend
	b.summary.Trace = &result.Trace
	return nil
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
	b.summary.Outcome = choice.Outcome
	b.summary.Reason = choice.Reason
	b.summary.Item = choice.Entry.ID
	b.summary.Branch = ""
	if choice.Entry.Record != nil {
		b.summary.Branch = choice.Entry.Record.Target.Branch
	}
}

func (b *beat) warn(problem spine.Problem) {
	problem.Message = b.secrets.Scrub(problem.Message)
	b.summary.Problems = append(b.summary.Problems, problem)
}

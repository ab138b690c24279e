package beat

import (
	"context"
	"errors"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// errUnprepared abandons an update that has found work: the engines are readied only then, and outside it.
var errUnprepared = errors.New("the engines are not ready")

// claim reconciles, chooses and claims in one commit. It gives no job if there is nothing to start.
func (b *beat) claim(ctx context.Context) (job *handoff.Ticket, err error) {
	try := func(turn decide.Turn, snapshot *store.Snapshot) (change store.Change, err error) {
		if snapshot.Spine.Ledger.Claim(b.id) != nil {
			return change, nil // the last push did land
		}
		job = nil
		if ctx.Err() != nil {
			return change, context.Cause(ctx)
		}
		b.rules, err = b.rulesOf(snapshot)
		if err != nil {
			return change, err
		}
		change = store.Change{Message: "reconcile"}
		if !snapshot.Spine.Found {
			change = b.create(snapshot)
		}
		turn.Loops = b.rules.loops
		turn.Loop = b.rules.loop
		job, err = b.choose(turn, snapshot)
		if job != nil {
			change.Message = "claim " + safetext.Title(job.Item.ID, 50)
		}
		if job != nil && !b.prepared(job.Loop) {
			err = errUnprepared
		}
		turn.Undertake(b.holder)
		return change, err
	}
	// A push that is under way is seen through, or its claim would be left to expire.
	for err = b.update(context.WithoutCancel(ctx), try); errors.Is(err, errUnprepared); err = b.update(context.WithoutCancel(ctx), try) {
		if err := b.prepare(ctx, job.Loop); err != nil {
			return nil, err
		}
	}
	if err != nil || job == nil {
		return nil, err
	}
	b.claimedOn = job.ClaimedOn
	job.BaseCommit = b.snapshot.Tree.Commit
	job.Memory = instructions.Recall(b.snapshot.Spine, job.Loop, job.Assignment, decide.MayResolve)
	return job, nil
}

// choose applies the rules that come before work. Where they end the beat, it says so in the summary.
func (b *beat) choose(turn decide.Turn, snapshot *store.Snapshot) (*handoff.Ticket, error) {
	if choice, paused := b.rules.paused(turn.Now); paused {
		b.conclude(choice)
		return nil, nil
	}
	if err := turn.Reconcile(); err != nil {
		return nil, err
	}
	if snapshot.Config.Dashboard {
		defer turn.NoteDashboard()
	}
	item := b.Item
	rota := turn.Rota()
	if b.Issue != 0 {
		item = decide.IssueID(b.Issue)
	}
	if item != "" && !b.first {
		b.conclude(decide.Choice{Outcome: spine.Idle, Reason: "only " + item + " was asked for"})
		return nil, nil
	} else if item != "" {
		rota = []decide.Turn{turn.Holding(item)}
	}
	var ending decide.Choice
	for _, turn := range rota {
		job, choice, err := b.offer(turn, snapshot, item)
		if job != nil || err != nil {
			b.conclude(decide.Choice{})
			return job, Usage(err)
		}
		if choice.Outweighs(ending) {
			ending = choice
		}
	}
	b.conclude(ending)
	return nil, nil
}

// offer gives one loop the chance to claim an item.
func (b *beat) offer(turn decide.Turn, snapshot *store.Snapshot, item string) (*handoff.Ticket, decide.Choice, error) {
	policy := b.rules.policy
	if _, paused := decide.Paused(policy, turn.Loop.Name, turn.Now); !paused && b.prepared(turn.Loop) && b.engines.Subscription() {
		policy = policy.WithoutCost()
	}
	choice, err := turn.Choose(policy, item)
	if err != nil || choice.Outcome != "" {
		return nil, choice, err
	}
	how, err := instructions.Read(snapshot, turn.Loop)
	if err != nil {
		return nil, choice, err
	}
	how = instructions.ForTask(how, snapshot.Spine, choice.Entry.ID, choice.Entry.Record.Repairs)
	if !how.CanProve() {
		return nil, turn.CannotVerify(snapshot.Config.Path), nil
	}
	return &handoff.Ticket{Assignment: turn.Claim(choice, b.holder, b.Event.Name), Instructions: how, BaseBranch: snapshot.Base, BaseCommit: snapshot.Tree.Commit, ClaimedOn: snapshot.Tree.Commit}, choice, nil
}

// rehearse is a dry run: the same choice, on a snapshot that is then dropped.
func (b *beat) rehearse(ctx context.Context) error {
	turn, err := b.turn(ctx, b.snapshot)
	if err != nil {
		return err
	}
	job, err := b.choose(turn, b.snapshot)
	if job == nil {
		return err
	}
	b.summary.Outcome = spine.Idle
	b.summary.Item = job.Item.ID
	b.summary.DryRun = true
	b.summary.Reason = fmt.Sprintf("a dry run; a beat would work on %q and reserve %s", safetext.Title(b.secrets.Scrub(job.Item.Title), 80), render.Reservation(job.Claim.Reserved))
	job.Context = b.gather(ctx, *job)
	job.Memory = instructions.Recall(b.snapshot.Spine, job.Loop, job.Assignment, decide.MayResolve)
	prompt, err := work.Prompt(*job)
	b.summary.Prompt = b.secrets.Scrub(prompt)
	return err
}

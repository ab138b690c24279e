package beat

import (
	"cmp"
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Choose reconciles the spine in memory, and offers the beat to each loop in turn. It gives the ticket of
// the first that claims an item, or else the choice that says why none did. It pushes nothing.
func Choose(t turn.Turn, view observe.View, deps Deps) (*handoff.Ticket, decide.Choice, error) {
	if choice, paused := view.Policy.Paused(t.Now); paused {
		return nil, choice, nil
	}
	if err := decide.Reconcile(t); err != nil {
		return nil, decide.Choice{}, err
	}
	ticket, choice, err := offerToLoops(t, view, deps)
	if view.Snapshot.Config.Dashboard {
		outbox.AddDashboard(t)
	}
	return ticket, choice, fault.Usage(err)
}

func offerToLoops(t turn.Turn, view observe.View, deps Deps) (*handoff.Ticket, decide.Choice, error) {
	candidates := t.Candidates()
	if id := deps.itemAskedFor(); id != "" {
		if !deps.First {
			return nil, decide.NoWork(spine.Idle, handoff.NothingReady, "only "+id+" was asked for"), nil
		}
		candidates = []turn.Turn{queue.LoopOf(t, id)}
	}
	var weightiest decide.Choice
	for _, candidate := range candidates {
		ticket, choice, err := offer(candidate, view, deps)
		if ticket != nil || err != nil {
			return ticket, decide.Choice{}, err
		}
		if choice.Outweighs(weightiest) {
			weightiest = choice
		}
	}
	return nil, weightiest, nil
}

func (r Request) itemAskedFor() string {
	if r.Issue != 0 {
		return turn.IssueID(r.Issue)
	}
	return r.Item
}

// offer gives one loop the chance to claim an item.
func offer(t turn.Turn, view observe.View, deps Deps) (*handoff.Ticket, decide.Choice, error) {
	if slices.Contains(deps.StalledLoops, t.Loop.Name) {
		why := "the loop " + t.Loop.Name + " could not go on, so it is left to the next run"
		return nil, decide.NoWork(spine.Idle, handoff.NothingReady, why), nil
	}
	choice, err := decide.Choose(t, limitsFor(t, view.Policy, deps.Engines), deps.itemAskedFor())
	if !deps.WorkUntil.IsZero() {
		choice = decide.WithinJob(choice, deps.WorkUntil.Sub(t.Now), deps.First)
	}
	if err != nil || choice.Outcome != "" {
		return nil, choice, err
	}
	snapshot := view.Snapshot
	told, err := instructions.Read(snapshot, t.Loop)
	if err != nil {
		return nil, choice, err
	}
	told = instructions.ForTask(told, snapshot.Spine, choice.Entry.ID, choice.Entry.Record.Repairs)
	told.TaskOrigin = t.Tasks().Origin(t.Spine, cmp.Or(choice.Entry.Parent, choice.Entry.ID))
	if !told.CanProve() {
		return nil, decide.CannotVerify(t, snapshot.Config.Path), nil
	}
	assignment, err := decide.Claim(t, choice, deps.Holder, deps.Event.Name)
	if err != nil {
		return nil, choice, err
	}
	ticket := &handoff.Ticket{
		Assignment:   assignment,
		Instructions: told,
		Loops:        t.Loops,
		HasGitHub:    t.Facts.GitHub,
		HasIssues:    t.Facts.HasIssues,
		BaseBranch:   snapshot.Base,
	}
	ticket.DailyCaps, ticket.LoopDailyCaps = view.Policy.DailyCaps(t.Loop.Name)
	if snapshot.Tree != nil {
		ticket.ClaimedOn = snapshot.Tree.Commit
	}
	return ticket, choice, nil
}

// limitsFor leaves out the dollar caps of a loop whose calls have no price. A dollar cap of zero still pauses it.
func limitsFor(t turn.Turn, p policy.Policy, engines *Engines) budget.Policy {
	_, paused := decide.Paused(p.Limits, t.Loop.Name, t.Now)
	prepared, ready := engines.Ready(t.Loop)
	if !paused && ready && prepared.Subscription() {
		return p.Limits.WithoutCost()
	}
	return p.Limits
}

// completeTicket adds what is known, or worth fetching, only once the claim has landed in snapshot.
func completeTicket(ctx context.Context, deps Deps, ticket handoff.Ticket, snapshot *store.Snapshot) handoff.Ticket {
	ticket.BaseCommit = snapshot.Tree.Commit
	ticket.Memory = instructions.Recall(snapshot.Spine, ticket.Loop, ticket.Assignment, inbox.MayResolve)
	if ticket.Loop.Level >= config.DraftPulls {
		ticket.Conventions = instructions.Conventions(ctx, deps.Store.Repo(), snapshot.Tree)
	}
	if deps.Forge == nil {
		return ticket
	}
	checked := ticket.BaseCommit
	if slices.Contains(ticket.Loop.Context, "checks") {
		// CI does not run on the loop's own commits, so the base's tip may have no checks.
		checked = deps.Store.Repo().LastWithout(ctx, checked, store.SkipCI, store.CopyTrailer)
	}
	ticket.Context = deps.Forge.Context(ctx, ticket.Loop.Context, ticket.BaseBranch, checked)
	return ticket
}

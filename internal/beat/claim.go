package beat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Claimed is what Claim found.
type Claimed struct {
	Ticket *handoff.Ticket // nil if there is nothing to start
	Report Report          // with an outcome if there is no ticket
	View   observe.View    // for Publish
}

// Claim reads the spine, observes GitHub, obeys the commands in comments, and then locks one item and
// reserves its budget. The push of that commit is the lock.
func Claim(ctx context.Context, deps Deps) (Claimed, error) {
	view, err := read(ctx, deps)
	if err != nil {
		return Claimed{}, err
	}
	warnings := view.Policy.Warnings
	claimed, err := claimFrom(ctx, deps, view)
	if err == nil {
		warnings = slices.Concat(warnings, queue.Warnings(claimed.View.Turn()), pullWarnings(claimed.View))
	}
	for _, warning := range warnings {
		claimed.Report = claimed.Report.withWarning(deps.Secrets, warning)
	}
	return claimed, err
}

// pullWarnings say what could not be read of the loop's pull requests.
func pullWarnings(view observe.View) spine.Problems {
	var warnings spine.Problems
	for _, series := range slices.Sorted(maps.Keys(view.Facts.Pulls)) {
		for _, message := range view.Facts.Pulls[series].Warnings {
			warnings = append(warnings, spine.Problem{Severity: spine.Warning, Code: "github", Message: message})
		}
	}
	return warnings
}

func claimFrom(ctx context.Context, deps Deps, view observe.View) (Claimed, error) {
	why, err := whyIgnoreEvent(ctx, deps, view)
	if err != nil {
		return Claimed{}, err
	}
	if why != "" {
		return nothingClaimed(view, decide.NoWork(spine.Idle, handoff.EventIgnored, why)), nil
	}
	if deps.First {
		view.Facts.Event = deps.Event.Event
	}
	if deps.Forge != nil {
		view.Facts.Comments, err = deps.Forge.Commands(ctx, view.Snapshot.Spine.Ledger, view.Snapshot.Now)
		if err != nil {
			return Claimed{}, err
		}
	}
	hasCommands := len(view.Facts.Comments.Commands) > 0
	// A paused beat looks no further, unless someone has spoken to it.
	if choice, paused := view.Policy.Paused(view.Snapshot.Now); paused && !hasCommands {
		return nothingClaimed(view, choice), nil
	}
	view.Facts, err = deps.Gather(ctx, view, deps.Issue)
	if err != nil {
		return Claimed{}, err
	}
	if deps.DryRun {
		return dryRun(ctx, deps, view)
	}
	if hasCommands {
		view, err = obeyCommands(ctx, deps, view)
		if err != nil {
			return Claimed{}, err
		}
	}
	view.Facts, err = deps.AddFeedback(ctx, view)
	if err != nil {
		return Claimed{}, err
	}
	return pushClaim(ctx, deps, view)
}

func nothingClaimed(view observe.View, choice decide.Choice) Claimed {
	return Claimed{Report: ReportOf(choice), View: view}
}

// ReportOf gives the report of a beat that starts no work.
func ReportOf(choice decide.Choice) Report {
	summary := render.Summary{Outcome: choice.Outcome, Reason: choice.Reason.Text, Item: choice.Entry.ID}
	if choice.Entry.Record != nil {
		summary.Branch = choice.Entry.Record.Target.Branch
	}
	return Report{Summary: summary, Code: choice.Reason.Code}
}

// obeyCommands records the commands in comments together with their effect.
func obeyCommands(ctx context.Context, deps Deps, view observe.View) (observe.View, error) {
	snapshot, err := deps.Store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
		t, err := view.At(snapshot).FreshTurn(ctx, deps.Store)
		if err != nil {
			return store.Change{}, err
		}
		if err := decide.Reconcile(t); err != nil {
			return store.Change{}, err
		}
		steer.ApplyComments(t)
		outbox.LeaseWrites(t, deps.Holder)
		return store.Change{Message: "obey commands"}, nil
	})
	if err != nil {
		return view, err
	}
	view = view.At(snapshot)
	// A retry may have made a closed pull request matter again.
	view.Facts, err = deps.AddReopened(ctx, view)
	if err != nil {
		return view, err
	}
	// A beat that began paused has not read these, and may now go on.
	view.Policy.Overrides.GitHub, err = deps.PolicyOnGitHub(ctx)
	return view, err
}

// preflightNeeded abandons an update that has found work. Only then, and outside the update,
// are the loop's engines readied and its work branches probed.
type preflightNeeded struct{ loop config.Loop }

func (e preflightNeeded) Error() string { return "the loop " + e.loop.Name + " is not ready" }

// pushClaim reconciles, chooses and claims in one commit.
func pushClaim(ctx context.Context, deps Deps, view observe.View) (Claimed, error) {
	probed := map[string]bool{} // by loop, and for this beat alone: a rule may have come since the last
	rules := func(snapshot *store.Snapshot) (decision[Claimed], error) {
		return decideClaim(ctx, deps, view.At(snapshot), probed)
	}
	// Most beats change nothing, which the snapshot in hand shows without another read.
	first, err := rules(view.Snapshot)
	if err == nil && !view.Snapshot.NeedsUpdate(first.change) {
		return first.value, nil
	}
	for {
		// A push that is under way is seen through, or its claim would be left to expire.
		claimed, snapshot, err := update(context.WithoutCancel(ctx), deps.Store, rules)
		if needed, isNeeded := errors.AsType[preflightNeeded](err); isNeeded {
			if err := preflight(ctx, deps, view, needed.loop); err != nil {
				return Claimed{}, err
			}
			probed[needed.loop.Name] = true
			continue
		}
		if err != nil {
			return Claimed{}, err
		}
		claimed.View = claimed.View.At(snapshot)
		if claimed.Ticket != nil {
			deps.announce(*claimed.Ticket)
			claimed.Ticket = new(completeTicket(ctx, deps, *claimed.Ticket, snapshot))
		}
		return claimed, nil
	}
}

// decideClaim applies the rules that come before work to one snapshot.
func decideClaim(
	ctx context.Context, deps Deps, view observe.View, probed map[string]bool,
) (decided decision[Claimed], err error) {
	snapshot := view.Snapshot
	if snapshot.Spine.Ledger.Claim(deps.BeatID) != nil {
		return decision[Claimed]{alreadyMade: true}, nil
	}
	if ctx.Err() != nil {
		return decided, context.Cause(ctx)
	}
	view.Policy, err = policy.Read(snapshot, view.Policy.Overrides)
	if err != nil {
		return decided, err
	}
	t, err := view.FreshTurn(context.WithoutCancel(ctx), deps.Store)
	if err != nil {
		return decided, err
	}
	change := policy.CreateIfMissing(snapshot, deps.Project)
	change.Message = cmp.Or(change.Message, "reconcile")
	ticket, choice, err := Choose(t, view, deps)
	if err != nil {
		return decided, err
	}
	claimed := Claimed{Ticket: ticket, View: view}
	if ticket == nil {
		claimed.Report = ReportOf(choice)
	} else if _, ready := deps.Engines.Ready(ticket.Loop); (ready || deps.IsClaimStep) && probed[ticket.Loop.Name] {
		change.Message = "claim " + safetext.Title(ticket.Item.ID, 50)
	} else {
		return decided, preflightNeeded{ticket.Loop}
	}
	outbox.LeaseWrites(t, deps.Holder)
	return decision[Claimed]{change: change, value: claimed}, nil
}

func (d Deps) announce(ticket handoff.Ticket) {
	title := safetext.Title(ticket.Item.Title, 80)
	line := fmt.Sprintf("%s: %s (reserved %s)", ticket.Item.ID, title, render.Reservation(ticket.Claim.Reserved))
	fmt.Fprintln(d.Log, safetext.Terminal(d.Secrets.Scrub(line)))
}

// dryRun makes the same choice as a beat, on a snapshot that is then dropped.
func dryRun(ctx context.Context, deps Deps, view observe.View) (Claimed, error) {
	t, err := view.FreshTurn(ctx, deps.Store)
	if err != nil {
		return Claimed{}, err
	}
	ticket, choice, err := Choose(t, view, deps)
	if ticket == nil {
		return nothingClaimed(view, choice), err
	}
	prompt, err := work.Prompt(completeTicket(ctx, deps, *ticket, view.Snapshot))
	title := safetext.Title(deps.Secrets.Scrub(ticket.Item.Title), 80)
	reserved := render.Reservation(ticket.Claim.Reserved)
	summary := render.Summary{
		Outcome: spine.Idle,
		Reason:  fmt.Sprintf("a dry run; a beat would work on %q and reserve %s", title, reserved),
		Item:    ticket.Item.ID,
		Prompt:  deps.Secrets.Scrub(prompt),
		DryRun:  true,
	}
	return Claimed{Report: Report{Summary: summary}, View: view}, err
}

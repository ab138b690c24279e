package beat

import (
	"cmp"
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// forfeit frees a claim that has no result to settle it with.
func forfeit(
	ctx context.Context, deps Deps, ticket handoff.Ticket, why handoff.Reason,
) (Report, *store.Snapshot, error) {
	why.Text = turn.Shorten(safetext.OneLine(deps.Secrets.Scrub(why.Text)))
	ctx = context.WithoutCancel(ctx)
	rules := func(snapshot *store.Snapshot) (decided decision[decide.Settlement], err error) {
		t, err := viewOfTicket(ticket, snapshot).FreshTurn(ctx, deps.Store)
		if err != nil {
			return decided, err
		}
		settled, isNew, err := decide.Forfeit(t, ticket.Claim.ID, why)
		if err != nil || !isNew {
			return decision[decide.Settlement]{alreadyMade: true}, err
		}
		outbox.LeaseWrites(t, deps.Holder)
		message := fmt.Sprintf("%s %s", settled.Outcome, safetext.Title(ticket.Item.ID, 50))
		return decision[decide.Settlement]{change: store.Change{Message: message}, value: settled}, nil
	}
	settled, snapshot, err := update(ctx, deps.Store, rules)
	if err != nil {
		const consequence = "that could not be recorded, so a later beat will charge the reservation"
		return Report{}, nil, fmt.Errorf("%s; %s: %w", why.Text, consequence, err)
	}
	summary := render.Summary{Outcome: settled.Outcome, Item: ticket.Item.ID, Spend: ticket.Claim.Reserved}
	if settled.Outcome == "" { // The claim has been settled or released before.
		settled = decide.SettledBefore(snapshot.Spine, ticket.Claim.ID)
		summary.Outcome = cmp.Or(settled.Outcome, spine.Failed)
		summary.Branch = settled.Branch
		summary.Spend = budget.Spend{}
	}
	if summary.Outcome != spine.Proposed {
		summary.Reason = cmp.Or(settled.Reason.Text, why.Text)
	}
	return Report{Summary: summary, Code: settled.Reason.Code}, snapshot, nil
}

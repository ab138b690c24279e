package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// planInParts has an item that caps keep stopping planned again. The work so far stays as it is.
func (m *maker) planInParts(ctx context.Context, d draft) (draft, error) {
	planned, err := m.writePlan(ctx, d)
	if err != nil {
		return d, err
	}
	d.plan = planned.plan
	d.Warnings = planned.Warnings
	return d, m.discardWrites(ctx)
}

// endInParts ends the work of an item whose plan has parts. A person asked for the whole, so they need no approval,
// but the plan's questions still meet their gate.
func endInParts(loop config.Loop, d draft) error {
	if err := passGapsGate(loop, d); err != nil {
		return err
	}
	return &ending{
		outcome: spine.Reported,
		code:    handoff.SplitInParts,
		reason:  fmt.Sprintf("it is too large for one beat, so it is done in %d parts", len(d.plan.Parts)),
		next:    handoff.TryAgainFree,
		keep:    toResume,
		parts:   d.plan.Parts,
	}
}

// partsOf gives the parts that count. One part is the item itself.
func partsOf(ticket *handoff.Ticket, answer engine.Answer) []string {
	parts := slices.DeleteFunc(slices.Clone(answer.Parts), func(text string) bool { return text == "" })
	if !ticket.MaySplit || len(parts) < 2 {
		return nil
	}
	if len(parts) > handoff.MostParts { // What it names beyond that joins the last part.
		const last = handoff.MostParts - 1
		parts = append(parts[:last], strings.Join(parts[last:], "\n"))
	}
	return parts
}

package meter

import (
	"cmp"
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
)

// Output limits, in tokens.
const (
	usefulOutput  = 2_048      // a call that cannot have this much, or all it asks for, is refused
	ampleOutput   = 16_000     // a call waits for those in flight rather than make do with less
	assumedOutput = 32_000     // for a request without a limit, to a model whose maximum is unknown
	mostOutput    = 10_000_000 // beyond any model
)

// hold is the worst case of a call in flight.
type hold struct {
	use
	request *request
	price   price
	output  int64 // the limit that the call is sent with
	ifCut   *Stop // set if that limit is the meter's doing
}

// admit holds a call's worst case. It waits while only other holds stand in
// the way. It gives neither a hold nor a refusal if the caller has gone.
func (s *Session) admit(ctx context.Context, r *request) (*hold, *Stop) {
	for {
		s.meter.mu.Lock()
		h, refusal := s.tryHold(r)
		settled := s.meter.settled
		s.meter.mu.Unlock()
		if h != nil || refusal != nil {
			return h, refusal
		}
		select {
		case <-settled:
		case <-s.stopped:
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func (s *Session) tryHold(r *request) (*hold, *Stop) {
	if s.usage.Stop != nil || s.life.Err() != nil {
		return nil, s.usage.Stop
	}
	a := &s.meter.allowance
	input := s.meter.history.bound(r.outline)
	price, warning := s.meter.prices.of(r.model)
	s.warn(warning)
	s.warn(r.warnings...)
	worst := func(output int64) use { return use{price.worst(input, output, r.hourCache, r.regional), 1} }
	wanted := min(cmp.Or(r.limit, price.maxOutput, assumedOutput), mostOutput)
	floor := min(wanted, usefulOutput)
	output := a.room(worst, wanted, a.held)
	squeezedByOthers := a.held.calls > 0 && output < min(wanted, ampleOutput)
	switch {
	case squeezedByOthers && output < max(floor, a.room(worst, wanted, use{})): // Waiting for them would help.
		return nil, nil
	case output < floor:
		s.stop(noRoom(*a, worst(floor)))
		return nil, s.usage.Stop
	}
	h := &hold{use: worst(output), request: r, price: price, output: output}
	if output < wanted {
		limit, _ := a.passedBy(a.held.plus(worst(output + 1)))
		h.ifCut = stopAtLimit(Truncated, limit, cutShort(output)+", all that "+limit.Cap+" left room for")
	} else if r.limit == 0 && price.maxOutput == 0 {
		h.ifCut = &Stop{
			Cause: Truncated,
			Message: cutShort(output) + ", the limit for a model whose maximum is unknown; " +
				"choose a listed model, or split the work into smaller items",
		}
	}
	a.held = a.held.plus(h.use)
	s.holds[h] = true
	return h, nil
}

func noRoom(a allowance, least use) *Stop {
	limit, _ := a.passedBy(least)
	return stopAtLimit(Cap, limit, fmt.Sprintf(
		"%s has no room for another model call, which could take %s tokens and %s on top of the %s and %s spent",
		limit.Cap, least.Tokens, least.Cost, a.spent.Tokens, a.spent.Cost))
}

func cutShort(output int64) string {
	return fmt.Sprintf("an answer was cut short at %s tokens", budget.Tokens(output))
}

// release ends a hold without charge, and reports whether it was still open.
func (s *Session) release(h *hold) bool {
	if !s.holds[h] {
		return false
	}
	delete(s.holds, h)
	m := s.meter
	m.allowance.held = use{m.allowance.held.Beyond(h.Spend), m.allowance.held.calls - 1}
	close(m.settled)
	m.settled = make(chan struct{})
	return true
}

// settle replaces a hold with what the call cost. Without final usage that is
// the whole hold, or what was reported so far if that is more.
func (s *Session) settle(h *hold, t tally) {
	if !s.release(h) {
		return
	}
	r := h.request
	if r.hourCache && !t.lifetimes {
		t.hourWrites = t.CacheWrite
	}
	spend := h.price.spend(t.bill)
	excess := spend.Beyond(h.Spend)
	if excess != (budget.Spend{}) {
		s.warn("the provider billed a call for more than its worst case, so the cap may be passed")
	}
	if t.final && t.Counts != (Counts{}) {
		s.meter.history.learn(r.outline, t.prompt())
	} else {
		spend = h.Plus(excess)
		s.warn("a model call ended without reporting its usage, and was charged its worst case")
	}
	if t.truncated && h.ifCut != nil {
		s.stop(h.ifCut)
	}
	s.charge(r.model, use{spend, 1})
}

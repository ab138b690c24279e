package meter

import (
	"cmp"
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
)

// Output limits, in tokens.
const (
	usefulOutput = 2_048      // a call that cannot have this much, or all it asks for, is refused
	ampleOutput  = 16_000     // a call waits for those in flight rather than make do with less
	turnOutput   = 32_000     // enough for a turn; more would starve parallel calls, and count against rate limits
	mostOutput   = 10_000_000 // beyond any model
)

// hold is the worst case of a call in flight.
type hold struct {
	use
	request *request
	price   price
	input   int64 // the bound on its input
	output  int64 // the limit that the call is sent with
	ifCut   *Stop // set if that limit is the meter's doing
}

// admit holds a call's worst case. It waits while only other holds stand in the way, and has the
// input counted before it makes do with less. It gives neither a hold nor a refusal if the caller has gone.
func (s *Session) admit(ctx context.Context, r *request, count func(*request) int64) (*hold, *Stop) {
	for {
		s.meter.mu.Lock()
		d := s.demand(r)
		if s.isWorthCounting(d) {
			s.meter.mu.Unlock()
			r.countAsked = true
			r.counted = count(r)
			continue
		}
		h, refusal := s.tryHold(d)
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

// demand is what a call asks of the allowance.
type demand struct {
	request *request
	price   price
	input   int64
	asked   int64 // the output that the client would allow
	wanted  int64 // the output that the meter would
}

func (s *Session) demand(r *request) demand {
	price, warning := s.meter.prices.of(r.model)
	s.warn(warning)
	d := demand{request: r, price: price, input: s.meter.inputBound(r)}
	d.asked = min(cmp.Or(r.limit, price.maxOutput, turnOutput), mostOutput)
	d.wanted = d.asked
	if !s.meter.longAnswers {
		d.wanted = min(d.asked, turnOutput)
	}
	return d
}

func (d demand) worst(output int64) use {
	return use{d.price.worst(d.input, output, d.request.hourCache, d.request.maySurcharge()), 1}
}

// isWorthCounting is true of a call that would wait, be refused or have its output limit
// lowered, which a tighter bound on its input could spare it.
func (s *Session) isWorthCounting(d demand) bool {
	if s.usage.Stop != nil || !d.request.mayCount() {
		return false
	}
	a := s.meter.allowance
	return a.room(d.worst, d.wanted, a.held) < d.wanted
}

func (s *Session) tryHold(d demand) (*hold, *Stop) {
	if s.usage.Stop != nil || s.life.Err() != nil {
		return nil, s.usage.Stop
	}
	r := d.request
	s.warn(r.warnings...)
	a := &s.meter.allowance
	floor := min(d.wanted, usefulOutput)
	output := a.room(d.worst, d.wanted, a.held)
	squeezedByOthers := a.held.calls > 0 && output < min(d.wanted, ampleOutput)
	switch {
	case squeezedByOthers && output < max(floor, a.room(d.worst, d.wanted, use{})): // Waiting for them would help.
		return nil, nil
	case output < floor:
		s.stop(noRoom(*a, d.worst(floor)))
		return nil, s.usage.Stop
	}
	h := &hold{use: d.worst(output), request: r, price: d.price, input: d.input, output: output}
	if output < d.wanted {
		limit, _ := a.passedBy(a.held.plus(d.worst(output + 1)))
		h.ifCut = stopAtLimit(Truncated, limit, cutShort(output)+", all that "+limit.Cap+" left room for")
	} else if output != r.limit && output != d.price.maxOutput {
		h.ifCut = &Stop{
			Cause:   Truncated,
			Message: cutShort(output) + ", the limit for one turn; split the work into smaller items",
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

// settle replaces a hold with what the call cost. Without complete usage that is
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
	switch {
	case !t.isComplete():
		spend = h.Plus(excess)
		s.warn("a model call ended without reporting its usage, and was charged its worst case")
	case t.Counts == (Counts{}):
		return // It failed before anything was billed, as a call with an HTTP error does.
	default:
		s.meter.learn(h, t)
	}
	s.noteAnswer(h, t)
	s.itemize(Charge{Model: r.model, Counts: t.Counts, Spend: spend})
	s.charge(r.model, use{spend, 1})
}

// learn takes from a call's bill what tightens later holds, or shows that they must not be tightened.
func (m *Meter) learn(h *hold, t tally) {
	r := h.request
	if t.final {
		m.history.learn(r.outline, t.prompt())
	}
	if r.counted > 0 && t.prompt() > h.input {
		r.endpoint.cannotCount = true
	}
	if r.region == "" && t.region != "" {
		r.endpoint.noSurcharge = t.region == "global"
	}
}

// noteAnswer takes in whether a call gave a whole answer. After one that a cap cut short there is
// no room for a better one. After one that only turnOutput cut, the agent may try again without it.
func (s *Session) noteAnswer(h *hold, t tally) {
	cutByMeter := t.truncated && h.ifCut != nil
	switch {
	case cutByMeter && h.ifCut.Limit.Cap != "":
		s.stop(h.ifCut)
	case cutByMeter:
		s.meter.longAnswers = true
		s.noteSetback(h.request, h.ifCut)
	case !t.failed && (t.finished || t.final):
		s.noteRecovery(h.request)
	}
}

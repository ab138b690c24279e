package meter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// Cause is why an engine has to stop.
type Cause string

// The causes.
const (
	Cap         Cause = "cap"         // too little of the allowance is left
	Truncated   Cause = "truncated"   // the meter's output limit cut an answer short
	Rejected    Cause = "rejected"    // the provider refuses the key
	SpendLimit  Cause = "spend limit" // the account's credit is used up, or it is at a limit set at the provider
	UsageLimit  Cause = "usage limit" // a subscription allows no more until its reset
	ModelGone   Cause = "model gone"  // the provider does not serve the model
	Unavailable Cause = "unavailable" // a rate limit or an outage persists
)

// Stop says why a session ended early, and what to do about it.
type Stop struct {
	Cause   Cause
	Message string
	Limit   budget.Limit // the limit that stopped the call or cut its answer short, if one did
	Advice  string       // the end of Message that says to raise Limit, or ""
	Resets  time.Time    // when a UsageLimit ends
}

// Usage is the account of one session.
type Usage struct {
	Spend    budget.Spend
	Model    string   // the one that cost most
	Calls    int      // those that were charged
	Charges  []Charge // the first mostCharges of those
	Stop     *Stop
	Warnings []string
}

// Charge is what one model call was charged.
type Charge struct {
	Model  string
	Counts Counts // as reported, which a call that was cut off may not have done
	Spend  budget.Spend
}

const mostCharges = 500

// mostWarnings keeps an agent from filling the record with them.
const mostWarnings = 20

// Session meters one engine call.
type Session struct {
	meter   *Meter
	key     string
	stopped chan struct{}
	life    context.Context
	end     context.CancelFunc

	usage        Usage
	byModel      map[string]budget.Spend
	holds        map[*hold]bool
	outage       *Stop // set while the latest call failed through no fault of its own
	failingSince time.Time

	// A setback ends the engine call badly unless the agent gets past it, as one
	// does whose nested agent asked for a model that is gone.
	setback       *Stop
	setbackInTurn bool // it befell one of the agent's turns, and not a side call
	tookTurn      bool // a turn has been answered
}

// Key is the stand-in for every provider's key. It is valid until Close.
func (s *Session) Key() string { return s.key }

// URL is the base URL that the provider's clients expect, or "" if the meter has no key for it.
func (s *Session) URL(p Provider) string {
	switch _, ok := s.meter.endpoints[p]; {
	case !ok:
		return ""
	case p == OpenAI:
		return s.meter.url + "/v1"
	}
	return s.meter.url
}

// Stopped is closed when the engine must be ended now.
func (s *Session) Stopped() <-chan struct{} { return s.stopped }

// Record charges one call that bypassed the proxy: the stated cost if there is
// one, else the model's rates. It stops the session once the allowance is passed.
func (s *Session) Record(model string, t Counts, stated budget.MicroUSD) {
	if t == (Counts{}) && stated <= 0 {
		return
	}
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	price, warning := s.meter.prices.of(model)
	spend := price.spend(bill{Counts: t})
	if stated > 0 {
		spend.Cost = stated
	} else {
		s.warn(warning)
	}
	s.itemize(Charge{Model: model, Counts: t, Spend: spend})
	s.charge(model, use{spend, 1})
}

// ChargeRest charges all that is left of the allowance, for an engine whose usage is unknown.
func (s *Session) ChargeRest() {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	a := s.meter.allowance
	s.charge("", use{Spend: a.grant.Reserved().Beyond(a.spent.Plus(a.held.Spend))})
}

// StopAtCostCap stops the session of a CLI that has, by its own count, spent all that CostLeft gave.
func (s *Session) StopAtCostCap() {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	limit := withName(s.meter.allowance.grant.Cost, "the cost cap")
	s.stop(stopAtLimit(Cap, limit, limit.Cap+" is used up, by the agent's own count"))
}

// Close ends the calls in flight, charges their holds, and gives the account.
func (s *Session) Close() Usage {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	s.end()
	delete(s.meter.sessions, s.key)
	for h := range s.holds {
		s.settle(h, tally{})
	}
	usage := s.usage
	usage.Model = s.dearestModel()
	usage.Stop = cmp.Or(usage.Stop, s.outage, s.setback)
	return usage
}

// locked runs one of the methods below, which all need the meter's lock.
func (s *Session) locked(f func()) {
	s.meter.mu.Lock()
	defer s.meter.mu.Unlock()
	f()
}

func (s *Session) dearestModel() string {
	if len(s.byModel) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(s.byModel)), func(a, b string) int {
		x := s.byModel[a]
		y := s.byModel[b]
		return cmp.Or(cmp.Compare(x.Cost, y.Cost), cmp.Compare(x.Tokens, y.Tokens))
	})
}

func (s *Session) itemize(c Charge) {
	if len(s.usage.Charges) < mostCharges {
		s.usage.Charges = append(s.usage.Charges, c)
	}
}

func (s *Session) charge(model string, u use) {
	a := &s.meter.allowance
	a.spent = a.spent.plus(u)
	s.usage.Spend = s.usage.Spend.Plus(u.Spend)
	s.usage.Calls += int(u.calls)
	if model != "" {
		s.byModel[model] = s.byModel[model].Plus(u.Spend)
	}
	if limit, passed := a.passedBy(use{}); passed {
		s.stop(stopAtLimit(Cap, limit, limit.Cap+" was passed"))
	}
}

// stop keeps the first reason.
func (s *Session) stop(why *Stop) {
	if s.usage.Stop == nil {
		s.usage.Stop = why
		close(s.stopped)
	}
}

func (s *Session) warn(warnings ...string) {
	for _, w := range warnings {
		if w != "" && len(s.usage.Warnings) < mostWarnings && !slices.Contains(s.usage.Warnings, w) {
			s.usage.Warnings = append(s.usage.Warnings, w)
		}
	}
}

// noteOutcome takes in how the provider dealt with a call; nil means that it is
// working. An outage is left to the engine's retries until the meter's patience runs out.
func (s *Session) noteOutcome(failure *Stop) {
	switch {
	case s.life.Err() != nil:
	case failure == nil:
		s.outage = nil
	case failure.Cause != Unavailable:
		s.stop(failure)
	default:
		if s.outage == nil {
			s.failingSince = time.Now()
		}
		s.outage = failure
		if time.Since(s.failingSince) > s.meter.patience {
			s.stop(failure)
		}
	}
}

// noteSetback keeps a failure for Close to report. One of a side call matters little once the agent is at work.
func (s *Session) noteSetback(r *request, why *Stop) {
	isTurn := r.offersTools()
	if !isTurn && (s.tookTurn || s.setbackInTurn) {
		s.warn(why.Message)
		return
	}
	s.setback = why
	s.setbackInTurn = isTurn
}

// noteRecovery takes in an answer. One to a side call does not make up for a turn that failed.
func (s *Session) noteRecovery(r *request) {
	isTurn := r.offersTools()
	s.tookTurn = s.tookTurn || isTurn
	if s.setback != nil && (isTurn || !s.setbackInTurn) {
		s.warn(s.setback.Message)
		s.setback = nil
		s.setbackInTurn = false
	}
}

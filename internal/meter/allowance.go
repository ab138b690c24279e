package meter

import (
	"cmp"
	"sort"

	"github.com/loopbeat/loopbeat/budget"
)

// stopAtLimit is a stop that raising the limit would have avoided.
func stopAtLimit(cause Cause, limit budget.Limit, what string) *Stop {
	const advice = "; raise it, or split the work into smaller items"
	return &Stop{Cause: cause, Message: what + advice, Limit: limit, Advice: advice}
}

// use is an amount of the three things that the meter limits.
type use struct {
	budget.Spend
	calls int64
}

func (u use) plus(v use) use { return use{u.Plus(v.Spend), u.calls + v.calls} }

// allowance is a grant, what has been charged to it, and what calls in flight hold.
type allowance struct {
	grant       budget.Grant
	spent, held use
}

// passedBy gives a limit that the extra use would pass, if there is one. Its Cap is never empty.
func (a allowance) passedBy(extra use) (limit budget.Limit, passed bool) {
	total := a.spent.plus(extra)
	switch {
	case exceeds(int64(total.Cost), a.grant.Cost):
		return withName(a.grant.Cost, "the cost cap"), true
	case exceeds(int64(total.Tokens), a.grant.Tokens):
		return withName(a.grant.Tokens, "the token cap"), true
	case exceeds(total.calls, a.grant.Calls):
		return withName(a.grant.Calls, "the cap on calls"), true
	}
	return budget.Limit{}, false
}

func exceeds(amount int64, limit budget.Limit) bool { return limit.Value > 0 && amount > limit.Value }

func withName(limit budget.Limit, fallback string) budget.Limit {
	limit.Cap = cmp.Or(limit.Cap, fallback)
	return limit
}

// room is the largest output limit, up to most, at which a call's worst case
// fits beside other use. It is -1 if the input alone does not fit.
func (a allowance) room(worst func(output int64) use, most int64, beside use) int64 {
	tooMuch := func(output int) bool {
		_, passed := a.passedBy(beside.plus(worst(int64(output))))
		return passed
	}
	if !tooMuch(int(most)) {
		return most
	}
	return int64(sort.Search(int(most), tooMuch)) - 1
}

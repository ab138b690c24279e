package meter

import (
	"cmp"
	"sort"

	"github.com/loopbeat/loopbeat/budget"
)

const raiseIt = "; raise it, or split the work into smaller items"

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

// passedBy names a cap that the extra use would pass, or gives "".
func (a allowance) passedBy(extra use) string {
	total := a.spent.plus(extra)
	over := func(l budget.Limit, n int64) bool { return l.Value > 0 && n > l.Value }
	switch g := a.grant; {
	case over(g.Cost, int64(total.Cost)):
		return cmp.Or(g.Cost.Cap, "the cost cap")
	case over(g.Tokens, int64(total.Tokens)):
		return cmp.Or(g.Tokens.Cap, "the token cap")
	case over(g.Calls, total.calls):
		return cmp.Or(g.Calls.Cap, "the cap on calls")
	}
	return ""
}

// room is the largest output limit, up to most, at which a call's worst case
// fits beside other use. It is -1 if the input alone does not fit.
func (a allowance) room(worst func(output int64) use, most int64, beside use) int64 {
	tooMuch := func(output int) bool { return a.passedBy(beside.plus(worst(int64(output)))) != "" }
	if !tooMuch(int(most)) {
		return most
	}
	return int64(sort.Search(int(most), tooMuch)) - 1
}

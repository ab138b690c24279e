package policy

import (
	"maps"

	"github.com/loopbeat/loopbeat/budget"
)

// DailyCaps gives the daily caps that a loop shares with all others, and its own. A figure of 0 is no cap.
func (p Policy) DailyCaps(loop string) (shared, own budget.Total) {
	ownCaps := p.Limits.Loops[loop]
	sharedCaps := p.Limits.For(loop) // for the defaults that apply
	maps.DeleteFunc(sharedCaps, func(key budget.Key, limit budget.Cap) bool { return limit == ownCaps[key] })
	maps.Copy(sharedCaps, p.Limits.Caps)
	return Daily(sharedCaps), Daily(ownCaps)
}

// Daily gives the daily ones among some caps, as the total that would reach them.
func Daily(caps budget.Caps) (total budget.Total) {
	total.Tokens = budget.Tokens(caps[budget.DailyTokens].Value)
	total.Cost = budget.MicroUSD(caps[budget.DailyCost].Value)
	total.Runs = caps[budget.DailyRuns].Value
	return total
}

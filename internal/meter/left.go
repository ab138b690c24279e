package meter

import "github.com/loopbeat/loopbeat/budget"

// CostLeft is the money that the beat may still spend. It is false where no cap on cost applies.
// A conversation cannot spend the last of it: each call needs room for a miss of the cache.
func (m *Meter) CostLeft() (left budget.MicroUSD, capped bool) {
	grant := m.allowance.grant
	return grant.Reserved().Beyond(m.Spent()).Cost, grant.Cost.Value > 0
}

// TokensLeft is what the beat may still use of its cap on tokens. It is false where there is none.
func (m *Meter) TokensLeft() (left budget.Tokens, capped bool) {
	grant := m.allowance.grant
	return grant.Reserved().Beyond(m.Spent()).Tokens, grant.Tokens.Value > 0
}

// TokensFor is the number of tokens that an amount adds to a conversation with a model, at most.
// It is false for a model that costs nothing.
func (m *Meter) TokensFor(model string, amount budget.MicroUSD) (tokens budget.Tokens, priced bool) {
	price, _ := m.prices.of(model) // A call to the model gives the warning.
	if price.CacheWrite == 0 {
		return 0, false
	}
	return budget.Tokens(float64(amount) / float64(price.CacheWrite) * 1e6), true
}

// HasListPrice reports whether a model is charged at its provider's published rates,
// so that a CLI's own account of the cost agrees with the meter's.
func (m *Meter) HasListPrice(model string) bool {
	price, listed := m.prices.models[model]
	return listed && !price.overridden
}

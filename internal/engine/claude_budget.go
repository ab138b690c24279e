package engine

import (
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
)

// remindClaudeOfBudget has Claude Code tell its model what is left, after each tool result.
// Left to itself, it tells some models that 15,000,000 tokens remain.
func remindClaudeOfBudget(inv *invocation) {
	tokens, tokensCapped := inv.Meter.TokensLeft()
	cost, costCapped := inv.Meter.CostLeft()
	if inv.login != nil && inv.login.subscription {
		costCapped = false
	}
	// The CLI counts dollars by its own prices, and ends the run by them.
	if costCapped && inv.Meter.HasListPrice(inv.model) {
		inv.args = append(inv.args, fmt.Sprintf("--max-budget-usd=%.6f", float64(cost)/float64(budget.Dollar)))
	}
	if affordable, priced := inv.Meter.TokensFor(inv.model, cost); costCapped && priced {
		if !tokensCapped || affordable < tokens {
			tokens = affordable
		}
		tokensCapped = true
	}
	if tokensCapped {
		inv.env = append(inv.env, fmt.Sprintf("CLAUDE_CODE_TOTAL_TOKENS_REMINDER_BUDGET=%d", max(1, int64(tokens))))
	}
}

package render

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
)

// tokensAndCost shows tokens and dollars.
func tokensAndCost(spend budget.Spend) string {
	return spend.Tokens.String() + " tokens, " + spend.Cost.String()
}

// Reservation shows what a claim holds. A unit that has no cap is not reserved.
func Reservation(reserved budget.Spend) string {
	switch {
	case reserved.Cost == 0:
		return reserved.Tokens.String() + " tokens"
	case reserved.Tokens == 0:
		return reserved.Cost.String()
	}
	return tokensAndCost(reserved)
}

// Count shows a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func bar(part, whole int64, width int) string {
	filled := 0
	if whole > 0 && part > 0 {
		filled = max(1, min(width, int(float64(part)/float64(whole)*float64(width)+0.5)))
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

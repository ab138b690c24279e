package meter

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
)

func TestAStopAtACapCarriesTheLimitAndTheAdvice(t *testing.T) {
	tokens := budget.Limit{Value: 10, Cap: "daily_max_tokens of 10", Key: budget.DailyTokens}
	cost := budget.Limit{Value: int64(budget.Dollar), Cap: "per_run_max_cost_usd of $1", Key: budget.RunCost}
	m, err := Start(Options{Grant: budget.Grant{Tokens: tokens, Cost: cost}})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	session := m.Open()
	session.Record("any", Counts{Input: 11}, 1)
	for want, stop := range map[string]*Stop{" was passed": session.Close().Stop, " is used up": m.Exhausted()} {
		if stop == nil || stop.Limit != tokens {
			t.Fatalf("got %+v", stop)
		}
		if got := strings.TrimSuffix(stop.Message, stop.Advice); got != tokens.Cap+want {
			t.Errorf("without its advice, the message is %q", got)
		}
	}
}

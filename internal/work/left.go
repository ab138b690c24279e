package work

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
)

// left is what a beat may still use. Money and tokens are zero where no cap applies.
type left struct {
	budget.Spend
	time time.Duration
}

func granted(grant budget.Grant) left { return left{Spend: grant.Reserved(), time: grant.Duration()} }

// tellLeft gives what the beat has left now, for a role's prompt.
func (c caller) tellLeft(ctx context.Context, role engine.Role) engine.Left {
	l := granted(c.ticket.Grant)
	l.Spend = l.Beyond(c.meter.Spent())
	if deadline, has := ctx.Deadline(); has {
		l.time = time.Until(deadline)
	}
	return l.tell(role, c.ticket.Loop.Level, time.Now())
}

// tell keeps a quarter back, so that an agent can wrap up and its work can be proved.
// A planner is given only a quarter, since the work itself is yet to come.
func (l left) tell(role engine.Role, level config.Level, now time.Time) engine.Left {
	share := l.quarters(3)
	if role == engine.Plan && level != config.PlanOnly {
		share = l.quarters(1)
	}
	return engine.Left{All: l.words(), Share: share.words(), Until: now.Add(share.time).UTC().Format(time.TimeOnly)}
}

func (l left) quarters(n int64) left {
	l.Cost = l.Cost / 4 * budget.MicroUSD(n)
	l.Tokens = l.Tokens / 4 * budget.Tokens(n)
	l.time = l.time / 4 * time.Duration(n)
	return l
}

func (l left) words() string {
	var amounts []string
	if cents := l.Cost / (budget.Dollar / 100); l.Cost > 0 {
		amounts = append(amounts, fmt.Sprintf("$%d.%02d", cents/100, cents%100))
	}
	if l.Tokens > 0 {
		amounts = append(amounts, fmt.Sprintf("%d tokens", l.Tokens))
	}
	span := fmt.Sprintf("%d minutes", l.time/time.Minute)
	if l.time < 2*time.Minute {
		span = fmt.Sprintf("%d seconds", max(0, l.time/time.Second))
	}
	if len(amounts) == 0 {
		return span
	}
	return strings.Join(amounts, ", ") + " and " + span
}

package budget

import (
	"fmt"
	"time"
)

// Charge is spend that counts toward the caps.
type Charge struct {
	At    time.Time
	Loop  string // empty where the record names none: it then counts toward every loop
	Item  string
	Spend Spend
	Runs  int64
}

// Total is what was spent in a window.
type Total struct {
	Spend
	Runs int64 `json:"runs"`
}

// Spent is what counts against the caps at one moment.
type Spent struct {
	Daily  Total `json:"daily"`
	Weekly Total `json:"weekly"`
}

const day = 24 * time.Hour

// WeekStart is the earliest moment at which a charge still counts: the week is
// today, in UTC, and the six days before.
func WeekStart(now time.Time) time.Time { return now.UTC().Truncate(day).Add(-6 * day) }

// Sum adds up the charges of one loop, or of all if loop is empty. Future dates count today.
func Sum(charges []Charge, loop string, now time.Time) Spent {
	var spent Spent
	today := now.UTC().Truncate(day)
	week := WeekStart(now)
	for _, charge := range charges {
		if loop != "" && charge.Loop != "" && charge.Loop != loop {
			continue
		}
		if !charge.At.Before(week) {
			spent.Weekly = Total{spent.Weekly.Plus(charge.Spend), spent.Weekly.Runs + charge.Runs}
		}
		if !charge.At.Before(today) {
			spent.Daily = Total{spent.Daily.Plus(charge.Spend), spent.Daily.Runs + charge.Runs}
		}
	}
	return spent
}

// Against is the spend that counts toward a cap; per-run caps have none.
func (s Spent) Against(key Key) int64 {
	return map[Key]int64{
		DailyTokens: int64(s.Daily.Tokens), DailyCost: int64(s.Daily.Cost), DailyRuns: s.Daily.Runs,
		WeeklyTokens: int64(s.Weekly.Tokens), WeeklyCost: int64(s.Weekly.Cost),
	}[key]
}

// Limit is how much of one unit a beat may use. The zero Limit limits nothing.
type Limit struct {
	Value int64
	Cap   string // the cap behind it, with its source, for messages
	Key   Key    // of that cap
}

// Grant is what one beat may use.
type Grant struct {
	Tokens  Limit
	Cost    Limit // in MicroUSD
	Seconds Limit
	Calls   Limit // model calls
}

// Reserved is what the beat is charged if it never reports back.
func (g Grant) Reserved() Spend {
	return Spend{Tokens: Tokens(g.Tokens.Value), Cost: MicroUSD(g.Cost.Value)}
}

// Duration is the time cap. It stops at a year, which a time.Duration can hold.
func (g Grant) Duration() time.Duration {
	return time.Duration(min(g.Seconds.Value, 365*24*3600)) * time.Second
}

// window is a set of caps and the spend that counts toward them.
type window struct {
	caps  Caps
	spent Spent
}

// Reserve grants a beat its per-run caps, or what is left of the day or week if
// that is less. It gives a refusal instead where too little is left to be useful.
func (p Policy) Reserve(loop string, charges []Charge, now time.Time) (grant Grant, refusal string) {
	grant, refused := p.reserve(loop, charges, now)
	return grant, refused.text
}

// RefusedBy gives the cap for which Reserve refuses, or "" if it does not.
func (p Policy) RefusedBy(loop string, charges []Charge, now time.Time) Key {
	_, refused := p.reserve(loop, charges, now)
	return refused.key
}

// refusal is the cap that leaves too little for a beat. The zero refusal refuses nothing.
type refusal struct {
	key  Key
	text string
}

func (p Policy) reserve(loop string, charges []Charge, now time.Time) (Grant, refusal) {
	windows := []window{{p.shared(loop), Sum(charges, "", now)}, {p.Loops[loop], Sum(charges, loop, now)}}
	for _, w := range windows {
		if limit, set := w.caps[DailyRuns]; set && w.spent.Daily.Runs >= limit.Value {
			return Grant{}, refusal{DailyRuns, w.caps.describe(DailyRuns) + " is used up"}
		}
	}
	caps := p.For(loop)
	tokens, refused := share(caps, windows, RunTokens, DailyTokens, WeeklyTokens)
	if refused.key != "" {
		return Grant{}, refused
	}
	cost, refused := share(caps, windows, RunCost, DailyCost, WeeklyCost)
	if refused.key != "" {
		return Grant{}, refused
	}
	return Grant{Tokens: tokens, Cost: cost, Seconds: caps.limit(RunSeconds), Calls: caps.limit(RunCalls)}, refusal{}
}

func (c Caps) limit(key Key) Limit {
	if _, set := c[key]; !set {
		return Limit{}
	}
	return Limit{Value: c[key].Value, Cap: c.describe(key), Key: key}
}

// share is a beat's limit in one unit: the least of the per-run cap and what each window has left.
func share(caps Caps, windows []window, perRun Key, periods ...Key) (Limit, refusal) {
	limit := caps.limit(perRun)
	for _, w := range windows {
		for _, key := range periods {
			period, set := w.caps[key]
			if !set {
				continue
			}
			left := period.Value - w.spent.Against(key)
			if why := tooLittle(left, w.caps, key, caps, perRun); why != "" {
				return Limit{}, refusal{key, why}
			}
			if limit.Cap == "" || left < limit.Value {
				limit = Limit{Value: left, Cap: w.caps.describe(key), Key: key}
			}
		}
	}
	return limit, refusal{}
}

// tooLittle refuses a start on under a quarter of the per-run cap. Where there is
// none, the period's own cap or the default per-run cap stands in, whichever is less.
func tooLittle(left int64, periodCaps Caps, period Key, caps Caps, perRun Key) string {
	useful := min(periodCaps[period].Value, defaults()[perRun])
	need := "too little for a beat"
	limit, set := caps[perRun]
	// A large cap for one run must not keep a loop from ever starting under the default for a day.
	exceedsDefault := periodCaps[period].Source == defaultSource && limit.Value > periodCaps[period].Value
	if set && !exceedsDefault {
		useful = limit.Value
		need = "under a quarter of " + caps.describe(perRun)
	}
	switch {
	case left <= 0:
		return periodCaps.describe(period) + " is used up"
	case left*4 < useful:
		return fmt.Sprintf("%s has %s left, %s", periodCaps.describe(period), period.Format(left), need)
	}
	return ""
}

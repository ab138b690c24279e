package budget

import (
	"fmt"
	"maps"
	"math/big"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Key names a cap. Its variable is LOOP_ and the key in capitals.
type Key string

// The caps.
const (
	DailyTokens  Key = "daily_max_tokens"
	DailyCost    Key = "daily_max_cost_usd"
	DailyRuns    Key = "daily_max_runs"
	WeeklyTokens Key = "weekly_max_tokens"
	WeeklyCost   Key = "weekly_max_cost_usd"
	RunTokens    Key = "per_run_max_tokens"
	RunCost      Key = "per_run_max_cost_usd"
	RunSeconds   Key = "per_run_max_duration_seconds"
	RunCalls     Key = "per_run_max_calls"
)

// Keys lists every cap, in the order in which they are shown.
func Keys() []Key {
	return []Key{DailyTokens, DailyCost, DailyRuns, WeeklyTokens, WeeklyCost, RunTokens, RunCost, RunSeconds, RunCalls}
}

// IsCost reports whether the cap's value is in MicroUSD.
func (k Key) IsCost() bool { return strings.HasSuffix(string(k), "_cost_usd") }

func (k Key) isTokens() bool { return strings.HasSuffix(string(k), "_tokens") }

// Format shows a value in the cap's unit.
func (k Key) Format(value int64) string {
	switch {
	case k.IsCost():
		return MicroUSD(value).String()
	case k.isTokens():
		return Tokens(value).String()
	}
	return strconv.FormatInt(value, 10)
}

var (
	figure    = lazy.Regexp(`^(\d+|[1-9]\d{0,2}(?:[,_ ]\d{3})+|)(\.\d+)? ?([km]?)$`)
	spaces    = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ")
	ungrouped = strings.NewReplacer(",", "", "_", "", " ", "")
)

// Parse reads a cap as people write it: 500000, 150 000, 100k, 1.1M, $5.
// A time is in seconds unless it names its units: 1800, 30m, 1h 30m, 2 hours.
// It refuses what could mean two things, such as 100.000 tokens or $1,5.
func (k Key) Parse(text string) (int64, error) {
	plain := strings.ToLower(strings.TrimSpace(spaces.Replace(text)))
	if k == RunSeconds {
		if seconds, hasUnits := parseDuration(plain); hasUnits {
			return seconds, nil
		}
	}
	scale := int64(1)
	example := "a whole number such as 20, 150000 or 100k"
	if k.IsCost() {
		scale = int64(Dollar)
		example = "dollars such as 5 or 2.50"
		plain = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(plain, "$"), "usd"))
	}
	if k == RunSeconds {
		example = "seconds such as 1800, or a time such as 30m or 1h30m"
	}
	refusal := fmt.Errorf("cannot read %q as %s; write %s", text, k, example)
	parts := figure().FindStringSubmatch(plain)
	if parts == nil || parts[1]+parts[2] == "" {
		return 0, refusal
	}
	fraction := parts[2]
	suffix := parts[3]
	if k == RunSeconds && suffix == "m" { // too many minutes to read, and never millions
		return 0, refusal
	}
	hasFraction := fraction != "" && fraction != ".0"
	if hasFraction && suffix == "" && !k.IsCost() {
		return 0, refusal
	}
	scale *= map[string]int64{"": 1, "k": 1e3, "m": 1e6}[suffix]
	exact, _ := new(big.Rat).SetString("0" + ungrouped.Replace(parts[1]) + fraction + "e0")
	exact.Mul(exact, big.NewRat(scale, 1))
	value := new(big.Int).Quo(exact.Num(), exact.Denom())
	if value.Cmp(big.NewInt(largest)) > 0 {
		return 0, refusal
	}
	return value.Int64(), nil
}

// Cap is one limit and where it was set: "file:line", a variable's name, or "default".
type Cap struct {
	Value  int64
	Source string
}

// Caps holds the limits that are set. A key that is absent is not limited.
type Caps map[Key]Cap

// Policy is what people have allowed.
type Policy struct {
	Caps     Caps            // shared by all loops
	Loops    map[string]Caps // each applies to one loop, beside the shared caps
	Switches []Switch

	costless bool
}

const defaultSource = "default"

func defaults() map[Key]int64 {
	return map[Key]int64{
		DailyTokens: 500_000, DailyCost: int64(5 * Dollar), DailyRuns: 20,
		WeeklyTokens: 2_000_000, WeeklyCost: int64(25 * Dollar),
		RunTokens: 250_000, RunCost: int64(3 * Dollar), RunSeconds: 1800,
	}
}

// shared gives the caps that bind a loop together with all others. Defaults fill
// in for time, and for everything where nothing caps the loop's spend over a day or a week.
func (p Policy) shared(loop string) Caps {
	caps := Caps{}
	own := p.Loops[loop]
	maps.Copy(caps, p.Caps)
	unbounded := !caps.boundSpendOverTime() && !own.boundSpendOverTime()
	for key, value := range defaults() {
		_, set := caps[key]
		_, setForLoop := own[key]
		lifted := p.costless && key.IsCost()
		if set || setForLoop || lifted {
			continue
		}
		if unbounded || key == RunSeconds {
			caps[key] = Cap{Value: value, Source: defaultSource}
		}
	}
	return caps
}

// boundSpendOverTime leaves out the caps for one run, which bound nothing when runs repeat.
func (c Caps) boundSpendOverTime() bool {
	for _, key := range []Key{DailyTokens, DailyCost, WeeklyTokens, WeeklyCost} {
		if _, set := c[key]; set {
			return true
		}
	}
	return false
}

// For gives the tightest cap of each kind that binds the loop.
func (p Policy) For(loop string) Caps {
	caps := p.shared(loop)
	for key, own := range p.Loops[loop] {
		if shared, set := caps[key]; !set || own.Value <= shared.Value {
			caps[key] = own
		}
	}
	return caps
}

// WithoutCost lifts the caps on dollars, which are notional under a subscription.
// If that leaves no daily or weekly cap on tokens, the default ones apply.
func (p Policy) WithoutCost() Policy {
	drop := func(caps Caps) Caps {
		caps = maps.Clone(caps)
		maps.DeleteFunc(caps, func(key Key, _ Cap) bool { return key.IsCost() })
		return caps
	}
	free := Policy{Caps: drop(p.Caps), Loops: map[string]Caps{}, Switches: p.Switches, costless: true}
	for loop, caps := range p.Loops {
		free.Loops[loop] = drop(caps)
	}
	return free
}

func (c Caps) describe(key Key) string {
	return fmt.Sprintf("%s of %s (%s)", key, key.Format(c[key].Value), c[key].Source)
}

package meter

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

// promptTokens is the provider's tokeniser. A "#" is a whole token, the worst
// that the meter allows for, and a "~" a quarter, like ordinary text.
func promptTokens(r fakemodel.Request) int64 { return countTokens(r.Body) }

func countTokens(body []byte) int64 {
	return 800 + int64(bytes.Count(body, []byte("#"))+bytes.Count(body, []byte("~"))/4)
}

// unkind is a provider whose cache is unreliable, whose answers often fill the
// limit, and whose calls sometimes fail or break.
func unkind(r fakemodel.Request) fakemodel.Step {
	dice := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE(r.Body)), 1))
	prompt := promptTokens(r)
	step := fakemodel.Step{Cut: dice.IntN(20) == 0, Usage: fakemodel.Counts{Output: 1 + dice.Int64N(900)}}
	switch dice.IntN(3) {
	case 0:
		step.Usage.Input = prompt
	case 1:
		step.Usage.CacheWrite = prompt
	default:
		step.Usage.CacheRead = dice.Int64N(prompt)
		step.Usage.CacheWrite = prompt - step.Usage.CacheRead
	}
	if dice.IntN(6) == 0 {
		step.Usage.Output = 60_000
	}
	if dice.IntN(20) == 0 {
		step.Status = 500
		step.Late = dice.IntN(2) == 0
		step.Cut = false
	}
	return step
}

// converse grows a conversation, and now and then rewrites its past, until the meter ends it.
func converse(r rig, d dialect, dice *rand.Rand) {
	text := func() string { return strings.Repeat([]string{"#", "~"}[dice.IntN(2)], 1+dice.IntN(2500)) }
	var turns []string
	for !r.isStopped() {
		turns = append(turns, text())
		if dice.IntN(5) == 0 {
			turns[dice.IntN(len(turns))] = text()
		}
		r.ask(d, dice.IntN(4) > 0, []int64{0, 300, 300, 3000, 6000}[dice.IntN(5)], turns...)
	}
}

func TestSpendNeverPassesTheCap(t *testing.T) {
	var calls, passed, near int
	for seed := range uint64(1000) {
		dice := rand.New(rand.NewPCG(seed, 0))
		tokens := 5_000 + dice.Int64N(45_000)
		cost := budget.MicroUSD(40_000 + dice.Int64N(300_000))
		billed, r := runToTheCap(t, grant(tokens, cost), dice)
		if int64(billed.Tokens) > tokens || billed.Cost > cost {
			passed++
			t.Logf("seed %d: billed %+v under caps of %d tokens and %s", seed, billed, tokens, cost)
		}
		if spent := r.meter.Spent(); billed.Beyond(spent) != (budget.Spend{}) {
			t.Errorf("seed %d: billed %+v, but the meter counted %+v", seed, billed, spent)
		}
		if int64(billed.Tokens) > tokens*9/10 || billed.Cost > cost*9/10 {
			near++
		}
		calls += len(r.fake.Requests())
	}
	t.Logf("%d calls; %d conversations ended within a tenth of a cap", calls, near)
	want(t, "conversations that passed a cap", passed, 0)
	if near < 100 {
		t.Errorf("only %d conversations came near a cap, which proves little", near)
	}
}

// runToTheCap runs an agent and its subagents at once, and gives what the provider billed.
func runToTheCap(t *testing.T, g budget.Grant, dice *rand.Rand) (billed budget.Spend, r rig) {
	r = scripted(t, Options{Grant: g})
	r.fake.Improvise(unkind)
	r.fake.CountWith(func(body []byte) int64 { return countTokens(body) * 97 / 100 }) // The count is an estimate.
	var agents sync.WaitGroup
	for range 2 + dice.IntN(3) {
		d := dialects[dice.IntN(len(dialects))]
		own := rand.New(rand.NewPCG(dice.Uint64(), 0))
		agents.Go(func() { converse(r, d, own) })
	}
	agents.Wait()
	r.meter.Close()
	r.fake.Close()
	for _, call := range r.fake.Requests() {
		i := slices.IndexFunc(dialects, func(d dialect) bool { return d.model == call.Model })
		billed = billed.Plus(dialects[i].spend(call.Billed))
	}
	return billed, r
}

// The conversation opens with 90 KB, as Claude Code's does, and grows by a
// tool result each turn. The cache hits, and each answer is 300 tokens.
func TestTheShareOfTheCapThatIsUsable(t *testing.T) {
	onDefault := viaMessages
	onDefault.model = Anthropic.entry().DefaultModel
	for _, c := range []struct {
		growth  int
		atLeast int64 // per cent of the cost cap, as docs/development/performance.md states it
	}{
		{2_000, 88},
		{4_000, 84},
		{12_000, 75},
	} {
		t.Run(fmt.Sprintf("%d bytes a turn", c.growth), func(t *testing.T) {
			r := scripted(t, Options{Grant: grantOfANewLoop(t)})
			var cached int64
			r.fake.CountWith(countTokens)
			r.fake.Improvise(func(call fakemodel.Request) fakemodel.Step {
				usage := fakemodel.Counts{CacheRead: cached, CacheWrite: promptTokens(call) - cached, Output: 300}
				cached = promptTokens(call)
				return fakemodel.Step{Usage: usage}
			})
			for turns := []string{strings.Repeat("~", 90_000)}; !r.isStopped(); {
				r.ask(onDefault, true, 32_000, turns...)
				turns = append(turns, strings.Repeat("~", c.growth))
			}
			usage := r.Close()
			share := int64(usage.Spend.Cost * 100 / (3 * budget.Dollar))
			t.Logf("%d calls, %s tokens, %d%% of $3: %s", usage.Calls, usage.Spend.Tokens, share, usage.Stop.Message)
			wantStop(t, usage.Stop, Cap, "per_run_max_cost_usd of $3.00")
			if share < c.atLeast {
				t.Errorf("%d%% was usable, want at least %d%%", share, c.atLeast)
			}
		})
	}
}

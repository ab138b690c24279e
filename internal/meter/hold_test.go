package meter

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

func TestTheAccountEqualsWhatWasServed(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{Grant: grant(250_000, 3*budget.Dollar)},
			fakemodel.Step{Run: "true", Usage: fakemodel.Counts{Input: 1001, Output: 103, CacheRead: 10007, CacheWrite: 2003}})
		got := r.ask(d, stream, 32_000, filler(90_000))
		want(t, "status", got.status, 200)
		wantIn(t, got.body, "true")
		want(t, "limit sent", r.fake.Requests()[0].Limit, 32_000)
		usage := r.Close()
		want(t, "spend", usage.Spend, d.spend(r.fake.Served()))
		want(t, "tokens", usage.Spend.Tokens, 3107)
		want(t, "the meter's total", r.meter.Spent(), usage.Spend)
		want(t, "account", fmt.Sprint(usage.Model, usage.Calls, usage.Stop, usage.Warnings), fmt.Sprint(d.model, 1, nil, []string{}))
	})
}

func TestAMissingLimitIsAdded(t *testing.T) {
	unknown := viaResponses
	unknown.model = "gpt-next"
	small := viaChat
	small.model = "gpt-4o"
	for d, limit := range map[dialect]int64{viaResponses: 32_000, small: 16_384, viaGemini: 32_000, unknown: 32_000} {
		r := scripted(t, Options{})
		r.ask(d, true, 0, "hello")
		want(t, d.model, r.fake.Requests()[0].Limit, limit)
	}
}

func TestAnAnswerCutByTheMetersLimitStopsTheSession(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{Grant: grant(6_000, 0)}, fakemodel.Step{Usage: fakemodel.Counts{Input: 50, Output: 9_000}})
		r.ask(d, stream, 32_000, "hello")
		if limit := r.fake.Requests()[0].Limit; limit < 4_500 || limit >= 5_000 {
			t.Errorf("limit = %d, want just under 5,000", limit)
		}
		want(t, "stopped", r.isStopped(), true)
		wantStop(t, r.Close().Stop, Truncated, "TOKEN-CAP")
	})
}

func TestAnAnswerCutByTheClientsOwnLimitDoesNot(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{Grant: grant(2_000, 0)}, fakemodel.Step{Usage: fakemodel.Counts{Input: 50, Output: 9_000}})
		want(t, "status", r.ask(d, stream, 100, "hello").status, 200)
		want(t, "stop", r.Close().Stop, nil)
	})
}

func TestTheThinkingBudgetFollowsTheLimit(t *testing.T) {
	for path, body := range map[string]string{
		"/v1/messages":        `{"model":"claude-haiku-4-5","max_tokens":32000,"thinking":{"type":"enabled","budget_tokens":31999}}`,
		viaGemini.path(false): `{"generation_config":{"thinking_config":{"thinking_budget":8192}}}`,
	} {
		r := scripted(t, Options{Grant: grant(4_000, 0)})
		want(t, "status", r.post(path, body).status, 200)
		sent := r.fake.Requests()[0]
		wantIn(t, string(sent.Body), fmt.Sprintf(`":%d}`, sent.Limit/2))
	}
}

func TestACallWithoutUsefulRoomIsRefused(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{Grant: grant(0, budget.Dollar/50)})
		got := r.ask(d, stream, 32_000, "hello")
		want(t, "status", got.status, 400)
		wantIn(t, got.body, "COST-CAP")
		want(t, "a smaller call after the stop", r.ask(d, stream, 16, "hello").status, 400)
		want(t, "calls forwarded", len(r.fake.Requests()), 0)
		wantStop(t, r.Close().Stop, Cap, "COST-CAP")
	})
}

func TestSessionsShareTheCapOnCallsAndErrorsDoNotCount(t *testing.T) {
	r := scripted(t, Options{Grant: budget.Grant{Calls: budget.Limit{Value: 2, Cap: "CALL-CAP"}}}, fakemodel.Step{Status: 500})
	r.ask(viaMessages, true, 100, "fails")
	r.ask(viaMessages, true, 100, "one")
	want(t, "exhausted", r.meter.Exhausted(), nil)
	r.Session = r.meter.Open()
	want(t, "second", r.ask(viaChat, true, 100, "two").status, 200)
	want(t, "stopped by using the last call", r.isStopped(), false)
	wantStop(t, r.meter.Exhausted(), Cap, "CALL-CAP")
	want(t, "third", r.ask(viaChat, true, 100, "three").status, 400)
}

func TestACallThatIsCutOffIsChargedItsHold(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		for _, step := range []fakemodel.Step{{Cut: true}, {Hang: true}} {
			r := scripted(t, Options{Grant: grant(10_000, 0)}, step)
			done := make(chan reply)
			go func() { done <- r.ask(d, stream, 32_000, "hello") }()
			r.awaitRequests(1)
			if step.Hang {
				want(t, "stop", r.Close().Stop, nil)
			}
			if got := <-done; got.status == 200 && got.err == nil {
				t.Errorf("the client saw a clean end: %q", got.body)
			}
			usage := r.Close()
			want(t, "tokens", usage.Spend.Tokens, 10_000)
			wantIn(t, strings.Join(usage.Warnings, "\n"), "worst case")
		}
	})
}

func TestACallWaitsForThoseInFlight(t *testing.T) {
	fake := fakemodel.New(realKey)
	gate := make(chan struct{})
	arrived := make(chan struct{}, 2)
	t.Cleanup(fake.Close)
	fake.Improvise(func(fakemodel.Request) fakemodel.Step {
		arrived <- struct{}{}
		<-gate
		return fakemodel.Step{}
	})
	r := open(t, Options{Grant: grant(35_000, 0)}, fake.URL())
	done := make(chan reply, 2)
	for range 2 {
		go func() { done <- r.ask(viaMessages, true, 32_000, "hello") }()
	}
	<-arrived
	time.Sleep(50 * time.Millisecond) // Time for the second to be refused, if it were going to be.
	close(gate)
	want(t, "statuses", (<-done).status+(<-done).status, 400)
	want(t, "the second limit", fake.Requests()[1].Limit, 32_000)
	want(t, "stop", r.Close().Stop, nil)
}

func TestUseOutsideTheProxy(t *testing.T) {
	r := scripted(t, Options{Grant: grant(10_000, budget.Dollar)})
	r.Record("claude-haiku-4-5", Counts{Input: 1000, Output: 100, CacheRead: 50_000}, 0)
	want(t, "priced", r.meter.Spent(), budget.Spend{Tokens: 1100, Cost: 6500})
	r.Record("house-model", Counts{Input: 8900, Output: -5}, 70_000)
	want(t, "stated", r.meter.Spent(), budget.Spend{Tokens: 10_000, Cost: 76_500})
	want(t, "stopped at the cap", r.isStopped(), false)
	r.Record("claude-haiku-4-5", Counts{Output: 1}, 0)
	want(t, "stopped past it", r.isStopped(), true)
	usage := r.Close()
	wantStop(t, usage.Stop, Cap, "TOKEN-CAP")
	want(t, "model", usage.Model, "house-model")
	want(t, "warnings", len(usage.Warnings), 0)
}

func TestUnknownUseIsChargedTheRest(t *testing.T) {
	r := scripted(t, Options{Grant: grant(10_000, budget.Dollar)})
	r.Record("o3", Counts{Input: 1000}, 0)
	second := r.meter.Open()
	second.ChargeRest()
	want(t, "charged", second.Close().Spend, budget.Spend{Tokens: 9000, Cost: 998_000})
	wantStop(t, r.meter.Exhausted(), Cap, "COST-CAP")
}

func TestABillAboveTheHoldIsChargedInFull(t *testing.T) {
	r := scripted(t, Options{Grant: grant(10_000, 0)}, fakemodel.Step{Usage: fakemodel.Counts{Input: 50_000, Output: 1}})
	r.ask(viaMessages, true, 100, "hello")
	usage := r.Close()
	want(t, "tokens", usage.Spend.Tokens, 50_001)
	wantStop(t, usage.Stop, Cap, "was passed")
	wantIn(t, strings.Join(usage.Warnings, "\n"), "more than its worst case")
}

func TestATurnGetsNoLargerLimitThanItNeeds(t *testing.T) {
	long := fakemodel.Step{Usage: fakemodel.Counts{Input: 50, Output: 40_000}}
	r := scripted(t, Options{}, long, long)
	r.ask(viaMessages, true, 128_000, "hello")
	want(t, "the first limit", r.fake.Requests()[0].Limit, 32_000)
	want(t, "stopped by an answer that needs more", r.isStopped(), false)
	r.ask(viaMessages, true, 128_000, "hello", "go on")
	want(t, "the next limit", r.fake.Requests()[1].Limit, 128_000)
	want(t, "stop", r.Close().Stop, nil)

	r = scripted(t, Options{}, long)
	r.ask(viaGemini, true, 0, "hello")
	wantStop(t, r.Close().Stop, Truncated, "32,000 tokens")
}

func TestNestedAgentsRunSideBySideUnderANewLoopsBudget(t *testing.T) {
	const agents = 4
	var arrived sync.WaitGroup
	arrived.Add(agents)
	r := behind(t, Options{Grant: grantOfANewLoop(t)}, func(w http.ResponseWriter, q *http.Request) {
		arrived.Done()
		arrived.Wait()
		answering(200, "application/json", `{"stop_reason":"end_turn","usage":{"output_tokens":1}}`)(w, q)
	})
	d := viaMessages
	d.model = Anthropic.entry().DefaultModel
	done := make(chan reply, agents)
	for range agents {
		go func() { done <- r.ask(d, false, 128_000, filler(90_000)) }()
	}
	for range agents {
		select {
		case got := <-done:
			want(t, "status", got.status, 200)
		case <-time.After(time.Minute):
			panic("the calls were not all in flight at once")
		}
	}
}

func TestWhatIsLeft(t *testing.T) {
	r := scripted(t, Options{Grant: grant(10_000, budget.Dollar)})
	r.Record("sonnet", Counts{Output: 1000}, 0)
	want(t, "cost", fmt.Sprint(r.meter.CostLeft()), "$0.99 true")
	want(t, "tokens", fmt.Sprint(r.meter.TokensLeft()), "9,000 true")
	want(t, "what a dollar buys", fmt.Sprint(r.meter.TokensFor("sonnet", budget.Dollar)), "400,000 true")
	r.Record("sonnet", Counts{Output: 1_000_000}, 0)
	want(t, "cost past the cap", fmt.Sprint(r.meter.CostLeft()), "$0.00 true")
	_, capped := scripted(t, Options{}).meter.CostLeft()
	want(t, "capped without a cap", capped, false)
}

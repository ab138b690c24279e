package meter

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

func TestAnErrorBeforeAnyOutputIsChargedWhatWasReported(t *testing.T) {
	for _, d := range dialects {
		r := scripted(t, Options{}, fakemodel.Step{Status: 503, Late: true, Text: "Overloaded"})
		got := r.ask(d, true, 32_000, "hello")
		status := 200
		if d == viaGemini { // Gemini CLI would not try again otherwise.
			status = 503
		}
		want(t, d.name+" status", got.status, status)
		wantIn(t, got.body, "Overloaded")
		usage := r.Close()
		want(t, d.name+" spend", usage.Spend, d.spend(r.fake.Served()))
		want(t, d.name+" is billed", usage.Spend.Cost > 0, d == viaMessages)
		want(t, d.name+" warnings", len(usage.Warnings), 0)
		wantStop(t, usage.Stop, Unavailable, "Overloaded")
	}
}

func TestAnErrorAfterOutputIsChargedItsHold(t *testing.T) {
	const failure = `data: {"type":"error","error":{"type":"overloaded_error"}}` + "\n\n"
	for d, output := range map[dialect]string{
		viaMessages:  `{"type":"content_block_start"}`,
		viaResponses: `{"type":"response.output_item.added","item":{"type":"reasoning"}}`,
		viaChat:      `{"choices":[{"delta":{"reasoning_content":"Hm"}}]}`,
		viaGemini:    `{"candidates":[{"content":{}}]}`,
	} {
		output = "data: " + output + "\n\n"
		r := behind(t, Options{Grant: grant(10_000, 0)}, answering(200, "text/event-stream", output+failure))
		r.ask(d, true, 32_000, "hello")
		want(t, d.name, r.Close().Spend.Tokens, 10_000)

		r = behind(t, Options{}, answering(200, "text/event-stream", failure+output))
		got := r.ask(d, true, 32_000, "hello")
		endsAtTheError := got.err != nil && got.body == failure
		if d == viaGemini {
			endsAtTheError = got.status == 503 && !strings.Contains(got.body, "candidates")
		}
		if !endsAtTheError {
			t.Errorf("%s: output for which nothing is held was passed on: %+v", d.name, got)
		}
	}
}

func (r rig) setPatience(patience time.Duration) { r.locked(func() { r.meter.patience = patience }) }

func TestARateLimitIsWaitedOut(t *testing.T) {
	eachWire(t, func(t *testing.T, d dialect, stream bool) {
		r := scripted(t, Options{}, fakemodel.Step{Status: 429}, fakemodel.Step{Status: 429})
		r.setPatience(600 * time.Millisecond)
		want(t, "status", r.ask(d, stream, 100, "hello").status, 200)
		calls := r.fake.Requests()
		want(t, "the same call is sent again", string(calls[2].Body), string(calls[0].Body))
		usage := r.Close()
		want(t, "account", fmt.Sprint(usage.Spend, usage.Calls, usage.Stop), fmt.Sprint(d.spend(r.fake.Served()), 1, nil))
	})
}

func TestARateLimitThatLastsStopsTheSession(t *testing.T) {
	r := scripted(t, Options{})
	r.fake.Improvise(func(fakemodel.Request) fakemodel.Step { return fakemodel.Step{Status: 429} })
	r.setPatience(60 * time.Millisecond)
	want(t, "status", r.ask(viaResponses, true, 100, "hello").status, 429)
	want(t, "stopped", r.isStopped(), true)
	usage := r.Close()
	wantStop(t, usage.Stop, Unavailable, "rate limit")
	want(t, "spend", usage.Spend, budget.Spend{})
}

func TestACallThatEndsWhileItWaitsCostsNothing(t *testing.T) {
	r := scripted(t, Options{}, fakemodel.Step{Status: 429, Text: "Please try again in 50s."})
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go do(r.request(toChat, viaChat.body(true, 100, "hello")).WithContext(ctx))
	for waiting := false; !waiting; time.Sleep(time.Millisecond) {
		r.locked(func() { waiting = r.outage != nil })
	}
	want(t, "spend", r.Close().Spend, budget.Spend{})
}

func TestTheWaitForARateLimit(t *testing.T) {
	for _, c := range []struct {
		header, body string
		waited, wait time.Duration // no wait: it gives up
	}{
		{"", "", 0, time.Second},
		{"", "", 8 * time.Second, 8 * time.Second},
		{"", "", 32 * time.Second, 28 * time.Second},
		{"", "", time.Minute, 0},
		{"60", "", 0, time.Minute},
		{"30", "", 40 * time.Second, 0},
		{"Fri, 01 Jan 2100 00:00:00 GMT", "", 0, 0},
		{"", "Please try again in 2.5s.", 0, 2500 * time.Millisecond},
		{"", "Please try again in 20ms.", 0, time.Second},
		{"", "Please retry in 7m12s.", 0, 0},
	} {
		problem := httpError{response: &http.Response{Header: http.Header{"Retry-After": {c.header}}}, body: []byte(c.body)}
		wait, again := (&Meter{patience: time.Minute}).nextWait(problem.askedWait(), c.waited)
		want(t, fmt.Sprint(c), fmt.Sprint(wait, again), fmt.Sprint(c.wait, c.wait > 0))
	}
}

func TestASpendLimitIsNamedAndNotWaitedFor(t *testing.T) {
	for body, status := range map[string]int{
		`<html>`: 402,
		`{"error":{"message":"Your credit balance is too low"}}`:                                        400,
		`{"error":{"code":"insufficient_quota"}}`:                                                       429,
		`{"error":{"code":"credit_balance_exhausted"}}`:                                                 429,
		`{"error":{"code":"organization_usage_limit_exceeded"}}`:                                        429,
		`{"error":{"code":"project_spend_limit_exceeded"}}`:                                             429,
		`{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`: 429,
	} {
		var calls atomic.Int64
		r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
			calls.Add(1)
			answering(status, "application/json", body)(w, q)
		})
		want(t, body, r.ask(viaMessages, true, 10, "hello").status, status)
		want(t, "stopped, and calls", fmt.Sprint(r.isStopped(), calls.Load()), "true 1")
		usage := r.Close()
		wantStop(t, usage.Stop, SpendLimit, "spend limit")
		want(t, "spend", usage.Spend, budget.Spend{})
	}
}

func TestAModelThatIsGoneIsNamed(t *testing.T) {
	for body, status := range map[string]int{
		`{"error":{"type":"not_found_error","message":"model: claude-sonnet-4-5"}}`:     404,
		`{"error":{"code":"model_not_found"}}`:                                          400,
		`{"error":{"message":"models/gemini-2.0-pro is not found for API version v1"}}`: 404,
		`{"error":{"message":"anthropic/claude-3 is not a valid model ID"}}`:            400,
	} {
		r := behind(t, Options{}, answering(status, "application/json", body))
		want(t, body, r.ask(viaMessages, true, 10, "hello").status, status)
		usage := r.Close()
		wantStop(t, usage.Stop, ModelGone, "engine.model")
		want(t, "spend", usage.Spend, budget.Spend{})
	}
	r := behind(t, Options{}, http.NotFound)
	r.ask(viaMessages, true, 10, "hello")
	wantStop(t, r.Close().Stop, Unavailable, "ANTHROPIC_BASE_URL")
}

func TestAnAgentMayGetPastAModelThatIsGone(t *testing.T) {
	for calls, ends := range map[string]bool{
		"turn-gone turn": false,
		"turn side-gone": false,
		"side-gone side": false,
		"turn-gone side": true,
		"turn turn-gone": true,
		"side-gone":      true,
	} {
		r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
			body, _ := readBody(q)
			if strings.Contains(string(body), "gone") {
				answering(404, "application/json", `{"error":{"message":"model: old"}}`)(w, q)
				return
			}
			answering(200, "application/json", `{"stop_reason":"end_turn","usage":{"output_tokens":1}}`)(w, q)
		})
		for call := range strings.FieldsSeq(calls) {
			tools := `[]`
			if strings.HasPrefix(call, "turn") {
				tools = `[{"name":"Bash"}]`
			}
			r.post(toMessages, fmt.Sprintf(`{"model":"sonnet","system":%q,"tools":%s}`, call, tools))
		}
		usage := r.Close()
		want(t, calls+" ends the engine call", usage.Stop != nil, ends)
		want(t, calls+" is a warning", strings.Contains(fmt.Sprint(usage.Warnings), "model: old"), !ends)
	}
}

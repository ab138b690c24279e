package meter

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

func TestPrices(t *testing.T) {
	overrides := map[string]Rates{"house": {Input: 2 * budget.Dollar, Output: 8 * budget.Dollar}, "o3": {}}
	thousand := Counts{1000, 1000, 1000, 1000}
	for _, c := range []struct {
		model  string
		days   int
		counts Counts
		cost   budget.MicroUSD
	}{
		{"claude-sonnet-4-6", 0, thousand, 3000 + 15_000 + 300 + 3750},
		{"claude-haiku-4-5-20251001", 0, thousand, 1000 + 5000 + 100 + 1250},
		{"gpt-5-nano", 0, Counts{1, 1, 1, 1}, 1},
		{"gemini-2.5-pro", 0, Counts{Input: 100_000, CacheRead: 100_000}, 125_000 + 12_500},
		{"gemini-2.5-pro", 0, Counts{Input: 100_000, CacheRead: 100_004}, 250_000 + 25_001},
		{"gemini-3.8-flash", 6, Counts{Output: 1000}, 3750},
		{"gemini-3.8-flash", 7, Counts{Output: 1000}, 7500},
		{"house", 0, thousand, 2000 + 8000 + 2000 + 2500},
		{"o3", 0, thousand, 0},
		{"sonnet", 0, thousand, 2000 + 10_000 + 100 + 2500},
		{"claude-sonnet-5-6", 0, thousand, 2000 + 10_000 + 100 + 2500},
		{"unheard-of", 0, thousand, 30_000 + 180_000 + 30_000 + 30_000},
	} {
		r := scripted(t, Options{Prices: overrides, Now: today.AddDate(0, 0, c.days)})
		r.Record(c.model, c.counts, 0)
		usage := r.Close()
		want(t, c.model, usage.Spend.Cost, c.cost)
		want(t, c.model+" warned of", strings.Contains(fmt.Sprint(usage.Warnings), "no known price"), c.model == "unheard-of")
	}
}

func TestNoKnownRateIsDearerThanAnUnknownModels(t *testing.T) {
	list, err := loadPrices(nil, today.Add(10_000*time.Hour))
	if err != nil || len(list.models) < 50 {
		t.Fatal(len(list.models), err)
	}
	for name, p := range list.models {
		for _, n := range []int64{1000, 150_000, 250_000, 900_000} {
			for _, b := range []bill{
				{Counts: Counts{Input: n}}, {Counts: Counts{Input: n, Output: n}}, {Counts: Counts{CacheRead: n}},
				{Counts: Counts{CacheWrite: n}}, {Counts: Counts{CacheWrite: n}, hourWrites: n, regional: true},
			} {
				if cost := p.spend(b).Cost; cost <= 0 || cost > list.dearest.spend(b).Cost || cost > p.worst(n, b.Output, b.hourWrites > 0, b.regional).Cost {
					t.Errorf("%s costs %s for %+v: nothing, or more than the dearest or its worst case", name, cost, b)
				}
			}
		}
	}
}

func TestAbsurdFiguresDoNotWrap(t *testing.T) {
	r := scripted(t, Options{Prices: map[string]Rates{"gold": {Input: 1e15}}})
	r.Record("gold", Counts{math.MaxInt64, math.MaxInt64, 0, math.MaxInt64}, 0)
	want(t, "spent", r.meter.Spent(), budget.Spend{Tokens: 3 * mostTokens, Cost: math.MaxInt64})
	_, err := Start(Options{Prices: map[string]Rates{"refund": {Output: -1}}})
	wantIn(t, fmt.Sprint(err), `"refund" is negative`)
}

func TestSurchargesAndFeesAreCharged(t *testing.T) {
	const hour = `{"model":"claude-sonnet-4-6","system":[{"cache_control":{"ttl":"1h"}}]}`
	const ended = `{"stop_reason":"end_turn","usage":{"output_tokens":0,`
	for _, c := range []struct {
		path, request, response string
		cost                    budget.MicroUSD
	}{
		{toMessages, hour, ended + `"cache_creation_input_tokens":1000}}`, 6000},
		{toMessages, hour, ended + `"cache_creation_input_tokens":1000,"cache_creation":{"ephemeral_1h_input_tokens":200}}}`, 1200 + 3000},
		{toMessages, hour, ended + `"input_tokens":1000,"inference_geo":"us"}}`, 3300},
		{toMessages, hour, ended + `"input_tokens":1000,"server_tool_use":{"web_search_requests":2}}}`, 23_000},
		{toResponses, `{"model":"o3"}`, `{"status":"completed","output":[{"type":"web_search_call"}],"usage":{"input_tokens":1000,"output_tokens":0}}`, 12_000},
		{toGemini, `{}`, `{"candidates":[{"finishReason":"STOP","groundingMetadata":{"webSearchQueries":["q"]}}],` +
			`"usageMetadata":{"promptTokenCount":600,"toolUsePromptTokenCount":400}}`, 36_250},
	} {
		r := behind(t, Options{ServerTools: true}, answering(200, "application/json", c.response))
		r.post(c.path, c.request)
		want(t, c.response, r.Close().Spend.Cost, c.cost)
	}
}

func TestTheHourCacheIsHeldAtItsOwnRate(t *testing.T) {
	for ttl, rate := range map[string]float64{"5m": 3.75, "1h": 6} {
		r := scripted(t, Options{}, fakemodel.Step{Cut: true})
		r.post(toMessages, `{"model":"claude-sonnet-4-6","max_tokens":1,"tools":[{"name":"Bash","cache_control":{"ttl":"`+ttl+`"}}]}`)
		held := r.Close().Spend
		want(t, ttl, held.Cost, budget.MicroUSD(math.Ceil(1.1*(float64(held.Tokens-1)*rate+15))))
	}
}

func TestAnUnlistedModelIsPricedAsTheDearestOfItsFamily(t *testing.T) {
	const sonnet = 3000 + 15_000 + 300 + 3750
	const unknown = 30_000 + 180_000 + 30_000 + 30_000
	for model, c := range map[string]struct {
		says string
		cost budget.MicroUSD
	}{
		"claude-sonnet-9-9":                   {"claude-sonnet family ($3.00 in, $15.00 out", sonnet},
		"claude-3-7-sonnet-latest":            {"claude-sonnet family", sonnet},
		"anthropic/claude-sonnet-5.6":         {"claude-sonnet family", sonnet},
		"us.anthropic.claude-sonnet-5-6-v1:0": {"claude-sonnet family", sonnet},
		"Claude-Sonnet-5-6@20261201":          {"claude-sonnet family", sonnet},
		"claude-fable-5-2":                    {"claude-fable family", 10_000 + 50_000 + 1000 + 12_500},
		"azure/gpt-6.2-sol":                   {"gpt-sol family", 4000 + 20_000 + 400 + 5000},
		"gpt-7-pro":                           {"gpt-pro family", unknown},
		"openai/o3":                           {"o3 family", 2000 + 8000 + 500 + 2000},
		"gemini-4-flash-lite-preview":         {"gemini-flash-lite family", 300 + 2500 + 30 + 300},
		"claude-opus-5-6-fast":                {"dearest known rates", unknown},
		"claude-mythos-5":                     {"dearest known rates", unknown},
		"claude-opus-4-1":                     {"dearest known rates", unknown},
		"anthropic/claude-opus-4":             {"dearest known rates", unknown},
		"claude-opus-4@20250514":              {"dearest known rates", unknown},
		"claude-3-opus-latest":                {"dearest known rates", unknown},
		"gpt-4":                               {"dearest known rates", unknown},
		"gpt-4-0613":                          {"dearest known rates", unknown},
		"gpt-4.5-preview":                     {"dearest known rates", unknown},
		"claude-opus-4-10":                    {"claude-opus family", 5000 + 25_000 + 500 + 6250},
		"///":                                 {"dearest known rates", unknown},
	} {
		r := scripted(t, Options{})
		r.Record(model, Counts{1000, 1000, 1000, 1000}, 0)
		usage := r.Close()
		want(t, model, usage.Spend.Cost, c.cost)
		wantIn(t, fmt.Sprint(usage.Warnings), model, c.says)
	}
}

func TestNoModelIsDearerThanItsFamily(t *testing.T) {
	list, err := loadPrices(nil, today)
	if err != nil {
		t.Fatal(err)
	}
	for name, p := range list.models {
		if name == "sonnet" || name == "opus" {
			continue
		}
		family, warning := list.of("gateway/" + name)
		wantIn(t, warning, " family")
		for _, n := range []int64{1000, 150_000, 250_000, 900_000} {
			for _, counts := range []Counts{{Input: n}, {Input: n, Output: 100 * n}, {CacheRead: n}, {CacheWrite: n}} {
				if b := (bill{Counts: counts}); p.spend(b).Cost > family.spend(b).Cost {
					t.Errorf("%s is dearer than its family for %+v", name, counts)
				}
			}
		}
	}
}

func TestEveryDefaultModelHasAListPrice(t *testing.T) {
	r := scripted(t, Options{Prices: map[string]Rates{"o3": {Input: 1}}})
	for _, provider := range catalog.Providers() {
		want(t, provider.DefaultModel, r.meter.HasListPrice(provider.DefaultModel), true)
	}
	want(t, "one from the config", r.meter.HasListPrice("o3"), false)
	want(t, "one of a family", r.meter.HasListPrice("claude-sonnet-9"), false)
}

func TestTheRegionalSurchargeIsHeldUntilAnAnswerRulesItOut(t *testing.T) {
	for _, c := range []struct {
		servedIn, asks string
		rate           float64
	}{
		{"global", "", 1},
		{"global", `"inference_geo":"us",`, 1.1},
		{"us", "", 1.1},
		{"", "", 1.1},
	} {
		answers := []string{`{"stop_reason":"end_turn","usage":{"output_tokens":1,"inference_geo":"` + c.servedIn + `"}}`, `{}`}
		r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
			answering(200, "application/json", answers[0])(w, q)
			answers = answers[1:]
		})
		r.post(toMessages, `{"model":"claude-sonnet-4-6","max_tokens":1}`)
		r.Session = r.meter.Open()
		r.post(toMessages, `{`+c.asks+`"model":"claude-sonnet-4-6","max_tokens":1}`)
		held := r.Close().Spend
		want(t, fmt.Sprint(c), held.Cost, budget.MicroUSD(math.Ceil(c.rate*(float64(held.Tokens-1)*3.75+15))))
	}
}

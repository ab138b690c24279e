package meter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestAGatewayGetsItsTokenAndHeadersAndTheAgentNeverSeesThem(t *testing.T) {
	const headers = "X-Gateway-Key: hunter22\r\n\nX-Route:anthropic\nAccept-Encoding: br"
	seen := make(chan *http.Request, 1)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		seen <- q
		answering(401, "application/json", `{"error":{"message":"`+realKey+` hunter22 anthropic"}}`)(w, q)
	}))
	defer gateway.Close()
	m, err := Start(Options{Upstreams: map[Provider]Upstream{
		Anthropic: {Token: realKey, BaseURL: gateway.URL + "/api", Headers: headers},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	r := rig{Session: m.Open(), t: t}
	got := r.ask(viaMessages, true, 10, "hello")
	sent := <-seen
	want(t, "path", sent.URL.Path, "/api/v1/messages")
	for name, value := range map[string]string{
		"Authorization": "Bearer " + realKey, "X-Api-Key": "", "X-Gateway-Key": "hunter22", "X-Route": "anthropic",
		"Accept-Encoding": "gzip",
	} {
		want(t, name, sent.Header.Get(name), value)
	}
	wantIn(t, got.body, "[key] [key] anthropic")
	wantStop(t, r.Close().Stop, Rejected, "[key] [key] anthropic", "set ANTHROPIC_AUTH_TOKEN")
}

func TestWhichHeadersAreSecrets(t *testing.T) {
	u := Upstream{Key: "k", Headers: "X-Title: loopbeat\nProxy-Authorization: Bearer short\nX-Tenant: 0123456789abcdef"}
	want(t, "secrets", fmt.Sprint(u.Secrets()), "[0123456789abcdef short k]")

	labels := "HTTP-Referer: https://example.com/acme/dates\nanthropic-beta: context-1m-2025-08-07\n"
	u = Upstream{Headers: labels + "X-Key-Version: 0123456789abcdef"}
	want(t, "secrets beside labels", fmt.Sprint(u.Secrets()), "[0123456789abcdef]")
}

func TestTheTierIsLeftOutForAGatewayThatRefusesIt(t *testing.T) {
	var refusals atomic.Int64
	r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
		body, _ := readBody(q)
		if strings.Contains(string(body), "service_tier") {
			refusals.Add(1)
			answering(400, "application/json", `{"error":{"message":"unsupported parameters: ['service_tier']"}}`)(w, q)
			return
		}
		answering(200, "application/json", `{"status":"completed","usage":{"output_tokens":1}}`)(w, q)
	})
	for range 2 {
		want(t, "status", r.ask(viaResponses, false, 100, "hello").status, 200)
	}
	want(t, "refusals", refusals.Load(), 1)
}

func TestAnErrorThatOnlyQuotesTheTierLeavesItPinned(t *testing.T) {
	var pinned atomic.Bool
	r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
		body, _ := readBody(q)
		if strings.Contains(string(body), "malformed") {
			answering(400, "application/json", `{"error":{"message":"bad input in {service_tier, input}"}}`)(w, q)
			return
		}
		pinned.Store(strings.Contains(string(body), `"service_tier"`))
		answering(200, "application/json", `{"status":"completed","usage":{"output_tokens":1}}`)(w, q)
	})
	want(t, "the bad call", r.ask(viaResponses, false, 100, "malformed").status, 400)
	want(t, "the next call", r.ask(viaResponses, false, 100, "hello").status, 200)
	want(t, "its tier is pinned", pinned.Load(), true)
}

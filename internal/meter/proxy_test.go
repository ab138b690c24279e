package meter

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
)

func TestOnlyModelCallsWithTheStandInKeyAreForwarded(t *testing.T) {
	r := behind(t, Options{}, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was forwarded", r.URL) })
	body := viaMessages.body(false, 10, "hello")
	for _, path := range []string{
		"/v1/messages/batches", "/v1/responses/compact", "/v1/files", "/v1/messages/../files", "/api/hello",
		"/v1beta/cachedContents", "/v1beta/models/a%2F..:generateContent", "/v1beta/models/a:streamGenerateContent",
	} {
		want(t, path, r.post(path, body).status, 404)
	}
	for name, c := range map[string]struct {
		change func(*http.Request)
		status int
	}{
		"GET":          {func(q *http.Request) { q.Method = http.MethodGet }, 404},
		"an upgrade":   {func(q *http.Request) { q.Header.Set("Upgrade", "websocket") }, 404},
		"no key":       {func(q *http.Request) { q.Header.Del("Authorization") }, 401},
		"the real key": {func(q *http.Request) { q.Header.Set("Authorization", "Bearer "+realKey) }, 401},
	} {
		request := r.request(toMessages, body)
		c.change(request)
		want(t, name, do(request).status, c.status)
	}
	r.Close()
	want(t, "after Close", r.post(toMessages, body).status, 401)
}

func TestCountingTokensIsFree(t *testing.T) {
	r := scripted(t, Options{Grant: grant(1, 1)})
	wantIn(t, r.post("/v1/messages/count_tokens", `{}`).body, "input_tokens")
	wantIn(t, r.post("/v1beta/models/m:countTokens", `{}`).body, "totalTokens")
	want(t, "calls", r.Close().Calls, 0)
}

func TestTheProviderGetsTheRealKeyUnderItsBaseURL(t *testing.T) {
	seen := make(chan *http.Request, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen <- r }))
	defer server.Close()
	for _, c := range []struct{ base, path, arrives, header string }{
		{"", toMessages + "?beta=true&", "/v1/messages?beta=true", "X-Api-Key"},
		{"/gateway/", toMessages + "?", "/gateway/v1/messages", "X-Api-Key"},
		{"/v1", toChat + "?", toChat, "Authorization"},
		{"/openai/v1/", toResponses + "?", "/openai/v1/responses", "Authorization"},
		{"/g", toGemini + "?", "/g" + toGemini, "X-Goog-Api-Key"},
	} {
		r := open(t, Options{}, server.URL+c.base)
		request := r.request(c.path+"key="+r.Key(), `{"model":"o3"}`)
		request.Header = http.Header{"Anthropic-Beta": {"b"}, "Openai-Project": {"another"}}
		do(request)
		got := <-seen
		want(t, "path", got.RequestURI, c.arrives)
		wantIn(t, got.Header.Get(c.header), realKey)
		want(t, "headers", got.Header.Get("Anthropic-Beta")+got.Header.Get("Openai-Project"), "b")
	}
}

func TestUpstreamsAreChecked(t *testing.T) {
	for u, fault := range map[Upstream]string{
		{Key: "k", BaseURL: "127.0.0.1:1"}:                "OPENAI_BASE_URL",
		{Key: "k", BaseURL: "http://me:secret@127.0.0.1"}: "OPENAI_BASE_URL",
		{Key: "secret\nb"}:                                "OPENAI_API_KEY",
		{Key: "k", Headers: "A: b\nsecret"}:               "line 2 of OPENAI_CUSTOM_HEADERS",
	} {
		_, err := Start(Options{Upstreams: map[Provider]Upstream{OpenAI: u}})
		wantIn(t, fmt.Sprint(err), fault)
		want(t, "the secret is shown", strings.Contains(fmt.Sprint(err), "secret"), false)
	}
	m, err := Start(Options{Upstreams: map[Provider]Upstream{OpenAI: {Key: "k\n", BaseURL: "http://127.0.0.1"}, Google: {}}})
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	r := rig{Session: m.Open(), t: t}
	want(t, "URLs", r.URL(Anthropic)+r.URL(Google)+r.URL(OpenAI), m.url+"/v1")
	wantIn(t, r.post(toGemini, `{}`).body, "GEMINI_API_KEY")
}

func TestTheRealKeyIsNeverEchoed(t *testing.T) {
	echo := `{"error":{"message":"server_error with ` + realKey + `"}}`
	for _, c := range []struct {
		status     int
		kind, body string
	}{
		{401, "application/json", echo},
		{200, "application/json", echo},
		{200, "text/event-stream", "data: " + echo + "\n\n"},
		{200, "text/event-stream", `data: {"text":"` + realKey + `"}` + "\n\n"},
	} {
		r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
			w.Header().Set("Request-Id", realKey)
			answering(c.status, c.kind, c.body)(w, q)
		})
		got := r.ask(viaMessages, true, 10, "hello")
		wantIn(t, got.body, "[key]")
		if all := fmt.Sprint(got, r.Close().Stop); strings.Contains(all, realKey) {
			t.Errorf("the key is in %s", all)
		}
	}
}

func TestARedirectIsNeitherFollowedNorPassedOn(t *testing.T) {
	r := behind(t, Options{}, func(w http.ResponseWriter, q *http.Request) {
		want(t, "path", q.URL.Path, toMessages)
		http.Redirect(w, q, "/elsewhere", http.StatusTemporaryRedirect)
	})
	got := r.ask(viaMessages, true, 10, "hello")
	want(t, "answer", fmt.Sprint(got.status, got.header["Location"]), "400 []")
	want(t, "stopped", r.isStopped(), true)
	wantStop(t, r.Close().Stop, Unavailable, "ANTHROPIC_BASE_URL")
}

func TestAStreamIsPassedOnAsItComesAndSettledBeforeItsEnd(t *testing.T) {
	next := make(chan string)
	r := behind(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.(http.Flusher).Flush()
		for data := range next {
			_, _ = io.WriteString(w, "data: "+data+"\r\n\r\n")
			w.(http.Flusher).Flush()
		}
	})
	defer close(next)
	response, err := http.DefaultTransport.RoundTrip(r.request(toMessages, viaMessages.body(true, 100, "hello")))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for _, data := range []string{
		`{"type":"message_start","message":{"usage":{"input_tokens":10,"output_tokens":1}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":20}}`,
		`{"type":"message_stop"}`,
	} {
		next <- data
		lines.Scan()
		want(t, "line", lines.Text(), "data: "+data)
		lines.Scan()
	}
	want(t, "spent", r.meter.Spent(), budget.Spend{Tokens: 30, Cost: 330})
}

func TestARejectionStopsTheSessionAtOnce(t *testing.T) {
	for _, c := range []struct {
		d          dialect
		status     int
		body, says string
	}{
		{viaMessages, 401, `{"error":{"message":"invalid\n\u001bx-api-key"}}`, "(HTTP 401: invalid x-api-key); set ANTHROPIC_API_KEY"},
		{viaChat, 403, ``, "OPENAI_API_KEY"},
		{viaGemini, 400, `{"error":{"message":"API key not valid."}}`, "GEMINI_API_KEY"},
	} {
		r := behind(t, Options{}, answering(c.status, "application/json", c.body))
		want(t, "status", r.ask(c.d, true, 10, "hello").status, c.status)
		want(t, "stopped", r.isStopped(), true)
		usage := r.Close()
		wantStop(t, usage.Stop, Rejected, c.says)
		want(t, "spend", usage.Spend, budget.Spend{})
	}
	r := behind(t, Options{}, answering(200, "text/event-stream", `data: {"type":"error","code":"insufficient_quota"}`+"\n\n"))
	r.ask(viaResponses, true, 10, "hello")
	wantStop(t, r.Close().Stop, SpendLimit, "no credit")
}

func TestAnOutageIsLeftToRetriesForAWhile(t *testing.T) {
	for _, c := range []struct {
		statuses    []int
		patience    time.Duration
		stopped     bool
		unavailable bool
	}{
		{[]int{500, 529, 0}, time.Hour, false, false},
		{[]int{400}, -1, false, false},
		{[]int{0, 503}, time.Hour, false, true},
		{[]int{500, 503}, -1, true, true},
	} {
		r := scripted(t, Options{})
		r.locked(func() { r.meter.patience = c.patience })
		for _, status := range c.statuses {
			r.fake.Script(fakemodel.Step{Status: status})
			r.ask(viaMessages, true, 100, "hello")
		}
		want(t, fmt.Sprint(c.statuses, " stopped"), r.isStopped(), c.stopped)
		usage := r.Close()
		want(t, fmt.Sprint(c.statuses, " unavailable"), usage.Stop != nil && usage.Stop.Cause == Unavailable, c.unavailable)
		want(t, "spend", usage.Spend, viaMessages.spend(r.fake.Served()))
	}
}

func TestALongRetryAfterIsNotWaitedFor(t *testing.T) {
	r := behind(t, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	want(t, "header", r.ask(viaChat, true, 10, "hello").header.Get("Retry-After"), "3600")
	want(t, "stopped", r.isStopped(), true)
}

func TestAProviderThatCannotBeReachedCostsNothing(t *testing.T) {
	r := scripted(t, Options{})
	r.fake.Close()
	want(t, "status", r.ask(viaMessages, true, 10, "hello").status, 502)
	usage := r.Close()
	wantStop(t, usage.Stop, Unavailable, "ANTHROPIC_BASE_URL")
	want(t, "spend", usage.Spend, budget.Spend{})
}

// BenchmarkFirstByte alternates between the direct path and the meter, and reports medians.
func BenchmarkFirstByte(b *testing.B) {
	for _, turns := range []int{1, 90, 400} {
		b.Run(fmt.Sprintf("%dKB", turns), func(b *testing.B) {
			r := behind(b, Options{}, func(w http.ResponseWriter, q *http.Request) {
				_, _ = io.Copy(io.Discard, q.Body)
				answering(200, "text/event-stream", `data: {"stop_reason":"end_turn","usage":{"input_tokens":9,"output_tokens":1}}`+"\n\n")(w, q)
			})
			line := `\tif err := f(\"an ordinary line\"); err != nil {\n`
			body := viaMessages.body(true, 100, slices.Repeat([]string{strings.Repeat(line, 1000/len(line))}, turns)...)
			var direct, metered []time.Duration
			for b.Loop() {
				direct = append(direct, firstByte(r, r.meter.endpoints[Anthropic].baseURL, body))
				metered = append(metered, firstByte(r, r.meter.url, body))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(direct), "direct-µs")
			b.ReportMetric(median(metered)-median(direct), "added-µs")
			b.ReportMetric(median(metered)/median(direct), "ratio")
		})
	}
}

func firstByte(r rig, base, body string) time.Duration {
	request := r.request(toMessages, body)
	request.URL.Host = strings.TrimPrefix(base, "http://")
	start := time.Now()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		r.t.Fatal(response, err)
	}
	defer response.Body.Close()
	_, _ = response.Body.Read(make([]byte, 1))
	elapsed := time.Since(start)
	_, _ = io.Copy(io.Discard, response.Body)
	return elapsed
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}

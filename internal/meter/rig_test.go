package meter

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/fakemodel"
	"github.com/loopbeat/loopbeat/spine"
)

const realKey = "sk-the-real-key-0123456789"

var today = time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)

// dialect writes requests as one wire's clients do.
type dialect struct {
	name, model string
	rates       Rates // as published
}

var (
	viaMessages  = dialect{"messages", "claude-sonnet-4-6", Rates{3_000_000, 15_000_000, 300_000, 3_750_000}}
	viaResponses = dialect{"responses", "gpt-6-sol", Rates{2_000_000, 10_000_000, 200_000, 2_500_000}}
	viaChat      = dialect{"chat", "gpt-5.4", Rates{2_500_000, 15_000_000, 250_000, 2_500_000}}
	viaGemini    = dialect{"gemini", "gemini-2.5-pro", Rates{1_250_000, 10_000_000, 125_000, 1_250_000}}
	dialects     = []dialect{viaMessages, viaResponses, viaChat, viaGemini}
)

func (d dialect) path(stream bool) string {
	if d.name == "gemini" && stream {
		return "/v1beta/models/" + d.model + ":streamGenerateContent?alt=sse"
	}
	return map[string]string{
		"messages": "/v1/messages?beta=true", "responses": "/v1/responses", "chat": "/v1/chat/completions",
		"gemini": "/v1beta/models/" + d.model + ":generateContent",
	}[d.name]
}

// body asks for a limit unless that is 0. On Messages, the last turn carries the cache marker.
func (d dialect) body(stream bool, limit int64, turns ...string) string {
	var list []string
	for i, text := range turns {
		switch {
		case d.name == "gemini":
			list = append(list, `{"role":"user","parts":[{"text":"`+text+`"}]}`)
		case d.name == "messages" && i == len(turns)-1:
			list = append(list, `{"role":"user","content":[{"type":"text","text":"`+text+`","cache_control":{"type":"ephemeral"}}]}`)
		default:
			list = append(list, `{"role":"user","content":"`+text+`"}`)
		}
	}
	head := fmt.Sprintf(`"model":%q,"stream":%t,`, d.model, stream)
	form := map[string][2]string{
		"messages":  {`"max_tokens":%d,`, head + `"tools":[{"name":"Bash"}],"messages":`},
		"responses": {`"max_output_tokens":%d,`, head + `"tools":[{"type":"function","name":"bash"}],"input":`},
		"chat":      {`"max_tokens":%d,`, head + `"tools":[{"type":"function","function":{"name":"bash"}}],"messages":`},
		"gemini":    {`"generationConfig":{"maxOutputTokens":%d},`, `"tools":[{"functionDeclarations":[{"name":"bash"}]}],"contents":`},
	}[d.name]
	asked := ""
	if limit > 0 {
		asked = fmt.Sprintf(form[0], limit)
	}
	return "{" + asked + form[1] + "[" + strings.Join(list, ",") + "]}"
}

// spend prices usage without the meter's help.
func (d dialect) spend(c fakemodel.Counts) budget.Spend {
	r := d.rates
	sum := c.Input*int64(r.Input) + c.Output*int64(r.Output) + c.CacheRead*int64(r.CacheRead) + c.CacheWrite*int64(r.CacheWrite)
	return budget.Spend{Tokens: budget.Tokens(c.Input + c.CacheWrite + c.Output), Cost: budget.MicroUSD((sum + 999_999) / 1_000_000)}
}

func eachWire(t *testing.T, test func(t *testing.T, d dialect, stream bool)) {
	for _, d := range dialects {
		for _, stream := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/stream=%t", d.name, stream), func(t *testing.T) { test(t, d, stream) })
		}
	}
}

func grant(tokens int64, cost budget.MicroUSD) budget.Grant {
	return budget.Grant{Tokens: budget.Limit{Value: tokens, Cap: "TOKEN-CAP"}, Cost: budget.Limit{Value: int64(cost), Cap: "COST-CAP"}}
}

// rig is a session of a meter in front of a local provider.
type rig struct {
	*Session
	t    testing.TB
	fake *fakemodel.Server
}

func open(t testing.TB, o Options, base string) rig {
	u := Upstream{Key: realKey, BaseURL: base}
	o.Upstreams = map[Provider]Upstream{Anthropic: u, OpenAI: u, Google: u}
	o.Now = cmp.Or(o.Now, today)
	m, err := Start(o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return rig{Session: m.Open(), t: t}
}

func scripted(t testing.TB, o Options, steps ...fakemodel.Step) rig {
	fake := fakemodel.New(realKey)
	t.Cleanup(fake.Close)
	fake.Script(steps...)
	r := open(t, o, fake.URL())
	r.fake = fake
	return r
}

func behind(t testing.TB, o Options, provider http.HandlerFunc) rig {
	server := httptest.NewServer(provider)
	t.Cleanup(server.Close)
	return open(t, o, server.URL)
}

func answering(status int, kind, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

func (r rig) request(path, body string) *http.Request {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.meter.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+r.Key())
	return request
}

func do(request *http.Request) reply {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body), err}
}

func (r rig) post(path, body string) reply { return do(r.request(path, body)) }

func (r rig) ask(d dialect, stream bool, limit int64, turns ...string) reply {
	return r.post(d.path(stream), d.body(stream, limit, turns...))
}

func (r rig) isStopped() bool {
	select {
	case <-r.Stopped():
		return true
	default:
		return false
	}
}

func (r rig) awaitRequests(n int) {
	for deadline := time.Now().Add(time.Minute); len(r.fake.Requests()) < n; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("request %d never reached the provider", n)
		}
	}
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s = %+v, want %+v", what, got, wanted)
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in %.600q", part, text)
		}
	}
}

func wantStop(t testing.TB, stop *Stop, cause Cause, parts ...string) {
	t.Helper()
	if stop == nil {
		t.Errorf("no stop, want %s", cause)
		return
	}
	want(t, "cause", stop.Cause, cause)
	wantIn(t, stop.Message, parts...)
}

func filler(bytes int) string { return strings.Repeat("x", bytes) }

// grantOfANewLoop is what a beat may use under the budget file that init writes.
func grantOfANewLoop(t testing.TB) budget.Grant {
	s := spine.Read(fstest.MapFS{}, fstest.MapFS{}, spine.Paths{}, today)
	s.Create("project", spine.Conventions{})
	g, refusal := s.Budget.Reserve("main", nil, today)
	if refusal != "" || g.Tokens.Value == 0 {
		t.Fatalf("the grant is %+v: %s", g, refusal)
	}
	return g
}

package meter

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
)

// exchange is one request of an agent, and its answer.
type exchange struct {
	w        http.ResponseWriter
	r        *http.Request
	session  *Session
	route    route
	upstream Upstream
	hold     *hold // nil if the call is free
}

func (m *Meter) serve(w http.ResponseWriter, r *http.Request) {
	route, known := routeOf(r)
	if !known {
		refuse(w, http.StatusNotFound, "only model calls are forwarded, by POST and without upgrades")
		return
	}
	provider := route.wire.provider()
	x := &exchange{w: w, r: r, session: m.sessionOf(r), route: route, upstream: m.upstreams[provider]}
	switch {
	case x.session == nil:
		refuse(w, http.StatusUnauthorized,
			"this is not the key of a running engine; use the one in "+provider.keyVariable())
	case x.upstream.Key == "":
		refuse(w, http.StatusBadRequest, "there is no key for this provider; give loopbeat "+provider.keyVariable())
	default:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(x.session.life, cancel)()
		x.r = r.WithContext(ctx)
		x.run()
	}
}

func (m *Meter) sessionOf(r *http.Request) *Session {
	keys := []string{
		r.Header.Get("X-Api-Key"),
		r.Header.Get("X-Goog-Api-Key"),
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		r.URL.Query().Get("key"),
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		if s := m.sessions[key]; s != nil {
			return s
		}
	}
	return nil
}

func (x *exchange) run() {
	body, err := readBody(x.r)
	if err == nil && x.route.free {
		x.forward(body)
		return
	}
	var call *request
	if err == nil {
		call, err = x.session.meter.prepare(x.route, body)
	}
	if err != nil {
		message := "a model call was refused: " + err.Error()
		x.session.locked(func() { x.session.warn(message) })
		refuse(x.w, http.StatusBadRequest, message)
		return
	}
	var refusal *Stop
	x.hold, refusal = x.session.admit(x.r.Context(), call)
	switch {
	case refusal != nil:
		refuse(x.w, http.StatusBadRequest, refusal.Message)
	case x.hold == nil:
		refuse(x.w, http.StatusBadRequest, "the engine call has ended")
	default:
		call.wire.limit(call, x.hold.output)
		x.forward(call.body.appendTo(make([]byte, 0, len(body)+256)))
	}
}

// forward goes straight to the transport, which follows no redirect.
func (x *exchange) forward(body []byte) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := x.send(httptrace.WithClientTrace(x.r.Context(), trace), body)
	if err != nil {
		if !connected.Load() { // Otherwise the provider may have the call, and bill it.
			x.session.locked(func() { x.session.release(x.hold) })
		}
		x.settleBroken(tally{}, err)
		refuse(x.w, http.StatusBadGateway, "the provider did not answer")
		return
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		x.relayError(response)
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		x.relayStream(response)
	default:
		x.relayWhole(response)
	}
}

func (x *exchange) send(ctx context.Context, body []byte) (*http.Response, error) {
	address := x.route.under(x.upstream.BaseURL)
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range map[string]string{"beta": "true", "alt": "sse"} {
		if x.r.URL.Query().Get(name) == value {
			query.Set(name, value)
		}
	}
	out.URL.RawQuery = query.Encode()
	out.Header = x.outgoingHeader()
	return x.session.meter.transport.RoundTrip(out)
}

// outgoingHeader passes on only what describes the client and its protocol, and adds the real key.
func (x *exchange) outgoingHeader() http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range x.r.Header {
		if name == "Accept" || hasAnyPrefix(name, "User-Agent", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta",
			"X-Stainless-", "X-App", "X-Claude-", "X-Codex-", "X-Openai-",
			"X-Goog-Api-Client", "Originator", "Session") {
			header[name] = values
		}
	}
	switch x.route.wire.provider() {
	case Anthropic:
		header.Set("X-Api-Key", x.upstream.Key)
	case OpenAI:
		header.Set("Authorization", "Bearer "+x.upstream.Key)
	case Google:
		header.Set("X-Goog-Api-Key", x.upstream.Key)
	}
	return header
}

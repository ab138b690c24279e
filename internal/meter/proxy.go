package meter

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// exchange is one request of an agent, and its answer.
type exchange struct {
	w        http.ResponseWriter
	r        *http.Request
	session  *Session
	route    route
	endpoint *endpoint
	hold     *hold // nil if the call is free
}

func (m *Meter) serve(w http.ResponseWriter, r *http.Request) {
	route, known := routeOf(r)
	if !known {
		refuse(w, http.StatusNotFound, "only model calls are forwarded, by POST and without upgrades")
		return
	}
	provider := route.wire.provider()
	x := &exchange{w: w, r: r, session: m.sessionOf(r), route: route, endpoint: m.endpoints[provider]}
	switch {
	case x.session == nil:
		refuse(w, http.StatusUnauthorized,
			"this is not the key of a running engine; use the one in "+provider.keyVariable())
	case x.endpoint == nil:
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
		if problem := x.forward(body); problem != nil {
			x.relayError(*problem)
		}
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
	x.call(call, len(body))
}

// call sends a model call until it is answered, or meets an error that sending it again will not cure.
// It waits out a rate limit, since some CLIs give up at the first. Nothing is held meanwhile.
func (x *exchange) call(call *request, size int) {
	var waited time.Duration
	for x.admit(call) {
		problem := x.forward(call.body.appendTo(make([]byte, 0, size+256)))
		if problem == nil {
			// An error may only be quoting the request, so it takes an answer to show that the field was at fault.
			if call.withoutTier {
				x.session.locked(func() { x.endpoint.refusesTier = true })
			}
			return
		}
		if problem.refusesTier() && call.body.get("service_tier") != nil {
			call.withoutTier = true
			continue
		}
		wait, again := x.session.meter.nextWait(problem.askedWait(), waited)
		x.noteError(call, *problem, again)
		if !problem.isRateLimit() || !again || !x.session.pause(x.r.Context(), wait) {
			x.relayError(*problem)
			return
		}
		waited += wait
	}
}

// admit holds the call and fits it to its hold, or else answers with a refusal.
func (x *exchange) admit(call *request) bool {
	var refusal *Stop
	x.hold, refusal = x.session.admit(x.r.Context(), call, x.count)
	switch {
	case refusal != nil:
		refuse(x.w, http.StatusBadRequest, refusal.Message)
		return false
	case x.hold == nil:
		refuse(x.w, http.StatusBadRequest, "the engine call has ended")
		return false
	}
	call.wire.limit(call, x.hold.output)
	x.session.locked(func() {
		if call.withoutTier || x.endpoint.refusesTier {
			call.body.remove("service_tier")
		}
	})
	return true
}

// noteError tells the session of an HTTP error, and of whether there is time to wait for it to pass.
func (x *exchange) noteError(call *request, problem httpError, canWait bool) {
	s := x.session
	s.locked(func() {
		switch {
		case problem.response.StatusCode == http.StatusNotFound || problem.isOf(ModelGone):
			s.noteSetback(call, problem.failure)
		case problem.isRedirect(), problem.isOf(Unavailable) && !canWait:
			s.stop(problem.failure)
		default:
			s.noteOutcome(problem.failure)
		}
	})
}

// forward goes straight to the transport, which follows no redirect. It passes on
// any answer but an HTTP error, which costs nothing and is the caller's to deal with.
func (x *exchange) forward(body []byte) *httpError {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := x.send(httptrace.WithClientTrace(x.r.Context(), trace), x.address(), body)
	if err != nil {
		if !connected.Load() { // Otherwise the provider may have the call, and bill it.
			x.session.locked(func() { x.session.release(x.hold) })
		}
		x.settleBroken(tally{}, err)
		refuse(x.w, http.StatusBadGateway, "the provider did not answer")
		return nil
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		x.session.locked(func() { x.session.release(x.hold) })
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // The status is enough to go on.
		text = x.masked(text, true)
		return &httpError{response: response, body: text, failure: x.endpoint.diagnose(response.StatusCode, text)}
	case strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		x.relayStream(response)
	default:
		x.relayWhole(response)
	}
	return nil
}

// address is where the request goes, with those of its parameters that belong to the protocol.
func (x *exchange) address() string {
	query := url.Values{}
	for name, value := range map[string]string{"beta": "true", "alt": "sse"} {
		if x.r.URL.Query().Get(name) == value {
			query.Set(name, value)
		}
	}
	return strings.TrimSuffix(x.route.under(x.endpoint.baseURL)+"?"+query.Encode(), "?")
}

func (x *exchange) send(ctx context.Context, address string, body []byte) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header = x.outgoingHeader()
	return x.session.meter.transport.RoundTrip(out)
}

// outgoingHeader passes on only what describes the client and its protocol, and adds the real credentials.
func (x *exchange) outgoingHeader() http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	for name, values := range x.r.Header {
		if name == "Accept" || hasAnyPrefix(name, "User-Agent", "Anthropic-Version", "Anthropic-Beta", "Openai-Beta",
			"X-Stainless-", "X-App", "X-Claude-", "X-Codex-", "X-Openai-",
			"X-Goog-Api-Client", "Originator", "Session") {
			header[name] = values
		}
	}
	maps.Copy(header, x.endpoint.header)
	return header
}

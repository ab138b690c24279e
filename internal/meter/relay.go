package meter

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"net/http"
)

func (x *exchange) masked(text []byte, isError bool) []byte {
	for _, secret := range x.endpoint.secrets {
		if (isError || len(secret) >= secretLength) && bytes.Contains(text, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte("[key]"))
		}
	}
	return text
}

func (x *exchange) writeHeader(response *http.Response) {
	for name, values := range response.Header {
		if hasAnyPrefix(name, "Content-Type", "Retry-After", "X-Should-Retry", "Request-Id", "X-Request-Id",
			"Anthropic-Ratelimit-", "X-Ratelimit-", "X-Codex-") {
			x.w.Header().Set(name, string(x.masked([]byte(values[0]), name != "Content-Type")))
		}
	}
	x.w.WriteHeader(response.StatusCode)
}

// finish settles the call. It must come before the client sees the end of the
// response, because the session may be closed the moment it does.
func (x *exchange) finish(t tally, failure *Stop) {
	x.session.locked(func() {
		if x.session.holds[x.hold] {
			x.session.noteOutcome(failure)
			x.session.settle(x.hold, t)
		}
	})
}

// settleBroken settles a call whose connection failed, which is an outage unless the client hung up.
func (x *exchange) settleBroken(t tally, err error) {
	x.session.locked(func() {
		if x.hold != nil && x.r.Context().Err() == nil && !t.final {
			x.session.noteOutcome(x.endpoint.unreachable(string(x.masked([]byte(err.Error()), true))))
		}
		x.session.settle(x.hold, t)
	})
}

func (x *exchange) relayError(problem httpError) {
	if problem.isRedirect() {
		refuse(x.w, http.StatusBadRequest, problem.failure.Message)
		return
	}
	x.writeHeader(problem.response)
	_, _ = x.w.Write(problem.body)
}

func (x *exchange) relayWhole(response *http.Response) {
	body, err := readAll(response.Body, response.ContentLength)
	if err != nil {
		x.settleBroken(tally{}, err)
		refuse(x.w, http.StatusBadGateway, "the provider's answer broke off")
		return
	}
	var t tally
	failure, failed := x.read(&t, body)
	x.finish(t, failure)
	x.writeHeader(response)
	_, _ = x.w.Write(x.masked(body, failed))
}

// relayStream passes on each event as soon as it is whole.
func (x *exchange) relayStream(response *http.Response) {
	flush := http.NewResponseController(x.w).Flush
	// Gemini CLI tries again after an HTTP error, but not after one in a stream.
	// So the status of Google's answer waits for its first event.
	statusWaits := x.endpoint.provider == Google
	if !statusWaits {
		x.writeHeader(response)
		_ = flush() // A client that has gone cancels the upstream call.
	}
	var t tally
	events := bufio.NewScanner(response.Body)
	events.Buffer(nil, mostBytes)
	events.Split(splitEvents)
	for events.Scan() {
		settledWithoutOutput := t.failed && !t.begun
		failure, failed := x.read(&t, dataOf(events.Bytes()))
		if settledWithoutOutput && t.begun {
			panic(http.ErrAbortHandler) // Nothing is held for an answer that follows an error.
		}
		if t.last || failed {
			x.finish(t, failure)
		}
		if statusWaits {
			if failure != nil && failure.Cause == Unavailable {
				refuse(x.w, http.StatusServiceUnavailable, failure.Message)
				return
			}
			x.writeHeader(response)
			statusWaits = false
		}
		_, _ = x.w.Write(x.masked(events.Bytes(), failed))
		_ = flush()
	}
	err := events.Err()
	switch {
	case err != nil:
		x.settleBroken(t, err)
		panic(http.ErrAbortHandler) // The client must not take it for a whole answer.
	case !t.hasEnded():
		x.settleBroken(t, errors.New("its answer ended early"))
	default:
		x.finish(t, nil)
	}
}

// read takes in an event or a whole response. Either can report an error, whatever the status was.
func (x *exchange) read(t *tally, data []byte) (failure *Stop, failed bool) {
	if string(data) == "[DONE]" {
		t.last = true
	}
	event, err := parseObject(data)
	if err != nil {
		return nil, false
	}
	x.route.wire.read(t, event)
	problem := cmp.Or(event.get("error"), event.get("response", "error"))
	if problem == nil && event.get("type").text() == "error" {
		problem = event
	}
	if problem == nil {
		return nil, false
	}
	t.failed = true
	return x.endpoint.diagnoseEvent(x.masked(problem.appendTo(nil), true)), true
}

// splitEvents cuts a stream of server-sent events after each blank line.
func splitEvents(data []byte, atEOF bool) (advance int, event []byte, err error) {
	for line := range bytes.Lines(data) {
		advance += len(line)
		if string(line) == "\n" || string(line) == "\r\n" {
			return advance, data[:advance], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func dataOf(event []byte) []byte {
	var data []byte
	for line := range bytes.Lines(event) {
		if value, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, value...)
		}
	}
	return bytes.TrimSpace(data)
}

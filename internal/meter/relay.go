package meter

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"
)

// secretLength tells a real key from a placeholder, such as a local server takes.
// A placeholder can be a word of an honest answer, and is masked only in errors.
const secretLength = 16

func (x *exchange) masked(text []byte, isError bool) []byte {
	key := []byte(x.upstream.Key)
	if (isError || len(key) >= secretLength) && bytes.Contains(text, key) {
		return bytes.ReplaceAll(text, key, []byte("[key]"))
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
			x.session.noteOutcome(failure, 0)
			x.session.settle(x.hold, t)
		}
	})
}

// settleBroken settles a call whose connection failed, which is an outage unless the client hung up.
func (x *exchange) settleBroken(t tally, err error) {
	x.session.locked(func() {
		if x.hold != nil && x.r.Context().Err() == nil && !t.final {
			x.session.noteOutcome(unreachable(x.route.wire.provider(), string(x.masked([]byte(err.Error()), true))), 0)
		}
		x.session.settle(x.hold, t)
	})
}

// relayError passes on an HTTP error, which costs nothing.
func (x *exchange) relayError(response *http.Response) {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // The status is enough to go on.
	body = x.masked(body, true)
	failure := diagnose(x.route.wire.provider(), response.StatusCode, body)
	redirected := response.StatusCode < http.StatusBadRequest
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
	x.session.locked(func() {
		if x.session.release(x.hold) {
			x.session.noteOutcome(failure, time.Duration(seconds)*time.Second)
			if redirected {
				x.session.stop(failure)
			}
		}
	})
	if redirected {
		refuse(x.w, http.StatusBadRequest, failure.Message)
		return
	}
	x.writeHeader(response)
	_, _ = x.w.Write(body)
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
	x.writeHeader(response)
	flush := http.NewResponseController(x.w).Flush
	_ = flush() // A client that has gone cancels the upstream call.
	var t tally
	events := bufio.NewScanner(response.Body)
	events.Buffer(nil, mostBytes)
	events.Split(splitEvents)
	for events.Scan() {
		failure, failed := x.read(&t, dataOf(events.Bytes()))
		if t.last || failed {
			x.finish(t, failure)
		}
		_, _ = x.w.Write(x.masked(events.Bytes(), failed))
		_ = flush()
	}
	err := events.Err()
	switch {
	case err != nil:
		x.settleBroken(t, err)
		panic(http.ErrAbortHandler) // The client must not take it for a whole answer.
	case !t.finished && !t.final && !t.last:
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
	return diagnoseEvent(x.route.wire.provider(), x.masked(problem.appendTo(nil), true)), true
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

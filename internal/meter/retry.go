package meter

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// httpError is an answer with a status other than success. The secrets in its body are masked.
type httpError struct {
	response *http.Response
	body     []byte
	failure  *Stop // nil if only the request was at fault
}

func (e httpError) isOf(cause Cause) bool { return e.failure != nil && e.failure.Cause == cause }

func (e httpError) isRedirect() bool { return e.response.StatusCode < http.StatusBadRequest }

func (e httpError) isRateLimit() bool {
	return e.response.StatusCode == http.StatusTooManyRequests && e.isOf(Unavailable)
}

// refusesTier is true of a gateway that does not know the field with which the meter pins the rate.
func (e httpError) refusesTier() bool {
	return e.failure == nil && bytes.Contains(e.body, []byte("service_tier"))
}

var waitInText = lazy.Regexp(`(?i)(?:try again|retry) in ((?:[\d.]+(?:ms|s|m|h))+)`)

// askedWait is how long the provider says to wait, in a header or else in its message. It is 0 if it does not say.
func (e httpError) askedWait() time.Duration {
	header := e.response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(at))
	}
	if match := waitInText().FindSubmatch(e.body); match != nil {
		wait, _ := time.ParseDuration(string(match[1])) // What cannot be read says nothing.
		return wait
	}
	return 0
}

// nextWait is the pause before a call that met a rate limit is sent again: what the provider asks
// for, and enough to double the time waited so far. It is false once that would outlast the meter's patience.
func (m *Meter) nextWait(asked, waited time.Duration) (wait time.Duration, again bool) {
	left := m.patience - waited
	if left <= 0 || asked > left {
		return 0, false
	}
	return min(left, max(asked, waited, m.patience/60)), true
}

// pause reports whether the time passed before the caller went or the session was stopped.
func (s *Session) pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-s.stopped:
	case <-ctx.Done():
	}
	return false
}

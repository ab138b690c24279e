package ghclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	maxAttempts  = 8               // where waiting longer is unlikely to help
	maxRetryTime = 2 * time.Minute // no wait may end later than this after a call began
	firstDelay   = 50 * time.Millisecond
	longestDelay = 20 * time.Second // in an outage
)

// A transientError is a failure that is worth a retry: an outage, a lost reply or a rate limit.
type transientError struct {
	cause   error
	limited bool // by a rate limit, so GitHub did not act on the request
	outage  bool // GitHub answered with a 5xx
	hasWait bool // GitHub said how long to wait
	wait    time.Duration
}

func (e *transientError) Unwrap() error { return e.cause }

func (e *transientError) Error() string {
	if e.limited {
		wait := max(e.delay(0), time.Second).Round(time.Second)
		return fmt.Sprintf("GitHub's rate limit is used up; try again in %s, or run less often", wait)
	}
	return fmt.Sprintf("GitHub is not answering (%v); try again later", e.cause)
}

// delay is how long to wait after the given attempt, counted from 0.
func (e *transientError) delay(attempt int) time.Duration {
	switch {
	case e.hasWait:
		return e.wait
	case e.limited:
		return time.Minute << attempt
	}
	return min(firstDelay<<attempt, longestDelay)
}

// transientErrorIn gives the transient error that a reply stands for, or nil.
func transientErrorIn(r *reply) *transientError {
	e := &transientError{cause: fmt.Errorf("status %d", r.status)}
	spent := r.header.Get("X-RateLimit-Remaining") == "0"
	if seconds, err := strconv.ParseUint(r.header.Get("Retry-After"), 10, 31); err == nil {
		e.hasWait = true
		e.wait = time.Duration(seconds) * time.Second
	}
	switch r.status {
	case http.StatusTooManyRequests:
		e.limited = true
	case http.StatusForbidden: // GitHub uses it for both a rate limit and a missing permission.
		e.limited = e.hasWait || spent || bytes.Contains(bytes.ToLower(r.body), []byte("rate limit"))
	}
	if !e.limited && r.status < http.StatusInternalServerError {
		return nil
	}
	e.outage = !e.limited
	if e.limited && spent && !e.hasWait {
		e.wait, e.hasWait = untilReset(r.header)
	}
	return e
}

// untilReset measures by GitHub's clock, since ours may differ.
func untilReset(h http.Header) (time.Duration, bool) {
	reset, err := strconv.ParseInt(h.Get("X-RateLimit-Reset"), 10, 64)
	now, dateErr := http.ParseTime(h.Get("Date"))
	return max(time.Unix(reset+1, 0).Sub(now), time.Second), err == nil && dateErr == nil
}

// A retrier repeats what meets a transient error, for up to maxRetryTime. A 5xx gets all of that time.
// The rest get maxAttempts, so that a machine with no network is told so in seconds.
type retrier struct {
	sleep   func(context.Context, time.Duration) error
	timeout time.Duration // for one request and its whole reply

	// down is set from when an outage has outlasted a call until a call succeeds.
	// Meanwhile calls get maxAttempts, or a beat would wait out the outage once for each of its writes.
	down atomic.Bool
}

func newRetrier() *retrier {
	return &retrier{sleep: sleep, timeout: 30 * time.Second}
}

// do calls try until it ends in anything but a transient error that again accepts.
func (r *retrier) do(ctx context.Context, again func(*transientError) bool, try func() error) error {
	var spent time.Duration
	for attempt := 0; ; attempt++ {
		start := time.Now()
		err := try()
		e, ok := errors.AsType[*transientError](err)
		if !ok || !again(e) {
			return err
		}
		delay := e.delay(attempt)
		spent += time.Since(start) + delay
		if spent > maxRetryTime && e.outage {
			r.down.Store(true)
		}
		waitsItOut := e.outage && delay > 0 && !r.down.Load()
		isLastAttempt := attempt+1 >= maxAttempts && !waitsItOut
		if isLastAttempt || spent > maxRetryTime || outlasts(ctx, delay) {
			return err
		}
		if err := r.sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// create makes a write that is not idempotent. When its fate is unknown, it is
// repeated only after look has failed to find it.
func (r *retrier) create(ctx context.Context, write func() error, look func() (bool, error)) error {
	var unsure bool
	var lookErr error
	err := r.do(ctx, func(e *transientError) bool { return !e.limited }, func() error {
		if unsure {
			var found bool
			found, lookErr = look()
			if found || lookErr != nil {
				return nil //nolint:nilerr // The transport has retried the lookup already.
			}
		}
		unsure = true
		return write()
	})
	if lookErr != nil {
		return lookErr
	}
	return err
}

// repeat makes a POST that is harmless to make twice.
func (r *retrier) repeat(ctx context.Context, write func() error) error {
	return r.create(ctx, write, func() (bool, error) { return false, nil })
}

func outlasts(ctx context.Context, d time.Duration) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < d
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

package ghclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts = 8
	patience    = 2 * time.Minute // no wait may end later than this after a call began
	firstPause  = 50 * time.Millisecond
)

// A setback is a failure that may pass: an outage, a lost reply or a rate limit.
type setback struct {
	cause   error
	limited bool // by a rate limit, so GitHub did not act on the request
	told    bool // GitHub said how long to wait
	wait    time.Duration
}

func (s *setback) Unwrap() error { return s.cause }

func (s *setback) Error() string {
	if s.limited {
		return fmt.Sprintf("GitHub's rate limit is used up; try again in %s, or run less often", max(s.pause(0), time.Second).Round(time.Second))
	}
	return fmt.Sprintf("GitHub is not answering (%v); try again later", s.cause)
}

// pause is how long to wait after the given attempt, counted from 0.
func (s *setback) pause(attempt int) time.Duration {
	switch {
	case s.told:
		return s.wait
	case s.limited:
		return time.Minute << attempt
	}
	return firstPause << attempt
}

// setbackIn gives the setback that a reply stands for, or nil.
func setbackIn(r *reply) *setback {
	s := &setback{cause: fmt.Errorf("status %d", r.status)}
	spent := r.header.Get("X-RateLimit-Remaining") == "0"
	if seconds, err := strconv.ParseUint(r.header.Get("Retry-After"), 10, 31); err == nil {
		s.told = true
		s.wait = time.Duration(seconds) * time.Second
	}
	s.limited = r.status == http.StatusTooManyRequests ||
		r.status == http.StatusForbidden && (s.told || spent || bytes.Contains(bytes.ToLower(r.body), []byte("rate limit")))
	if !s.limited && r.status < http.StatusInternalServerError {
		return nil
	}
	if s.limited && spent && !s.told {
		s.wait, s.told = untilReset(r.header)
	}
	return s
}

// untilReset measures by GitHub's clock, since ours may differ.
func untilReset(h http.Header) (time.Duration, bool) {
	reset, err := strconv.ParseInt(h.Get("X-RateLimit-Reset"), 10, 64)
	now, dateErr := http.ParseTime(h.Get("Date"))
	return max(time.Unix(reset+1, 0).Sub(now), time.Second), err == nil && dateErr == nil
}

// A retrier repeats what meets a setback, within maxAttempts and patience.
type retrier struct {
	sleep   func(context.Context, time.Duration) error
	timeout time.Duration // for one request and its whole reply
}

func newRetrier() *retrier {
	return &retrier{sleep: sleep, timeout: 30 * time.Second}
}

// do calls try until it ends in anything but a setback that again accepts.
func (r *retrier) do(ctx context.Context, again func(*setback) bool, try func() error) error {
	var spent time.Duration
	for attempt := 0; ; attempt++ {
		start := time.Now()
		err := try()
		s, ok := errors.AsType[*setback](err)
		if !ok || !again(s) {
			return err
		}
		pause := s.pause(attempt)
		spent += time.Since(start) + pause
		if attempt+1 == maxAttempts || spent > patience || outlasts(ctx, pause) {
			return err
		}
		if err := r.sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// create makes a write that is not idempotent. When its fate is unknown, it is
// repeated only after look has failed to find it.
func (r *retrier) create(ctx context.Context, write func() error, look func() (bool, error)) error {
	var unsure bool
	var lookErr error
	err := r.do(ctx, func(s *setback) bool { return !s.limited }, func() error {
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

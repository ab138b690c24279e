package ghclient

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

const maxRedirects = 5

// transport does below go-github what that library would get wrong: it would
// not retry, would turn a redirected write into a read, would send the token
// after a redirect to any host, and would refuse calls by itself after a limit.
type transport struct {
	base  *url.URL
	token string
	retry *retrier
	next  http.RoundTripper
	polls sync.Map // address to its last *reply
}

// A reply is a response read to its end, so that one cut short can be retried.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func newTransport(base *url.URL, token string, retry *retrier) *transport {
	next := http.DefaultTransport
	if shared, ok := next.(*http.Transport); ok {
		next = shared.Clone()
	}
	return &transport{base: base, token: token, retry: retry, next: next}
}

type pollKey struct{}

// polling marks reads that will be repeated. They are made conditional, and
// cost no quota while the answer stays the same.
func polling(ctx context.Context) context.Context {
	return context.WithValue(ctx, pollKey{}, true)
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		defer req.Body.Close() // Each attempt takes its own from GetBody.
	}
	var r *reply
	safe := func(s *transientError) bool { return s.limited || req.Method != http.MethodPost }
	err := t.retry.do(req.Context(), safe, func() (err error) {
		r, err = t.follow(req)
		return err
	})
	if err != nil {
		return nil, err
	}
	t.retry.down.Store(false)
	header := r.header.Clone()
	header.Del("X-RateLimit-Reset") // Without it go-github never refuses a call by itself.
	header.Del("Location")          // Nor does net/http follow what follow would not.
	body := io.NopCloser(bytes.NewReader(r.body))
	return &http.Response{StatusCode: r.status, Header: header, Body: body, Request: req}, nil
}

func sameServer(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// follow makes one attempt, keeping the method and body across redirects.
func (t *transport) follow(req *http.Request) (*reply, error) {
	to := req.URL
	for range maxRedirects {
		if !sameServer(to, t.base) {
			return nil, fmt.Errorf("the server points to %s://%s, where the token may not go; "+
				"if that is GitHub's API, set GITHUB_API_URL to it", to.Scheme, to.Host)
		}
		r, err := t.conditional(req, to)
		if err != nil || !r.redirects() {
			return r, err
		}
		to, err = to.Parse(r.header.Get("Location"))
		if err != nil {
			return nil, errNotGitHub
		}
		if req.Context().Value(downloadKey{}) != nil {
			return t.download(req.Context(), to)
		}
	}
	return nil, errors.New("the server redirects without end; check GITHUB_API_URL")
}

func (r *reply) redirects() bool {
	return r.status/100 == 3 && r.status != http.StatusNotModified && r.header.Get("Location") != ""
}

// conditional answers a poll from memory when GitHub says that nothing changed.
func (t *transport) conditional(req *http.Request, to *url.URL) (*reply, error) {
	if req.Context().Value(pollKey{}) == nil {
		return t.send(req, to, "")
	}
	last := &reply{}
	if kept, ok := t.polls.Load(to.String()); ok {
		last = kept.(*reply)
	}
	r, err := t.send(req, to, last.header.Get("ETag"))
	switch {
	case err != nil:
		return nil, err
	case r.status == http.StatusNotModified && last.status != 0:
		return last, nil
	case r.status == http.StatusOK:
		t.polls.Store(to.String(), r)
	}
	return r, nil
}

func (t *transport) send(req *http.Request, to *url.URL, etag string) (*reply, error) {
	ctx, cancel := context.WithTimeout(req.Context(), t.retry.timeout)
	defer cancel()
	out := req.Clone(ctx)
	out.URL = to
	out.Header.Set("Authorization", "Bearer "+t.token)
	if etag != "" {
		out.Header.Set("If-None-Match", etag)
	}
	r, err := t.exchange(out)
	if err != nil {
		return nil, lost(req.Context(), err)
	}
	if s := transientErrorIn(r); s != nil {
		return nil, s
	}
	return r, nil
}

func (t *transport) exchange(req *http.Request) (_ *reply, err error) {
	if req.GetBody != nil {
		req.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return &reply{resp.StatusCode, resp.Header, body}, err
}

// lost makes a transient error of a failed exchange, unless trying again cannot help.
func lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("timed out") // The caller's own deadline has not passed.
	}
	return &transientError{cause: err}
}

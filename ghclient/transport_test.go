package ghclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

// scripted gives a client of an Enterprise Server that answers with each
// handler in turn and then repeats the last, and the waits that it made.
func scripted(t *testing.T, script ...http.HandlerFunc) (*Client, *[]time.Duration) {
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v3/repos/o/r" {
			fmt.Fprint(w, `{"id":1,"full_name":"o/r","name":"r","owner":{"login":"o"},"has_issues":true}`)
			return
		}
		script[min(int(served.Add(1)), len(script))-1](w, r)
	}))
	t.Cleanup(server.Close)
	c := must(New(Options{APIURL: server.URL + "/api/v3", Repository: "o/r", Token: "dummy"}))
	waits := new([]time.Duration)
	c.retry.sleep = func(_ context.Context, d time.Duration) error {
		*waits = append(*waits, d)
		return nil
	}
	return c, waits
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func spentUntil(status int, reset time.Duration) http.HandlerFunc {
	now := time.Now().Add(time.Hour) // GitHub's clock is not ours.
	return answer(status, "{}", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", fmt.Sprint(now.Add(reset).Unix()), "Date", now.UTC().Format(http.TimeFormat))
}

func TestWaitsAreBounded(t *testing.T) {
	for _, c := range []struct {
		reply      http.HandlerFunc
		waits, err string
	}{
		{answer(503, "<html>"), "[50ms 100ms 200ms 400ms 800ms 1.6s 3.2s 6.4s 12.8s 20s 20s 20s 20s]", "not answering (status 503)"},
		{answer(502, "", "Retry-After", "11"), "[11s 11s 11s 11s 11s 11s 11s 11s 11s 11s]", "not answering (status 502)"},
		{answer(502, "", "Retry-After", "0"), "[0s 0s 0s 0s 0s 0s 0s]", "not answering (status 502)"},
		{answer(429, "", "Retry-After", "50"), "[50s 50s]", "try again in 50s"},
		{answer(403, `{"message":"You have exceeded a secondary rate limit"}`), "[1m0s]", "rate limit"},
		{spentUntil(403, 44*time.Second), "[45s 45s]", "rate limit"},
		{spentUntil(403, 50*time.Minute), "[]", "try again in 50m1s"},
		{answer(403, `{"message":"Repository was archived"}`), "[]", "403: Repository was archived"},
		{answer(200, "<html>"), "[]", "not from GitHub's API"},
		{answer(301, "", "Location", "again"), "[]", "redirects without end"},
	} {
		client, waits := scripted(t, c.reply)
		check{t}.says(client.CloseIssue(t.Context(), 1), "close issue #1: ", c.err)
		check{t}.is(fmt.Sprint(*waits), c.waits)
	}
}

func TestAnOutageIsWaitedOutOnce(t *testing.T) {
	var status atomic.Int32
	c, waits := scripted(t, func(w http.ResponseWriter, r *http.Request) { answer(int(status.Load()), "{}")(w, r) })
	for _, step := range []struct{ status, waits int }{{503, 13}, {503, 7}, {200, 0}, {503, 13}} {
		status.Store(int32(step.status))
		*waits = nil
		check{t}.is(c.CloseIssue(t.Context(), 1) == nil, step.status == 200)
		check{t}.is(len(*waits), step.waits)
	}
}

func TestNoCallIsRefusedLocally(t *testing.T) {
	c, _ := scripted(t, spentUntil(200, time.Hour), spentUntil(403, time.Hour), answer(200, "{}"))
	check{t}.ok(c.CloseIssue(t.Context(), 1))
	check{t}.says(c.CloseIssue(t.Context(), 1), "rate limit")
	check{t}.ok(c.CloseIssue(t.Context(), 1))
}

func TestHungCallTimesOut(t *testing.T) {
	c, waits := scripted(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	must(c.Repository(t.Context()))
	c.retry.timeout = 5 * time.Millisecond
	check{t}.says(errorOf(c.Issue(t.Context(), 1)), "timed out")
	check{t}.is(len(*waits), maxAttempts-1)
}

func TestWaitingRespectsTheContext(t *testing.T) {
	c, waits := scripted(t, answer(429, "", "Retry-After", "100"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check{t}.says(c.CloseIssue(ctx, 1), "rate limit")
	check{t}.is(len(*waits), 0)

	ctx, stop := context.WithCancel(t.Context())
	c.retry.sleep = func(ctx context.Context, d time.Duration) error {
		stop()
		return sleep(ctx, d)
	}
	check{t}.is(errors.Is(c.CloseIssue(ctx, 1), context.Canceled), true)
}

func TestMovedWriteStaysAWrite(t *testing.T) {
	got := make(chan string, 1)
	c, _ := scripted(t, answer(301, "", "Location", "/new"), func(_ http.ResponseWriter, r *http.Request) {
		got <- fmt.Sprintf("%s %s %s %s", r.Method, r.URL, r.Header.Get("Authorization"), must(io.ReadAll(r.Body)))
	})
	check{t}.ok(c.CloseIssue(t.Context(), 1))
	check{t}.is(<-got, `PATCH /new Bearer dummy {"state":"closed","state_reason":"completed"}`+"\n")
}

func TestTokenStaysWithItsHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer other.Close()
	for _, reply := range []http.HandlerFunc{answer(307, "", "Location", other.URL), answer(200, "[]", "Link", "<"+other.URL+`>; rel="next"`)} {
		c, _ := scripted(t, reply)
		check{t}.says(errorOf(c.Issues(t.Context(), IssueFilter{})), "where the token may not go")
	}
}

func TestUnknownCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	check{t}.says(errorOf(must(New(Options{APIURL: server.URL, Repository: "o/r", Token: "dummy"})).Repository(t.Context())), "SSL_CERT_FILE")
}

func TestOddListings(t *testing.T) {
	const next = `<?page=2>; rel="next"`
	c, _ := scripted(t, answer(200, `[{"number":2}]`, "Link", next), answer(200, `[{"number":2},{"number":1}]`))
	check{t}.is(len(must(c.Issues(t.Context(), IssueFilter{}))), 2)

	c, _ = scripted(t, answer(200, "[]", "Link", next))
	check{t}.says(errorOf(c.Issues(t.Context(), IssueFilter{})), "in a circle")

	c, _ = scripted(t, answer(200, `[{"body":"<!-- loopbeat:k -->","user":{"login":"b","type":"Bot"},"head":{"ref":"b","repo":{"id":2}}}]`))
	check{t}.is(must(c.FindPull(t.Context(), "b", "k", 0)), (*Pull)(nil))
}

func TestTransferredIssueIsAbsent(t *testing.T) {
	c, _ := scripted(t, answer(301, "", "Location", "/api/v3/repos/o/other/issues/9"), answer(200, `{"number":9,"repository_url":"/repos/o/other"}`))
	check{t}.is(must(c.Issue(t.Context(), 1)), (*Issue)(nil))
}

package ghclient

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestOnlyALaterRunOfTheSameCheckReplacesAFailure(t *testing.T) {
	r := newRig(t)
	sha := r.branch("b")
	red := Checks{Failed: []Check{{Name: "test"}}}
	for _, step := range []struct {
		workflow, state string
		want            Checks
	}{
		{"CI", "failure", red},
		{"Docs", "success", red},
		{"CI", "skipped", red},
		{"CI", "pending", Checks{Pending: true}},
		{"CI", "cancelled", Checks{Pending: true}},
		{"CI", "success", Checks{}},
		{"CI", "failure", red},
	} {
		r.do("job", sha, step.workflow, "test", step.state)
		r.is(must(r.Checks(r.ctx, sha)), step.want)
	}
}

func TestOwnStatusIsNoSignOfCI(t *testing.T) {
	r := newRig(t)
	sha := r.branch("b")
	r.ok(r.EnsureStatus(r.ctx, sha, Status{Context: "loopbeat/verify", State: "success"}))
	ci := must(r.CI(r.ctx, sha))
	r.is([]bool{ci.Started, ci.Proposed.IsZero()}, []bool{false, false})
	r.ok(r.EnsureStatus(r.ctx, sha, Status{Context: "jenkins", State: "success"}))
	r.is(must(r.CI(r.ctx, sha)).Started, true)
}

func TestWorkflowRunsStandInForHiddenCheckRuns(t *testing.T) {
	r := newRig(t)
	sha := r.branch("b")
	r.do("job", sha, "CI", "test", "failure", "boom")
	r.do("fail", "403", "GET", "check-runs", "2")
	ci := must(r.CI(r.ctx, sha))
	r.is(ci.Failed, []Check{{Name: "CI"}})
	r.says(ci.Hidden[0], "`checks: read`")
	r.is(strings.HasSuffix(must(r.JobLog(r.ctx, ci.Jobs[0])), "Z boom"), true)
	r.do("job", sha, "CI", "test", "success")
	ci = must(r.CI(r.ctx, sha))
	r.is([]any{ci.Checks, ci.Started}, []any{Checks{}, true})
}

func TestALogIsBoundedAndGetsNoToken(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		check{t}.is(r.Header.Get("Authorization"), "")
		if r.URL.Path == "/expired" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, strings.Repeat("a whole line\n", 300_000), "the end")
	}))
	defer store.Close()
	c, _ := scripted(t,
		answer(302, "", "Location", store.URL),
		answer(302, "", "Location", store.URL+"/expired"),
		answer(403, `{"message":"Resource not accessible by integration"}`))
	log := must(c.JobLog(t.Context(), Job{}))
	check{t}.is([]any{len(log) <= maxLog, log[:13], log[len(log)-7:]}, []any{true, "a whole line\n", "the end"})
	check{t}.says(errorOf(c.JobLog(t.Context(), Job{})), "answered 404")
	check{t}.says(errorOf(c.JobLog(t.Context(), Job{})), "`actions: read`")
}

func threadsOf(threads []Thread) string {
	var texts []string
	for _, thread := range threads {
		var bodies []string
		for _, remark := range thread.Remarks {
			bodies = append(bodies, fmt.Sprint(remark.Body, " ", remark.ByWriter))
		}
		texts = append(texts, fmt.Sprint(bodies, " asks ", thread.Asks))
	}
	return strings.Join(texts, "; ")
}

func TestStrangersAreHeardOnlyWhereAnswered(t *testing.T) {
	r := newRig(t)
	r.draft()
	r.do("review", "1", "maintainer", "approve", "fine")
	r.do("review-comment", "1", "stranger", "a.go", "alone")
	r.do("review-comment", "1", "lint[bot]", "b.go", "first")
	r.do("review-reply", "1", "stranger", "between")
	r.do("review-reply", "1", "triager", "answered")
	r.do("review-reply", "1", "maintainer", "yes")
	r.do("review-reply", "1", "stranger", "after")
	threads := must(r.ReviewThreads(r.ctx, 1, time.Time{}))
	r.is(threadsOf(threads), "[fine true] asks false; [first false answered false yes true] asks true")
	r.is(threads[1].Code, "@@ -0,0 +1 @@\n+the first line of b.go")
	r.is(threadsOf(must(r.ReviewThreads(r.ctx, 1, threads[1].Last().Created))), "")

	r.do("comment", "1", "bob", "idea")
	r.do("comment", "1", "eve", "noise @bob")
	r.do("comment", "1", "maintainer", markerFor("k")+"ours")
	r.do("comment", "1", "maintainer", "> @eve\n@Bob good")
	threads = must(r.Conversation(r.ctx, 1, time.Time{}))
	r.is(threadsOf(threads), "[idea false > @eve\n@Bob good true] asks false")
	r.is(threadsOf(must(r.Conversation(r.ctx, 1, threads[0].Last().Created))), "")
}

func TestAStrangersEditAfterTheAnswerIsNotHeard(t *testing.T) {
	c, _ := scripted(t, answer(200, `[
		{"user":{"login":"x[bot]","type":"Bot"},"body":"changed",
			"created_at":"2020-01-01T00:00:00Z","updated_at":"2022-01-01T00:00:00Z"},
		{"user":{"login":"o"},"body":"@x yes","created_at":"2021-01-01T00:00:00Z"}]`))
	check{t}.is(threadsOf(must(c.Conversation(t.Context(), 1, time.Time{}))), "[@x yes true] asks false")
}

func TestViewerIsAskedAgainAfterAnOutage(t *testing.T) {
	c, _ := scripted(t, answer(502, ""), answer(200, `{"data":{"viewer":{"login":"me"}}}`))
	check{t}.is(must(c.Viewer(t.Context())), "me")
}

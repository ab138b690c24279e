package ghclient

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// said gives comments without their ids and times.
func said(comments []Comment) string {
	var lines []string
	for _, c := range comments {
		line := fmt.Sprintf("#%d %s %s", c.Issue, c.Author, c.Body)
		if c.Path != "" {
			line += fmt.Sprintf(" at %s:%d", c.Path, c.Line)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestCanWrite(t *testing.T) {
	r := newRig(t)
	r.do("fail", "403", "GET", "permission")
	r.says(errorOf(r.CanWrite(r.ctx, "maintainer")), "check the access of maintainer", "`contents: write`")
	r.calls()
	for range 2 {
		for login, want := range map[string]bool{"maintainer": true, "o": true, "triager": false, "stranger": false, "loop-app[bot]": false, "": false} {
			r.is([]any{login, must(r.CanWrite(r.ctx, login))}, []any{login, want})
		}
	}
	r.do("open-issue", "maintainer", "t", markerFor("k"))
	r.is(len(must(r.FindIssues(r.ctx, time.Time{}, "k"))), 1)
	r.is(strings.Count(r.calls(), "permission"), 3)
}

func TestCommentsSince(t *testing.T) {
	r := newRig(t)
	start := time.Now()
	r.branch("b")
	r.do("open-issue", "stranger", "t", "")
	r.do("open-pull", "stranger", "b", "t", "")
	r.do("comment", "2", "stranger", "first")
	r.do("comment", "1", "other[bot]", "/loop pause")
	r.do("comment", "1", "maintainer", markerFor("ack")+"ours")
	r.do("comment", "1", "maintainer", "/loop retry")
	comments := must(r.CommentsSince(r.ctx, start))
	r.is(said(comments), "#2 stranger first, #1 maintainer /loop retry")
	r.is(r.calls(), "GET issues/comments 200")
	last := comments[1]
	r.is(last.ID, int64(4))
	r.is(strings.HasSuffix(said(must(r.CommentsSince(r.ctx, last.Created.Add(999*time.Millisecond)))), "/loop retry"), true)
	r.is(said(must(r.CommentsSince(r.ctx, last.Created.Add(time.Second)))), "")
}

func TestAnEditDoesNotRepeatAComment(t *testing.T) {
	c, _ := scripted(t, answer(200, `[{"id":1,"body":"/loop approve","user":{"login":"m"},"created_at":"2020-01-01T00:00:00Z","updated_at":"2022-01-01T00:00:00Z"}]`))
	check{t}.is(said(must(c.CommentsSince(t.Context(), time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)))), "")
}

func TestLongConversationsAreReadToTheEnd(t *testing.T) {
	r := newUncheckedRig(t)
	r.do("open-issue", "stranger", "t", "")
	for n := range 205 {
		r.do("comment", "1", "stranger", fmt.Sprint(n))
	}
	r.do("label", "1", "loop")
	for range 2 {
		r.ok(r.EnsureComment(r.ctx, 1, "k", "once", true))
	}
	history := must(r.History(r.ctx, 1))
	r.is([]any{len(history.Comments), history.Labelled["loop"]}, []any{205, "maintainer"})
	r.is(must(r.CommentsSince(r.ctx, time.Time{})), history.Comments)
	r.is(strings.Count(r.do("comments", "1"), "once"), 1)
}

func TestStickyComment(t *testing.T) {
	r := newRig(t)
	const mark = `<!-- loopbeat:k -->\n\n`
	r.do("open-issue", "stranger", "t", "")
	r.ok(r.EnsureComment(r.ctx, 1, "k", "One", false))
	r.do("drop-reply", "POST", "comments")
	r.ok(r.EnsureComment(r.ctx, 1, "k", "One", true))
	r.ok(r.EnsureComment(r.ctx, 1, "k", "One\n", true))
	r.is(r.calls(), "GET issues/1/comments 200, GET issues/1/comments 200, POST issues/1/comments lost, GET issues/1/comments 200, GET issues/1/comments 200")

	r.do("comment", "1", "stranger", markerFor("k")+"Copy")
	r.do("comment", "1", "loop-app[bot]", markerFor("k")+"Twin")
	r.do("comment", "1", "loop-app[bot]", markerFor("other")+"Other")
	r.do("drop-reply", "DELETE", "comments")
	r.ok(r.EnsureComment(r.ctx, 1, "k", "Two", false))
	r.is(r.do("comments", "1"), "github-actions[bot] "+mark+"Two\nstranger "+mark+"Copy\nloop-app[bot] <!-- loopbeat:other -->\\n\\nOther\n")
}

func TestStickyCommentFailures(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "stranger", "t", "")
	r.says(r.as(fakegithub.ReadOnlyToken).EnsureComment(r.ctx, 1, "k", "x", true), "comment on #1", "`issues: write` and `pull-requests: write`")
	r.says(r.EnsureComment(r.ctx, 1, "", "x", true), "marker has 0 bytes")
	r.do("fail", "500", "GET", "comments", "99")
	r.says(r.EnsureComment(r.ctx, 1, "k", "x", true), "not answering")
	r.is(r.do("comments", "1"), "")
}

func TestCommentsWhenOneCallInFiveFails(t *testing.T) {
	r := newUncheckedRig(t)
	r.do("open-issue", "stranger", "t", "")
	r.do("flaky", "3", "5")
	var want string
	for n := range 50 {
		r.ok(r.EnsureComment(r.ctx, 1, fmt.Sprint(n), "old", true))
		r.ok(r.EnsureComment(r.ctx, 1, fmt.Sprint(n), "new", true))
		want += fmt.Sprintf("github-actions[bot] <!-- loopbeat:%d -->\\n\\nnew\n", n)
	}
	r.is(r.do("comments", "1"), want)
	r.is(strings.Contains(r.calls(), "POST issues/1/comments lost"), true)
}

func TestHistoryOfLabelsAndComments(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "stranger", "t", "", "Template")
	r.do("label", "1", "Loop")
	r.do("unlabel", "1", "loop")
	r.do("label", "1", "loop", "triager")
	r.do("label", "1", "LOOP", "maintainer") // It is there already.
	r.do("comment", "1", "stranger", "hello")
	r.do("comment", "1", "other[bot]", "beep")
	h := must(r.History(r.ctx, 1))
	r.is(h.Labelled, map[string]string{"template": "stranger", "loop": "triager"})
	r.is(said(h.Comments), "#1 stranger hello")
	r.is(r.calls(), "GET issues/1/timeline 200")
}

func TestHistoryFindsOthersWork(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "stranger", "t", "")
	var want []int
	for n, pull := range []struct {
		user, body string
		counts     bool
	}{
		{"maintainer", "Fixes #1, but is closed", false},
		{"maintainer", "See #1", true},
		{"stranger", "See #1, fixes #12, prefixes #1", false},
		{"stranger", "Resolves: o/r#1", true},
		{"stranger", markerFor("k") + "closes " + r.hub.URL() + "/o/r/issues/1", true},
		{"maintainer", markerFor("k") + "Closes #1", false},
		{"loop-app[bot]", markerFor("k") + "Closes #1", false},
		{"other[bot]", "See #1", false},
	} {
		r.branch(fmt.Sprint("b", n))
		r.do("open-pull", pull.user, fmt.Sprint("b", n), "t", pull.body)
		if pull.counts {
			want = append(want, n+2)
		}
	}
	r.do("close", "2")
	r.do("open-issue", "maintainer", "not a pull request", "Fixes #1")
	r.is(must(r.History(r.ctx, 1)).OpenPulls, want)
}

func TestHistoryIgnoresOtherRepositoriesAndUnknownEvents(t *testing.T) {
	c, _ := scripted(t, answer(200, `[{"event":"novel"},{"event":"labeled","actor":null,"label":{"name":"loop"}},
		{"event":"cross-referenced","source":{"issue":{"number":2,"state":"open","body":"Fixes o/r#1","pull_request":{},"repository_url":"/repos/x/r"}}}]`))
	check{t}.is(must(c.History(t.Context(), 1)), History{Labelled: map[string]string{"loop": ""}})
}

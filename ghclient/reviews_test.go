package ghclient

import (
	"net/url"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

// draft opens pull request 1.
func (r *rig) draft() Pull {
	r.branch(pullSpec().Branch)
	defer r.calls()
	return must(r.CreatePull(r.ctx, pullSpec()))
}

func TestFindPullByNumberSurvivesEdits(t *testing.T) {
	r := newRig(t)
	spec := pullSpec()
	r.draft()
	for _, body := range []string{"A note\n" + markerFor(spec.Marker) + spec.Body, spec.Body} {
		r.do("edit", "1", "body", body)
		r.is(must(r.FindPull(r.ctx, spec.Branch, spec.Marker, 0)), (*Pull)(nil))
		r.ok(r.UpdatePull(r.ctx, *must(r.FindPull(r.ctx, spec.Branch, spec.Marker, 1)), spec))
		r.is(r.calls(), "GET pulls 200, GET pulls/1 200, PATCH pulls/1 200")
	}
	r.do("seed", "2")
	for _, wrong := range []int{2, 3, 99} {
		r.is(must(r.FindPull(r.ctx, spec.Branch, spec.Marker, wrong)).Number, 1)
	}
}

func TestARecordedPullOfAPersonIsNotEdited(t *testing.T) {
	for _, c := range [][3]string{{"maintainer", "Mine", "Mine"}, {"stranger", markerFor("k"), "Mine"}, {"maintainer", "Note\n" + markerFor("k"), "Ours"}} {
		t.Run(c[0], func(t *testing.T) {
			r := newRig(t)
			r.branch("b")
			r.do("open-pull", c[0], "b", "Mine", c[1])
			r.ok(r.UpdatePull(r.ctx, *must(r.FindPull(r.ctx, "b", "k", 1)), PullSpec{Title: "Ours", Marker: "k"}))
			r.is(r.do("pulls"), "#1 open b "+c[2]+"\n")
		})
	}
}

func TestCloseAndReopen(t *testing.T) {
	r := newRig(t)
	r.draft()
	r.do("drop-reply", "PATCH", "pulls")
	r.ok(r.ClosePull(r.ctx, 1))
	r.is(r.do("pulls"), "#1 closed loop/T1 Fix it\n")
	r.do("reopen", "1")
	r.do("merge", "1")
	r.ok(r.ClosePull(r.ctx, 1))
	r.is(r.do("pulls"), "#1 merged loop/T1 Fix it\n")

	r.do("open-issue", "stranger", "t", "")
	r.do("close", "2")
	r.ok(r.ReopenIssue(r.ctx, 2))
	r.is(r.do("issues"), "#2 open [] t\n")
	r.says(r.as(fakegithub.ReadOnlyToken).ReopenIssue(r.ctx, 2), "reopen issue #2", "`issues: write`")
}

func TestMarkReady(t *testing.T) {
	r := newRig(t)
	pull := r.draft()
	r.says(r.as(fakegithub.ReadOnlyToken).MarkReady(r.ctx, pull), "mark PR #1 ready", "`pull-requests: write`", "`contents: write`")
	r.is(r.do("pulls"), oneDraft)
	r.calls()
	r.do("drop-reply", "POST", "graphql")
	r.ok(r.MarkReady(r.ctx, pull))
	r.ok(r.MarkReady(r.ctx, Pull{Number: 1}))
	r.is(r.calls(), "POST /graphql lost, POST /graphql 200")
	r.is(r.do("pulls"), "#1 open loop/T1 Fix it\n")
	r.do("close", "1")
	r.says(r.MarkReady(r.ctx, pull), "GitHub answered: Pull request is closed")
}

func TestEnterpriseServerWithAnAppToken(t *testing.T) {
	r := newRig(t)
	r.do("setting", "enterprise", "on")
	r.do("setting", "actions-pull-requests", "off")
	r.Client = must(New(Options{APIURL: r.hub.URL() + "/api/v3", Repository: "o/r", Token: fakegithub.AppToken}))
	r.is(r.draft().Author, "loop-app[bot]")
	r.ok(r.MarkReady(r.ctx, Pull{Number: 1, Draft: true}))
	r.is(r.do("calls"), "GET /api/v3/repos/o/r/pulls/1 200\nPOST /api/graphql 200\n")
	r.is(r.do("pulls"), "#1 open loop/T1 Fix it\n")
	r.is(must(r.Checks(r.ctx, "loop/T1")), Checks{})
}

func TestGraphQLAddress(t *testing.T) {
	for _, c := range [][3]string{
		{"https://api.github.com/", "", "https://api.github.com/graphql"},
		{"https://api.x.ghe.com/", "", "https://api.x.ghe.com/graphql"},
		{"https://host.invalid/api/v3/", "", "https://host.invalid/api/graphql"},
		{"https://host.invalid/api/v3/", "https://host.invalid/q", "https://host.invalid/q"},
	} {
		check{t}.is(must(graphQLAddress(must(url.Parse(c[0])), c[1])), c[2])
	}
}

func TestConflicted(t *testing.T) {
	for mergeable, want := range map[string]bool{"false": true, "true": false, "null": false} {
		c, _ := scripted(t, answer(200, `{"mergeable":`+mergeable+`}`))
		check{t}.is(must(c.Conflicted(t.Context(), 1)), want)
	}
}

func TestFeedback(t *testing.T) {
	r := newRig(t)
	r.draft()
	r.is(said(must(r.Feedback(r.ctx, 1, time.Time{}))), "")
	r.is(r.calls(), "GET pulls/1/reviews 200")
	start := time.Now()
	r.do("review", "1", "maintainer", "changes", "Not yet")
	r.do("review", "1", "maintainer", "comment", "Why?")
	r.do("review", "1", "maintainer", "approve", "Fine")
	r.do("review", "1", "triager", "changes", "No")
	r.do("review-comment", "1", "stranger", "a.go", "Add this")
	r.do("review-comment", "1", "other[bot]", "a.go", "Beep")
	r.do("review-comment", "1", "maintainer", "a.go", "Rename")
	feedback := must(r.Feedback(r.ctx, 1, start))
	r.is(said(feedback), "#1 maintainer Not yet, #1 maintainer Why?, #1 maintainer Rename at a.go:1")
	r.is(said(must(r.Feedback(r.ctx, 1, feedback[2].Created))), "")
}

func TestALineCommentCountsFromItsReview(t *testing.T) {
	const drafted = `"user":{"login":"o"},"path":"a","original_line":7,"created_at":"2020-01-01T00:00:00Z"`
	c, _ := scripted(t,
		answer(200, `[{"id":1,"state":"APPROVED","submitted_at":"2022-01-01T00:00:00Z"},{"id":2,"state":"PENDING"}]`),
		answer(200, `[{"pull_request_review_id":1,"body":"sent",`+drafted+`},{"pull_request_review_id":2,"body":"unsent",`+drafted+`}]`))
	check{t}.is(said(must(c.Feedback(t.Context(), 1, time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC)))), "#1 o sent at a:7")
}

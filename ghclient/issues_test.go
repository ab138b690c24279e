package ghclient

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

func (r *rig) ensure(c *Client, keys ...string) (numbers []int, err error) {
	var specs []IssueSpec
	for _, key := range keys {
		specs = append(specs, IssueSpec{Title: key, Body: "Body", Marker: key})
	}
	issues, err := c.EnsureIssues(r.ctx, time.Now(), specs)
	for _, issue := range issues {
		numbers = append(numbers, issue.Number)
	}
	return numbers, err
}

func TestIssueFromOpenToDeleted(t *testing.T) {
	r := newRig(t)
	spec := IssueSpec{" Help\nme ", "Body", "k", []string{"loop"}}
	issue := must(r.EnsureIssues(r.ctx, time.Time{}, []IssueSpec{spec}))[0]
	r.is(issue, Issue{1, "Help me", "Body", "github-actions[bot]", true, []string{"loop"}, issue.Updated, false, "k"})
	r.is(time.Since(issue.Updated).Abs() < time.Hour, true)
	r.ok(r.UpdateIssue(r.ctx, issue, spec))
	r.is(r.calls(), "GET issues 200, POST issues 201")

	r.do("label", "1", "theirs")
	r.do("drop-reply", "PATCH", "issues")
	r.do("drop-reply", "POST", "labels")
	r.ok(r.UpdateIssue(r.ctx, issue, IssueSpec{"New", "Text", "k", []string{"LOOP", "a/b#c"}}))
	r.ok(r.CloseIssue(r.ctx, 1))
	r.is(r.do("issues"), "#1 closed [loop,theirs,a/b#c] New\n")
	got := must(r.Issue(r.ctx, 1))
	r.is([]any{got.Body, got.marker, got.Open}, []any{"Text", "k", false})
	r.is(must(r.ensure(r.Client, "k")), []int{1})

	r.do("delete-issue", "1")
	r.ok(r.CloseIssue(r.ctx, 1))
	r.do("seed", "2")
	for _, deletedPullOrAbsent := range []int{1, 3, 99} {
		r.is(must(r.Issue(r.ctx, deletedPullOrAbsent)), (*Issue)(nil))
	}
}

func TestLostReplyIsLookedFor(t *testing.T) {
	r := newRig(t)
	r.do("drop-reply", "POST", "issues")
	r.is(must(r.ensure(r.Client, "a", "b", "a")), []int{1, 2, 1})
	r.is(r.calls(), "GET issues 200, POST issues lost, GET issues 200, POST issues 201")
}

func TestRacingBeatsLeaveOneIssue(t *testing.T) {
	r := newRig(t)
	r.before("POST", func() { r.is(must(r.ensure(r.as(fakegithub.MaintainerToken), "a")), []int{1}) })
	r.is(must(r.ensure(r.Client, "a")), []int{1})
	r.is(r.do("issues"), "#1 open [] a\n#2 closed [] a\n")
	r.is(r.do("issue", "2"), "a\n\nDuplicate of #1.\n\nBody\n")
}

func TestEnsureIssuesGivesWhatWasDone(t *testing.T) {
	r := newRig(t)
	done, err := r.EnsureIssues(r.ctx, time.Time{}, []IssueSpec{{Title: "a", Marker: "a"}, {Marker: "b"}, {Title: "c", Marker: "c"}})
	r.says(err, "open issues", "title can't be blank")
	r.is(len(done), 1)
	r.is(r.do("issues"), "#1 open [] a\n")
}

func TestOnlyTrustedMarkersCount(t *testing.T) {
	r := newRig(t)
	for _, user := range []string{"stranger", "stranger", "triager", "maintainer"} {
		r.do("open-issue", user, user, markerFor("k")+"Body")
	}
	r.do("open-issue", "bystander", "t", markerFor("unwanted"))
	r.do("fail", "403", "GET", "stranger/permission")
	r.says(errorOf(r.ensure(r.Client, "k")), "check the access of stranger", "permissions:")
	r.is(r.calls(), "GET issues 200, GET collaborators/maintainer/permission 200, GET collaborators/triager/permission 200, GET /user 403, GET collaborators/stranger/permission 403")
	r.is(must(r.ensure(r.Client, "k")), []int{4})
	r.is(r.calls(), "GET issues 200, GET collaborators/stranger/permission 200")
	found := must(r.FindIssues(r.ctx, time.Now(), "k"))
	r.is([]int{len(found), found[0].Number}, []int{1, 4})
	r.is(r.calls(), "GET issues 200")
}

func TestListingAsksAboutNobody(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "maintainer", "t", markerFor("k"), "loopbeat")
	c := r.as(fakegithub.MaintainerToken)
	r.is(len(must(c.Issues(r.ctx, IssueFilter{Label: "loopbeat", OpenOnly: true}))), 1)
	r.is(must(c.Issue(r.ctx, 1)).Author, "maintainer")
	r.is(r.calls(), "GET issues 200, GET issues/1 200")
}

func TestOwnUserIsTrustedWithoutWriteAccess(t *testing.T) {
	r := newRig(t)
	for range 2 {
		issues := must(r.as(fakegithub.TriagerToken).EnsureIssues(r.ctx, time.Time{}, []IssueSpec{{"t", "", "k", []string{"dropped"}}}))
		r.is([]any{issues[0].Number, len(issues[0].Labels)}, []any{1, 0})
	}
}

func TestIssuesAreReadToTheEndAndOnce(t *testing.T) {
	r := newUncheckedRig(t)
	r.do("seed", "450")
	r.do("label", "1", "a,b & c")
	r.do("label", "2", "a,b & c")
	r.do("label", "3", "x&y")
	for filter, want := range map[IssueFilter]int{
		{}: 225, {OpenOnly: true}: 150, {Label: "a,b & c"}: 1, {Label: "X&y"}: 1, {since: time.Now().Add(-time.Hour)}: 2,
	} {
		r.is(len(must(r.Issues(r.ctx, filter))), want)
	}
}

func TestPollingForALabel(t *testing.T) {
	r := newRig(t)
	r.do("seed", "2")
	r.do("label", "2", "pause") // a pull request
	poll := func() int { return must(r.OpenIssueLabelled(r.ctx, "pause")) }
	r.is([]int{poll(), poll()}, []int{0, 0})
	r.do("label", "1", "pause")
	r.is([]int{poll(), poll()}, []int{1, 1})
	r.do("close", "1")
	r.is(poll(), 0)
	r.is(r.calls(), "GET issues 200, GET issues 304, GET issues 200, GET issues 304, GET issues 200")
}

func TestIssuesDisabled(t *testing.T) {
	r := newRig(t)
	r.is(must(r.ensure(r.Client, "a")), []int{1})
	r.do("setting", "issues", "off")
	fresh := r.as(fakegithub.ActionsToken)
	for _, c := range []*Client{r.Client, fresh} {
		for _, err := range []error{errorOf(r.ensure(c, "b")), errorOf(c.Issue(r.ctx, 1)), c.CloseIssue(r.ctx, 1)} {
			r.is(errors.Is(err, ErrIssuesDisabled), true)
		}
		r.is(must(c.OpenIssueLabelled(r.ctx, "pause")), 0)
	}
	r.is(errors.Is(errorOf(fresh.Issues(r.ctx, IssueFilter{})), ErrIssuesDisabled), true)
}

// publish does on GitHub what a working beat does.
func (r *rig) publish(key string) {
	r.t.Helper()
	c := r.as(fakegithub.ActionsToken)
	sha := r.branch(key)
	r.ok(errorOf(c.Variables(r.ctx)))
	r.ok(errorOf(c.OpenIssueLabelled(r.ctx, "pause")))
	r.ok(errorOf(c.CreatePull(r.ctx, PullSpec{Branch: key, Title: key, Marker: key})))
	r.ok(c.EnsureStatus(r.ctx, sha, Status{Context: "verify", State: "success"}))
	r.ok(errorOf(r.ensure(c, key)))
}

func TestCallsDoNotGrowWithTheRepository(t *testing.T) {
	r := newRig(t)
	r.do("seed", "5000")
	r.publish("a")
	r.is(strings.Count(r.do("calls"), "\n"), 9)
}

func TestOneCallInFiveFails(t *testing.T) {
	const beats = 50
	r := newUncheckedRig(t)
	r.do("flaky", "7", "5")
	var pulls, issues string
	for n := range beats {
		r.publish(fmt.Sprint("k", n))
		pulls += fmt.Sprintf("#%d draft k%d k%[2]d\n", 2*n+1, n)
		issues += fmt.Sprintf("#%d open [] k%d\n", 2*n+2, n)
	}
	r.is(r.do("pulls"), pulls)
	r.is(r.do("issues"), issues)
	r.is(strings.Count(r.do("statuses"), "\n"), beats)
	r.is(strings.Contains(r.calls(), "POST issues lost"), true)
}

func TestRecentListsAreBounded(t *testing.T) {
	r := newUncheckedRig(t)
	r.do("seed", "1500")
	r.do("comment", "1", "stranger", "bump")
	r.do("comment", "2", "stranger", "bump")
	issues := must(r.RecentIssues(r.ctx, 2))
	pulls := must(r.OpenPulls(r.ctx, 2))
	r.is([]any{len(issues), issues[0].Number, len(pulls), pulls[0].Number, pulls[0].Author}, []any{2, 1, 2, 2, "passer-by"})
	r.is(r.calls(), "GET issues 200, GET pulls 200")
	r.is([]int{len(must(r.RecentIssues(r.ctx, 999))), len(must(r.OpenPulls(r.ctx, 999))), len(must(r.OpenPulls(r.ctx, 0)))}, []int{150, 300, 0})
	r.is(strings.Count(r.calls(), "GET"), 6)
}

func TestAnIdleBeatMakesSixCalls(t *testing.T) {
	r := newRig(t)
	r.do("seed", "5000")
	c := r.as(fakegithub.MaintainerToken)
	r.do("open-issue", "maintainer", "t", markerFor("k"), "loopbeat")
	r.do("comment", "5001", "stranger", "hello")
	must(c.Variables(r.ctx))
	must(c.OpenIssueLabelled(r.ctx, "pause"))
	must(c.Issues(r.ctx, IssueFilter{Label: "loop", OpenOnly: true}))
	must(c.CommentsSince(r.ctx, time.Now().Add(-time.Hour)))
	must(c.Issues(r.ctx, IssueFilter{Label: "loopbeat", OpenOnly: true}))
	r.is(strings.Count(r.do("calls"), "\n"), 6)
}

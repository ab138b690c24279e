package ghclient

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

func TestBadOptions(t *testing.T) {
	const api = "http://127.0.0.1:1"
	for o, want := range map[Options]string{
		{"", "o/r", "t", ""}:                            "GITHUB_API_URL",
		{"http://u:secret@127.0.0.1", "o/r", "t", ""}:   "GITHUB_API_URL",
		{api, "r", "t", ""}:                             "owner/name",
		{api, "o/r", "t", "http://127.0.0.1:2/graphql"}: "GITHUB_GRAPHQL_URL",
		{api, "o/..", "t", ""}:                          "owner/name",
		{api, "o/r", " ", ""}:                           "no GitHub token",
		{api, "o/r", "secret\nsecret", ""}:              "copy it again",
	} {
		_, err := New(o)
		check{t}.says(err, want)
		check{t}.is(strings.Contains(fmt.Sprint(err), "secret"), false)
	}
}

func TestRepository(t *testing.T) {
	r := newRig(t)
	for range 2 {
		r.is(must(r.Repository(r.ctx)), Repository{"o/r", "main", r.hub.URL() + "/o/r", true})
	}
	r.is(r.do("calls"), "GET /repos/o/r 200\n")
	r.says(errorOf(r.as("expired").Repository(r.ctx)), "read repository o/r", "wrong or expired")
	absent := must(New(Options{APIURL: r.hub.URL(), Repository: "o/absent", Token: fakegithub.ActionsToken}))
	r.says(errorOf(absent.Issue(r.ctx, 1)), "read repository o/absent: not found; check its name")
}

func TestRename(t *testing.T) {
	r := newRig(t)
	r.branch("loop/T1")
	must(r.Repository(r.ctx))
	r.do("rename", "new")
	r.is(must(r.ensure(r.Client, "a")), []int{1})
	r.ok(r.CloseIssue(r.ctx, 1))
	r.is(must(r.Issue(r.ctx, 1)).Open, false)

	r.do("rename", "org/moved")
	for range 2 {
		c := r.as(fakegithub.ActionsToken)
		r.is(must(c.Repository(r.ctx)).fullName, "org/moved")
		r.calls()
		r.is(must(c.CreatePull(r.ctx, pullSpec())).Number, 2)
	}
	r.is(r.calls(), "GET /repos/org/moved/pulls 200")
}

func TestVariables(t *testing.T) {
	r := newRig(t)
	want := map[string]string{}
	for n := range 31 {
		r.do("variable", fmt.Sprint("v", n), "1")
		want[fmt.Sprint("V", n)] = "1"
	}
	for range 2 {
		r.is(must(r.Variables(r.ctx)), map[string]string(nil))
	}
	r.is(r.calls(), "GET actions/variables 403")

	c := r.as(fakegithub.MaintainerToken)
	r.do("fail", "429", "GET", "variables", "99")
	r.says(errorOf(c.Variables(r.ctx)), "rate limit")
	r.do("heal")
	r.is(must(c.Variables(r.ctx)), want)
	r.calls()
	r.do("variable", "V9", "2")
	want["V9"] = "2"
	r.is(must(c.Variables(r.ctx)), want)
	r.is(r.calls(), "GET actions/variables 304, GET /repositories/1/actions/variables 200")
}

func TestRunEnded(t *testing.T) {
	r := newRig(t)
	ended := func(attempt int) bool { return must(r.RunEnded(r.ctx, 7, attempt)) }
	r.is(ended(1), false)
	r.do("run", "7", "2", "in_progress")
	r.is([]bool{ended(1), ended(2)}, []bool{true, false})
	r.do("run", "7", "2", "completed")
	r.is([]bool{ended(2), ended(3)}, []bool{true, false})
	r.do("fail", "403", "GET", "runs")
	r.is(ended(2), false)
}

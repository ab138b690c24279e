package fakegithub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTokens(t *testing.T) {
	r := newRig(t)
	for _, c := range [][3]string{
		{"wrong", "/repos/o/r", "401"},
		{ActionsToken, "/repos/o/other", "404"},
		{ActionsToken, "/user", "403 Forbidden"},
		{ActionsToken, "/repos/o/r/actions/variables", "Resource not accessible by integration"},
		{ActionsToken, "/repos/o/r/collaborators/triager/permission", `"permission":"read","role_name":"triage"`},
		{MaintainerToken, "/user", `"login":"maintainer"`},
		{MaintainerToken, "/repos/o/r/actions/variables", `"total_count":0`},
	} {
		reply, _ := r.call(c[0], "GET", c[1], "")
		r.has(reply, c[2])
	}
}

func TestLimits(t *testing.T) {
	r := newRig(t)
	statuses := "/statuses/" + r.remote("rev-parse", "main")
	for _, c := range []struct {
		path, body, why string
		most            int
	}{
		{"/issues", `{"title":"%s"}`, "maximum is 256", 256},
		{"/issues", `{"title":"t","body":"%s"}`, "Body is too long", 65536},
		{"/issues", `{"title":"t","labels":["%s"]}`, "maximum is 50", 50},
		{statuses, `{"state":"success","description":"%s"}`, "maximum is 140", 140},
	} {
		r.has(r.api("POST", c.path, fmt.Sprintf(c.body, strings.Repeat("é", c.most))), "201 Created")
		r.has(r.api("POST", c.path, fmt.Sprintf(c.body, strings.Repeat("é", c.most+1))), "422", c.why)
	}
	r.has(r.api("POST", statuses, `{"state":"success","description":"🎉"}`), "4-byte Unicode")
	r.has(r.api("POST", "/statuses/"+noCommit, `{"state":"success"}`), "No commit found")
}

func TestPagesAndETags(t *testing.T) {
	r := newRig(t)
	r.do("seed", "110")
	first, header := r.call(ActionsToken, "GET", "/repos/o/r/issues?state=all&per_page=500", "")
	r.is(fmt.Sprint(strings.Count(first, `"number"`)), "100")
	r.is(header.Get("Link"), "<"+r.URL()+`/repositories/1/issues?after=11&per_page=500&state=all>; rel="next"`)
	last, lastHeader := r.call(ActionsToken, "GET", "/repositories/1/issues?after=11&per_page=500&state=all", "")
	r.is(fmt.Sprint(strings.Count(last, `"number"`), lastHeader.Get("Link")), "10")
	r.has(r.api("GET", "/issues?page=100", ""), "422", "not supported for large datasets")
	_, pulls := r.call(ActionsToken, "GET", "/repos/o/r/pulls", "")
	r.has(pulls.Get("Link"), "/repositories/1/pulls?page=2")

	_, header = r.call(ActionsToken, "GET", "/repos/o/r/issues/1", "")
	again, _ := r.call(ActionsToken, "GET", "/repos/o/r/issues/1", "", "If-None-Match", header.Get("ETag"))
	r.is(again, "304 Not Modified ")
	r.do("label", "1", "bug")
	again, _ = r.call(ActionsToken, "GET", "/repos/o/r/issues/1", "", "If-None-Match", header.Get("ETag"))
	r.has(again, "200 OK")
}

func TestRenameRedirects(t *testing.T) {
	r := newRig(t)
	r.do("rename", "new")
	for method, status := range map[string]string{"GET": "301", "POST": "307"} {
		reply, header := r.call(ActionsToken, method, "/repos/o/r/issues?state=all", "")
		r.has(reply, status)
		r.is(header.Get("Location"), r.URL()+"/repositories/1/issues?state=all")
	}
}

func TestUnknownRoutesAreFaults(t *testing.T) {
	r := newRig(t)
	r.has(r.api("DELETE", "/issues/1", ""), "404")
	r.api("GET", "/issues?sort=comments", "")
	r.is(r.takeFaults(), "DELETE /repos/o/r/issues/1: unknown route\nGET /repos/o/r/issues?sort=comments: the fake does not model sort=comments")
}

func TestBreachesOfTheDescriptionAreFaults(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(t.TempDir(), "api.json")
	schema := func(field string) string {
		return `{"description":"","content":{"application/json":{"schema":{"type":"object","required":["` + field + `"]}}}}`
	}
	err := os.WriteFile(path, []byte(`{"openapi":"3.0.3","info":{"title":"t","version":"1"},"paths":{"/repos/o/r/issues":{"post":{
		"requestBody":`+schema("asked")+`,"responses":{"201":`+schema("answered")+`}}}}}`), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.CheckAgainst(path); err != nil {
		t.Fatal(err)
	}
	r.api("POST", "/issues", `{"title":"t"}`)
	r.api("GET", "/issues", "")
	r.has(r.takeFaults(), `"asked" is missing`, `"answered" is missing`, "not in the OpenAPI description")
	if r.CheckAgainst(path+".absent") == nil {
		t.Error("a missing description was accepted")
	}
}

func TestARouteThatASubsetMayLackIsHeldWhereItIsDescribed(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(t.TempDir(), "api.json")
	err := os.WriteFile(path, []byte(`{"openapi":"3.0.3","info":{"title":"t","version":"1"},"paths":{
		"/repos/o/r/actions/runs":{"get":{"responses":{"200":{"description":"",
		"content":{"application/json":{"schema":{"type":"object","required":["answered"]}}}}}}}}}`), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	if err := r.CheckAgainst(path); err != nil {
		t.Fatal(err)
	}
	r.api("GET", "/actions/permissions/workflow", "")
	r.is(r.takeFaults(), "")
	r.api("GET", "/actions/runs", "")
	r.has(r.takeFaults(), `"answered" is missing`)
}

func TestTrouble(t *testing.T) {
	r := newRig(t)
	r.do("fail", "502", "POST", "issues", "2")
	r.do("drop-reply", "POST", "issues")
	r.api("GET", "/issues", "")
	for range 4 {
		r.api("POST", "/issues", `{"title":"t"}`)
	}
	const post = "POST /repos/o/r/issues "
	r.is(r.do("calls"), "GET /repos/o/r/issues 200\n"+post+"502\n"+post+"502\n"+post+"lost\n"+post+"201\n")
	r.is(r.do("calls"), "")
	r.is(r.do("issues"), "#1 open [] t\n#2 open [] t\n")

	forty := func(command ...string) string {
		r.do(command...)
		for range 40 {
			r.api("GET", "/issues/1", "")
		}
		return r.do("calls")
	}
	flaky := forty("flaky", "1", "2")
	r.has(flaky, " 200\n", " 500\n", " 403\n", " 429\n", " lost\n")
	r.is(forty("flaky", "1", "2"), flaky)
	r.is(forty("heal"), strings.Repeat("GET /repos/o/r/issues/1 200\n", 40))
}

func TestCommands(t *testing.T) {
	r := newRig(t)
	r.is(r.do("open-issue", "someone", "It broke", "Badly.", "bug", "old"), "#1\n")
	r.do("seed", "4")
	r.do("label", "1", "loop")
	r.do("unlabel", "1", "OLD")
	r.do("close", "1")
	r.is(r.do("issues"), "#1 closed [bug,loop] It broke\n")
	r.is(r.do("issue", "1"), "It broke\n\nBadly.\n")
	for line, want := range map[string]string{
		"":                    "unknown command",
		"isues":               "use one of",
		"merge":               "usage: merge N [merge|squash|rebase]",
		"heal now":            "usage: heal",
		"merge 1":             "#1 is an issue",
		"issue 3":             "#3 is a pull request",
		"issue 99":            "there is no #99",
		"close 1":             "not open",
		"unlabel 1 x":         "does not exist",
		"seed x":              "not a whole number",
		"setting wiki on":     "no setting",
		"setting issues yes":  "on or off",
		"variable 1X y":       "would refuse",
		"run 1 1 done":        "never",
		"rename a/b/c":        "not a repository's name",
		"fail 200 GET issues": "not a failure",
		"drop-reply post x":   "no method",
		"unprotect main":      "not protected",
	} {
		_, err := r.Do(strings.Fields(line))
		r.has(fmt.Sprint(err), want)
	}
}

package fakegithub

import (
	"fmt"
	"strings"
	"testing"
)

// propose pushes a branch off main that writes one file, and opens a pull request.
func (r *rig) propose(branch, file, body string) (commit string) {
	r.mustGit("checkout", "-b", branch, "main")
	commit = r.commit(file, branch)
	r.mustGit("push", r.as(AppToken), branch)
	r.do("open-pull", "maintainer", branch, "Title", body)
	return commit
}

func TestMergingClosesWhatItFixes(t *testing.T) {
	r := newRig(t)
	for range 6 {
		r.do("open-issue", "stranger", "t", "")
	}
	r.propose("b", "fixes #5", "Closes #1, #2. FIXED: o/r#3. `fixes #4`, fixes x/y#4, prefixes #4. Resolves "+r.URL()+"/o/r/issues/6")
	r.has(r.api("GET", "/issues/2/timeline", ""), `"cross-referenced"`, `"number":7`)
	r.do("merge", "7")
	r.is(r.do("issues"), "#1 closed [] t\n#2 open [] t\n#3 closed [] t\n#4 open [] t\n#5 closed [] t\n#6 closed [] t\n")
}

func TestMergingElsewhereClosesNothing(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "stranger", "t", "")
	r.remote("branch", "release", "main")
	r.propose("b", "f", "")
	r.has(r.api("POST", "/pulls", `{"title":"t","head":"b","base":"release","body":"Fixes #1"}`), "201")
	r.do("merge", "3")
	r.is(r.do("issues"), "#1 open [] t\n")
}

func TestMergeabilityAndHeadRefFollowGit(t *testing.T) {
	r := newRig(t)
	r.propose("a", "README", "")
	r.is(r.propose("b", "README", ""), r.remote("rev-parse", "refs/pull/2/head"))
	r.has(r.api("GET", "/pulls/2", ""), `"mergeable":true`)
	r.do("merge", "1", "squash")
	r.has(r.api("GET", "/pulls/2", ""), `"mergeable":false`, `"dirty"`)
	r.do("setting", "mergeability", "off")
	r.has(r.api("GET", "/pulls/2", ""), `"mergeable":null`)

	head := r.commit("more", "x")
	r.mustGit("push", r.as(AppToken), "b")
	r.mustGit("push", r.as(AppToken), ":b")
	r.mustGit("fetch", r.RemoteURL(), "refs/pull/2/head")
	r.is(r.mustGit("rev-parse", "FETCH_HEAD"), head)
}

func TestRulesets(t *testing.T) {
	r := newRig(t)
	r.mustGit("push", r.as(ActionsToken), "main:old")
	r.commit("f", "x")
	r.do("protect", "main", "ruleset")
	r.mustGit("push", r.as(ActionsToken), "main:free")
	r.do("protect", "*", "signatures")
	r.commit("f", "y")
	const declined = "(push declined due to repository rule violations)"
	r.has(r.failGit("push", r.as(ActionsToken), "main"), "GH013: Repository rule violations found for refs/heads/main.", "through a pull request", declined)
	r.has(r.failGit("push", r.as(ActionsToken), "main:loop/x"), "found for refs/heads/loop/x.", "Commits must have verified signatures.", declined)
	r.mustGit("push", r.as(ActionsToken), ":old", "main:refs/tags/v1")
	r.do("unprotect", "*")
	r.mustGit("push", r.as(ActionsToken), "main:loop/x")
}

func TestReadOnlyToken(t *testing.T) {
	r := newRig(t)
	read, _ := r.call(ReadOnlyToken, "GET", "/repos/o/r/issues", "")
	write, _ := r.call(ReadOnlyToken, "POST", "/repos/o/r/issues", `{"title":"t"}`)
	r.has(read, "200")
	r.has(write, "403", "not accessible by integration")
	r.has(r.failGit("push", r.as(ReadOnlyToken), "main:b"), "403")
}

func TestEnterprisePathsNeedTheSetting(t *testing.T) {
	r := newRig(t)
	before, _ := r.call(AppToken, "GET", "/api/v3/repos/o/r", "")
	r.do("setting", "enterprise", "on")
	after, _ := r.call(AppToken, "GET", "/api/v3/repos/o/r", "")
	r.call(AppToken, "POST", "/api/v3/graphql", "{}")
	r.is(before[:3]+after[:3], "404200")
	r.is(r.takeFaults(), "GET /api/v3/repos/o/r: unknown route\nPOST /api/v3/graphql: unknown route")
}

func TestPagesKeepASlashInARef(t *testing.T) {
	r := newRig(t)
	r.remote("branch", "a/b", "main")
	r.do("check", "a/b", "first", "success")
	r.do("check", "a/b", "second", "success")
	_, header := r.call(AppToken, "GET", "/repos/o/r/commits/a%2Fb/check-runs?per_page=1", "")
	link, _, _ := strings.Cut(header.Get("Link")[1:], ">")
	next, _ := r.call(AppToken, "GET", link, "")
	r.has(next, `"name":"first"`)
}

func TestPeopleEditAndComment(t *testing.T) {
	r := newRig(t)
	r.do("open-issue", "stranger", "t", "")
	r.propose("b", "f", "")
	r.do("edit", "1", "title", "New")
	r.do("edit", "1", "body", "Text")
	r.do("comment", "1", "stranger", "a\nb")
	r.is(r.do("issue", "1")+r.do("comments", "1")+r.do("comments", "2"), "New\n\nText\nstranger a\\nb\n")
	for command, want := range map[string]string{
		"edit 1 colour red":      "title or body",
		"reopen 1":               "is open",
		"comments 9":             "no #9",
		"review 1 u approve x":   "is an issue",
		"review 2 u reject x":    "approve, changes or comment",
		"check absent t failure": "names no commit",
		"check b t red":          "never",
		"await-approval absent":  "names no commit",
		"protect main strict":    "ruleset or signatures",
	} {
		_, err := r.Do(strings.Fields(command))
		r.has(fmt.Sprint(err), want)
	}
}

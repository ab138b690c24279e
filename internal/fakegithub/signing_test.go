package fakegithub

import (
	"fmt"
	"regexp"
	"testing"
)

func TestOnlyItsOwnSignaturesPassTheRule(t *testing.T) {
	r := newRig(t)
	parent := r.mustGit("rev-parse", "HEAD")
	r.commit("f", "x")
	tree := r.mustGit("rev-parse", "HEAD^{tree}")
	ask := func(token, more string) string {
		body := fmt.Sprintf(`{"message":"m","tree":%q,"parents":[%q]%s}`, tree, parent, more)
		reply, _ := r.call(token, "POST", "/repos/o/r/git/commits", body)
		return reply
	}
	fetch := func(reply string) string {
		commit := regexp.MustCompile(`C_(\w+)`).FindStringSubmatch(reply)[1]
		r.mustGit("fetch", r.RemoteURL(), commit)
		return commit
	}
	r.do("protect", "*", "signatures")
	r.has(ask(AppToken, ""), "422", "Tree SHA does not exist")
	r.mustGit("push", r.as(AppToken), "main:refs/scratch/x")
	r.has(ask(AppToken, `,"author":{"name":"n","email":"e@example.invalid"}`), `"reason":"unsigned"`)

	personal := ask(MaintainerToken, "")
	r.has(personal, `"verified":false`)
	r.has(r.failGit("push", r.as(AppToken), fetch(personal)+":refs/heads/b"), "must have verified signatures")
	signed := ask(AppToken, "")
	r.has(signed, `"verified":true`)
	r.mustGit("push", r.as(AppToken), fetch(signed)+":refs/heads/b")

	r.do("unprotect", "*")
	r.do("protect", "main", "signatures")
	r.mustGit("push", r.as(AppToken), "main:unsigned")
	r.do("open-pull", "maintainer", "unsigned", "t", "b")
	_, err := r.Do([]string{"merge", "1", "squash"})
	r.has(fmt.Sprint(err), "merging is blocked")
	r.do("open-pull", "maintainer", "b", "t", "b")
	r.do("merge", "2", "squash")
}

package fakegithub

import "testing"

func TestAPersonReviewsMergesAndDeletesALabel(t *testing.T) {
	r := newRig(t)
	ask := func(token, method, path, body string) string {
		reply, _ := r.call(token, method, "/repos/o/r"+path, body)
		return reply
	}
	r.commit("f", "x")
	r.mustGit("push", r.as(AppToken), "main:topic")
	r.do("open-issue", "maintainer", "t", "b", "gone", "kept")
	ask(AppToken, "POST", "/pulls", `{"title":"t","body":"Closes #1","head":"topic","base":"main","draft":true}`)

	const review = `{"event":"COMMENT","body":"b","comments":[{"path":"f","line":1,"body":"on a line"}]}`
	r.has(ask(MaintainerToken, "POST", "/pulls/2/reviews", review), "200", "COMMENTED")
	r.has(ask(AppToken, "GET", "/pulls/2/comments", ""), "on a line")

	const squash = `{"merge_method":"squash"}`
	r.has(ask(MaintainerToken, "PUT", "/pulls/2/merge", squash), "405", "still a draft")
	ask(AppToken, "POST", "/issues/2/labels", `{"labels":["gone"]}`)
	r.do("close", "2")
	r.do("open-pull", "maintainer", "topic", "t", "Closes #1")
	r.has(ask(TriagerToken, "PUT", "/pulls/3/merge", squash), "404")
	r.has(ask(MaintainerToken, "PUT", "/pulls/3/merge", squash), "200", `"merged":true`)
	r.has(ask(MaintainerToken, "PUT", "/pulls/3/merge", squash), "405")

	r.has(ask(MaintainerToken, "DELETE", "/labels/gone", ""), "204")
	r.has(ask(MaintainerToken, "DELETE", "/labels/gone", ""), "404")
	r.has(r.do("issues"), "#1 closed [kept] t")
}

package ghclient

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/fakegithub"
)

func pullSpec() PullSpec {
	return PullSpec{Branch: "loop/T1", Base: "main", Title: "Fix it", Body: "Done.\n", Marker: "item/default/T1"}
}

const oneDraft = "#1 draft loop/T1 Fix it\n"

func TestPullFromDraftToMerge(t *testing.T) {
	r := newRig(t)
	spec := pullSpec()
	head := r.branch(spec.Branch)
	r.is(must(r.FindPull(r.ctx, spec.Branch, spec.Marker, 0)), (*Pull)(nil))
	pull := must(r.CreatePull(r.ctx, spec))
	r.is(pull, Pull{Number: 1, Title: "Fix it", Body: "Done.\n", Head: head, Author: "github-actions[bot]", node: "PR_1", Open: true, Draft: true})
	r.is(must(r.CreatePull(r.ctx, spec)), pull)
	r.ok(r.UpdatePull(r.ctx, pull, spec))
	r.is(r.calls(), "GET pulls 200, GET pulls 200, POST pulls 201, GET pulls 200")

	spec.Body = "Better."
	r.ok(r.UpdatePull(r.ctx, pull, spec))
	r.is(r.do("pull", "1"), "Fix it\n\n<!-- loopbeat:item/default/T1 -->\n\nBetter.\n")
	r.do("merge", "1", "squash")
	pull = must(r.CreatePull(r.ctx, spec))
	r.is([]any{pull.Number, pull.Open, pull.Merged}, []any{1, false, true})
}

func TestCreatePullOpensOneWhateverGoesWrong(t *testing.T) {
	for command, calls := range map[string]string{
		"drop-reply POST pulls": "GET pulls 200, POST pulls lost, GET pulls 200",
		"fail 502 POST pulls":   "GET pulls 200, POST pulls 502, GET pulls 200, POST pulls 201",
		"fail 429 POST pulls":   "GET pulls 200, POST pulls 429, POST pulls 201",
		"fail 500 GET pulls":    "GET pulls 500, GET pulls 200, POST pulls 201",
	} {
		t.Run(command, func(t *testing.T) {
			r := newRig(t)
			r.branch("loop/T1")
			r.do(strings.Fields(command)...)
			r.is(must(r.CreatePull(r.ctx, pullSpec())).Number, 1)
			r.is(r.calls(), calls)
			r.is(r.do("pulls"), oneDraft)
		})
	}
}

func TestCreatePullLosesARace(t *testing.T) {
	r := newRig(t)
	r.branch("loop/T1")
	r.before("POST", func() { must(r.as(fakegithub.MaintainerToken).CreatePull(r.ctx, pullSpec())) })
	r.is(must(r.CreatePull(r.ctx, pullSpec())).Number, 1)
	r.is(r.do("pulls"), oneDraft)
}

func TestFailedLookupStopsThePull(t *testing.T) {
	r := newRig(t)
	r.branch("loop/T1")
	r.do("fail", "500", "POST", "pulls")
	r.before("POST", func() { r.do("fail", "500", "GET", "pulls", "99") })
	r.says(errorOf(r.CreatePull(r.ctx, pullSpec())), "open draft PR from loop/T1: GitHub is not answering (status 500)")
	r.says(errorOf(r.CreatePull(r.ctx, pullSpec())), "not answering")
	r.is(strings.Count(r.calls(), "POST"), 1)
}

func TestWithoutDrafts(t *testing.T) {
	r := newRig(t)
	r.branch("loop/T1")
	r.do("setting", "drafts", "off")
	r.is(must(r.CreatePull(r.ctx, pullSpec())).Draft, false)
	r.is(r.do("pulls"), "#1 open loop/T1 Fix it\n")
}

func TestAPersonsPullIsLeftAlone(t *testing.T) {
	for user, body := range map[string]string{"maintainer": "Mine.", "stranger": markerFor(pullSpec().Marker)} {
		t.Run(user, func(t *testing.T) {
			r := newRig(t)
			spec := pullSpec()
			r.branch(spec.Branch)
			r.do("open-pull", user, spec.Branch, "Mine", body)
			r.is(must(r.FindPull(r.ctx, spec.Branch, spec.Marker, 0)), (*Pull)(nil))
			r.ok(r.UpdatePull(r.ctx, must(r.CreatePull(r.ctx, spec)), spec))
			r.is(r.do("pulls"), "#1 open loop/T1 Mine\n")
			r.do("close", "1")
			r.is(must(r.CreatePull(r.ctx, spec)).Number, 2)
		})
	}
}

func TestAnEarlierPullThatIsOpenIsRewrittenUnlessAPersonOpenedIt(t *testing.T) {
	for user, title := range map[string]string{"app[bot]": pullSpec().Title, "maintainer": "Old", "stranger": "Old"} {
		t.Run(user, func(t *testing.T) {
			r := newRig(t)
			spec := pullSpec()
			r.branch(spec.Branch)
			r.do("open-pull", user, spec.Branch, "Old", markerFor("earlier"))
			r.is(must(r.FindPull(r.ctx, spec.Branch, spec.Marker, 0)), (*Pull)(nil))
			r.ok(r.UpdatePull(r.ctx, must(r.CreatePull(r.ctx, spec)), spec))
			r.is(r.do("pulls"), "#1 open loop/T1 "+title+"\n")
		})
	}
}

func TestFindPullTakesTheNewestWithTheMarker(t *testing.T) {
	r := newRig(t)
	r.branch("b")
	for _, step := range [][2]string{{"1", "k"}, {"2", "k"}, {"3", "other"}} {
		r.do("open-pull", "app[bot]", "b", "t", markerFor(step[1]))
		r.do("close", step[0])
	}
	pull := must(r.FindPull(r.ctx, "b", "k", 0))
	r.is([]any{pull.Number, pull.Open, pull.Merged}, []any{2, false, false})
}

func TestPullErrorsNameTheRemedy(t *testing.T) {
	r := newRig(t)
	spec := pullSpec()
	r.says(errorOf(r.CreatePull(r.ctx, spec)), "422: Validation Failed: head invalid")
	r.branch(spec.Branch)
	r.do("fail", "403", "POST", "pulls")
	r.says(errorOf(r.CreatePull(r.ctx, spec)), "add `pull-requests: write` under `permissions:`")
	r.do("setting", "actions-pull-requests", "off")
	r.says(errorOf(r.CreatePull(r.ctx, spec)), "Allow GitHub Actions to create and approve pull requests", "Settings > Actions > General")
	r.says(errorOf(r.FindPull(r.ctx, "b", "", 0)), "marker has 0 bytes")
}

func TestEnsureStatus(t *testing.T) {
	r := newRig(t)
	sha := r.branch("b")
	green := Status{"loopbeat/verify", "success", "ok 🎉 " + strings.Repeat("é", 200), "https://example.invalid/run"}
	r.do("drop-reply", "POST", "statuses")
	for _, s := range []Status{green, {Context: "ci", State: "pending"}, green, {Context: "LOOPBEAT/verify", State: "failure"}, green} {
		r.ok(r.EnsureStatus(r.ctx, sha, s))
	}
	r.ok(r.as(fakegithub.MaintainerToken).EnsureStatus(r.ctx, sha, green))
	line := "SHA loopbeat/verify success ok " + strings.Repeat("é", 136) + "…\n"
	r.is(strings.ReplaceAll(r.do("statuses"), sha[:7], "SHA"), line+"SHA ci pending\nSHA LOOPBEAT/verify failure\n"+line)
	r.do("fail", "403", "GET", "statuses")
	r.says(r.EnsureStatus(r.ctx, sha, green), "set status loopbeat/verify", "`statuses: write`")
}

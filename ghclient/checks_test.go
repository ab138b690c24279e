package ghclient

import (
	"strings"
	"testing"
)

func TestChecksFromApprovalToGreen(t *testing.T) {
	r := newRig(t)
	sha := r.branch("loop/T1")
	r.do("await-approval", "loop/T1")
	r.is(must(r.Checks(r.ctx, "loop/T1")), Checks{AwaitingApproval: true})
	r.is(must(r.Checks(r.ctx, "main")), Checks{})
	for _, undecided := range []string{"pending", "cancelled"} {
		r.do("check", sha, "test", undecided)
		r.is(must(r.Checks(r.ctx, sha)), Checks{Pending: true})
	}
	r.do("check", sha, "test", "failure", "a.go:3: undefined: x")
	r.ok(r.EnsureStatus(r.ctx, sha, Status{"ci", "error", "Broke", "https://example.invalid/ci"}))
	r.is(must(r.Checks(r.ctx, sha)), Checks{Failed: []Check{
		{Name: "ci", Summary: "Broke"},
		{Name: "test", Annotations: []string{"a.go:3: undefined: x"}},
	}})
	r.is(strings.Count(r.calls(), "actions/runs"), 2)
	r.do("check", sha, "test", "success")
	for state, want := range map[string]Checks{"pending": {Pending: true}, "success": {}} {
		r.ok(r.EnsureStatus(r.ctx, sha, Status{Context: "ci", State: state}))
		r.is(must(r.Checks(r.ctx, sha)), want)
	}
}

func TestChecksAreReadToTheEndWithBoundedAnnotations(t *testing.T) {
	r := newUncheckedRig(t)
	sha := r.branch("b")
	for n := range 101 {
		r.do("check", sha, strings.Repeat("x", n+1), "failure", strings.Repeat("bad\n", 30))
	}
	failed := must(r.Checks(r.ctx, sha)).Failed
	r.is([]int{len(failed), len(failed[2].Annotations), len(failed[3].Annotations)}, []int{101, 10, 0})
	r.is(strings.Count(r.calls(), "GET"), 6)
}

func TestChecksNameTheMissingPermission(t *testing.T) {
	r := newRig(t)
	r.branch("b")
	for path, line := range map[string]string{"/status": "`statuses: write`", "check-runs": "`checks: read`", "actions/runs": "`actions: read`"} {
		r.do("fail", "403", "GET", path)
		r.says(errorOf(r.Checks(r.ctx, "b")), line, "`permissions:`")
	}
}

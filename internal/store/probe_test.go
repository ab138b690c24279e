package store

import "testing"

func TestOnlyARuleOnTheWorkBranchItselfFailsTheProbe(t *testing.T) {
	const gh013 = "error: GH013: Repository rule violations found for $ref."
	r := newRig(t)
	s := r.open()
	commit, err := r.readFrom(s).Tree.With(nil, "Probe")
	r.ok(err)
	for pattern, isRefused := range map[string]bool{"refs/heads/loopbeat/*": true, "refs/heads/loopbeat/*/*/*": false} {
		r.refuse(pattern, gh013)
		r.is(s.repo.Probe(t.Context(), "loopbeat/default/b1", commit) != nil, isRefused)
	}
}

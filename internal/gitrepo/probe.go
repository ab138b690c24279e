package gitrepo

import (
	"context"
	"errors"
	"slices"
)

// Probe finds out whether the remote would let a new branch be created at a commit, and creates nothing.
// It gives the refusal if a rule or the token's rights are in the way, and otherwise nil.
//
// A dry run of git push never reaches the server's rules. So this is a real atomic push, of the branch and of
// a second one below its name. The server applies its rules first, and then cannot store the two together.
func (r *Repo) Probe(ctx context.Context, branch, commit string) *Refusal {
	below := branch + "/probe"
	err := r.Push(ctx, []Move{{Branch: branch, To: commit}, {Branch: below, To: commit}})
	refusal, refused := errors.AsType[*Refusal](err)
	if !refused || mentions(err, "cannot process", "exists; cannot create") {
		return nil
	}
	if slices.Equal(refusal.Branches, []string{below}) {
		return nil // A rule that exempts the work branches need not exempt what is below them.
	}
	refusal.Branches = []string{branch}
	return refusal
}

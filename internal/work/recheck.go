package work

import (
	"context"
	"errors"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Recheck holds another process's proposal against its changes, and runs no command. It gives the trace with every
// warning that the changes call for. An error means that require_proof would not have let the work be proposed.
func Recheck(
	ctx context.Context, repo *gitrepo.Repo, secrets *secret.Set,
	ticket handoff.Ticket, trace spine.Trace, changes []gitrepo.Change,
) (spine.Trace, error) {
	d := draft{changes: changes}
	d.Start = trace.Start
	d = commits{ticket: &ticket, repo: repo, secrets: secrets}.withSigns(ctx, d)
	trace.Warnings = union(trace.Warnings, d.signTexts())

	hasCode := proof.SplitChange(changes, d.expectations).HasCode
	needsProof := ticket.Loop.RequireProof && !ticket.Loop.IsGoal() && hasCode
	if needsProof && handoff.ProofOf(trace) != proof.Tested && !ticket.HasApproval(handoff.ProofGate, trace.Commit) {
		return trace, errors.New("it proposes untested code, which require_proof holds until a person approves it")
	}
	return trace, nil
}

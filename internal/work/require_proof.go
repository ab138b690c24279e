package work

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/spine"
)

// lacksRequiredProof reports whether the loop's require_proof holds the draft back. A goal has a measure of its own.
func lacksRequiredProof(loop config.Loop, d draft) bool {
	isUntestedCode := d.shown.hasCode && d.findings().Verdict == proof.Untested
	return loop.RequireProof && !loop.IsGoal() && isUntestedCode && !slices.Contains(d.Granted, handoff.ProofGate)
}

// missingTestObjection objects once to a change that a test could show.
func missingTestObjection(loop config.Loop, d draft) *objection {
	if !lacksRequiredProof(loop, d) || !d.findings().LacksTest || d.AskedForTest {
		return nil
	}
	return &objection{
		wantsTest: true,
		reason:    "the checks pass, but this loop requires a test that shows the change",
		detail: d.findings().Reason + "\n\nAdd a test that fails on the code as it was and passes on yours, " +
			"where the checks run it. If no test can show this change, as with a refactor, change nothing and say why.",
	}
}

// repairWithTest is the one repair to add a test. If its work is red, unsafe or unreadable, the verified draft stands.
func (j job) repairWithTest(ctx context.Context, verified draft, o objection) (draft, error) {
	verified.AskedForTest = true
	d, err := j.repair(ctx, verified, o)
	isRepaired := err == nil
	if isRepaired {
		d, err = j.prove(ctx, d)
	}
	if err == nil {
		return d, nil
	}
	end := endingOf(ctx, err)
	isVerified := isRepaired && d.Phase == spine.Reviewing // and it is the review that did not end
	isWorthResuming := end.keep == toResume && (isVerified || end.cutsAgentShort())
	if !isWorthResuming {
		verified = j.dropRepair(verified, end)
		verified.repairs = d.repairs
		if ctx.Err() != nil {
			return verified, context.Cause(ctx)
		}
		return j.prove(ctx, verified)
	}
	if !j.maker.uncommitted {
		return d, err
	}
	// What the agent left is kept only if it passes the diff rules.
	keepCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	d, commitErr := j.maker.commit(keepCtx, d, false)
	if commitErr != nil {
		return j.dropRepair(verified, endingOf(keepCtx, commitErr)), err
	}
	return d, err
}

// dropRepair throws the agent's workspace away, and gives the verified draft with a warning that says why.
func (j job) dropRepair(verified draft, why *ending) draft {
	j.maker.closeWorkspace()
	j.maker.uncommitted = false
	warning := "A repair that was to add a test was dropped: " + why.reason
	j.journal.say("%s", warning)
	return verified.withWarning(j.commits.secrets.Scrub(warning))
}

// requireProof keeps untested work for a person to decide on.
func requireProof(loop config.Loop, d draft) error {
	if !lacksRequiredProof(loop, d) {
		return nil
	}
	const why = "the work is verified but untested, so require_proof holds it until it is approved. "
	return &ending{
		outcome: spine.Waiting,
		code:    handoff.GateAsks,
		reason:  why + d.findings().Reason,
		next:    handoff.AskAPerson,
		gate:    handoff.ProofGate,
		keep:    toResume,
	}
}

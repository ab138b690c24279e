package decide

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// Result is what work made of a claim.
type Result = handoff.Result

// Next is what becomes of an item whose work did not finish.
type Next = handoff.Next

// The ways on.
const (
	TryAgain     = handoff.TryAgain
	TryAgainFree = handoff.TryAgainFree
	AskAPerson   = handoff.AskAPerson
	Block        = handoff.Block
	WaitForBase  = handoff.WaitForBase
	NoProgress   = handoff.NoProgress
)

// Settlement is how a claim was settled.
type Settlement struct {
	Outcome spine.Outcome
	Reason  string
	Branch  string
	Moves   []gitrepo.Move
}

const (
	failuresBeforePause = 3
	evidenceKept        = 5
)

// Settle records a result and frees its claim. It reports false, and does nothing, if that was done before.
func (t Turn) Settle(a Assignment, result Result) (Settlement, bool, error) {
	if !t.mayStillSettle(a) {
		return t.settleLate(a.Claim, result)
	}
	t.dropClaim(a.Claim.ID)
	record := t.recordFor(a.Item.ID, a.Item.Title)
	if result.Checkpoint != nil {
		kept := *result.Checkpoint
		result.Checkpoint = &kept
	}
	if result.Plan != nil {
		result.Trace.Plan = t.Spine.AddPlan(a.Claim.Started, *result.Plan)
	}
	branch, moves := t.placeWork(a, record, &result)
	trace := result.Trace
	tracePath, err := t.Spine.AddTrace(trace)
	err = errors.Join(err, t.addEvidence(result))
	if trace.Outcome == spine.Proposed {
		t.propose(a, record, branch, trace, tracePath)
	}

	record.LastRun, record.Spend, record.Validation = t.Now, record.Spend.Plus(trace.Spend), validation(trace)
	record.Evidence = append(record.Evidence[max(0, len(record.Evidence)-evidenceKept+1):], tracePath)
	record.NextInput = cmp.Or(result.NextInput, record.NextInput)
	record.Repairs = record.Repairs + trace.Repairs
	t.advance(a, record, result)
	t.log(spine.Entry{
		Beat: a.Claim.ID, Loop: trace.Loop, Item: trace.Item, Outcome: trace.Outcome, Reason: trace.Reason, Branch: branch,
		Duration: time.Duration(trace.Millis) * time.Millisecond, Spend: trace.Spend,
		Artifacts: trace.Artifacts, Repairs: trace.Repairs, Trace: tracePath, Plan: trace.Plan,
	})
	t.remember(result.Notes, a.Item.ID)
	t.endOnResult(result)
	t.countFailure(trace)
	t.reconcileMirrors()
	return Settlement{trace.Outcome, trace.Reason, branch, moves}, true, err
}

// mayStillSettle is true while the claim is held, and also if it has merely vanished with a
// rewritten history, provided that nothing else has happened to the item since.
func (t Turn) mayStillSettle(a Assignment) bool {
	if t.ledger().Claim(a.Claim.ID) != nil {
		return true
	}
	record := t.record(a.Item.ID)
	return !t.logged(a.Claim.ID) && !t.released(a.Claim.ID) && (record == nil || !record.LastRun.After(a.Record.LastRun)) &&
		!slices.ContainsFunc(t.ledger().Claims, func(c spine.Claim) bool { return c.Item == a.Claim.Item })
}

func (t Turn) logged(claim string) bool {
	return slices.ContainsFunc(t.Spine.Log(), func(e spine.Entry) bool { return e.Beat == claim })
}

// settleLate adds what a holder spent beyond what it has been charged. Its work is dropped: the item may have moved on.
func (t Turn) settleLate(claim spine.Claim, result Result) (Settlement, bool, error) {
	var charged budget.Spend
	for _, receipt := range t.Spine.Receipts {
		if receipt.Claim == claim.ID {
			charged = charged.Plus(receipt.Spend)
		}
	}
	if !t.released(claim.ID) && t.logged(claim.ID) {
		return Settlement{}, false, nil
	}
	late := Settlement{Outcome: spine.Failed, Reason: "its claim was released while it worked, so its work was dropped"}
	excess := result.Trace.Beyond(charged)
	if excess == (budget.Spend{}) {
		return late, true, nil
	}
	receipt := result.Receipts[len(result.Receipts)-1]
	receipt.Spend, receipt.Iteration, receipt.Outcome = excess, t.ledger().Iteration, "fail"
	if record := t.record(claim.Item.ID); record != nil { // a new one would reopen an item that has been archived
		record.Spend = record.Spend.Plus(excess)
	}
	return late, true, t.Spine.AddReceipt(receipt)
}

func (t Turn) addEvidence(result Result) (err error) {
	offset := t.ledger().Iteration
	number := func(iteration *int) {
		*iteration += offset
		t.ledger().Iteration = max(t.ledger().Iteration, *iteration)
	}
	for _, receipt := range result.Receipts {
		number(&receipt.Iteration)
		err = errors.Join(err, t.Spine.AddReceipt(receipt))
	}
	for _, bundle := range result.Bundles {
		number(&bundle.Iteration)
		err = errors.Join(err, t.Spine.AddBundle(bundle))
	}
	for _, repair := range result.Repairs {
		number(&repair.After.Iteration)
		err = errors.Join(err, t.Spine.AddRepair(repair))
	}
	if trace := result.Trace; len(trace.Checks) > 0 && len(trace.Holdouts) > 0 {
		err = errors.Join(err, t.Spine.AddVerdict(t.ledger().Iteration, trace))
	}
	if goal := result.Trace.Goal; goal != nil && goal.Score != nil {
		err = errors.Join(err, t.Spine.AddRollout(result.Trace.Commit, result.Trace.Start, *goal.Before, *goal.Score))
	}
	return err
}

func validation(trace spine.Trace) string {
	switch {
	case trace.FalseCompletion:
		return "false completion"
	case len(trace.Checks) == 0:
		return "not verified"
	case slices.ContainsFunc(trace.Checks, func(c spine.Check) bool { return c.Result != spine.Passed }):
		return "failed"
	}
	return "passed"
}

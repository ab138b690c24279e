package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Result is what work made of a claim. Iterations in it count from 1.
type Result struct {
	Trace      spine.Trace // with the outcome; its Commit is verified if that is Proposed
	Receipts   []spine.Receipt
	Bundles    []spine.Bundle
	Repairs    []spine.Repair
	Plan       *spine.Plan       // made in this beat
	Checkpoint *spine.Checkpoint // nil leaves the item's last one as it is
	Notes      Notes
	NextInput  string // for the next attempt
	Next       Next
	Gate       string // the gate that asks, or the check that is red on the base
}

// Next is what becomes of an item whose work did not finish.
type Next int

// The ways on.
const (
	TryAgain     Next = iota // and an attempt is used
	TryAgainFree             // the item was not at fault
	AskAPerson
	Block
	WaitForBase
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
	if t.ledger().Claim(a.Claim.ID) == nil {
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

	record.LastRun, record.Spend, record.Validation = t.Now, record.Spend.Plus(trace.Spend), validation(trace)
	record.Evidence = append(record.Evidence[max(0, len(record.Evidence)-evidenceKept+1):], tracePath)
	record.NextInput = cmp.Or(result.NextInput, record.NextInput)
	t.advance(record, result)
	t.log(spine.Entry{
		Beat: a.Claim.ID, Loop: trace.Loop, Item: trace.Item, Outcome: trace.Outcome, Reason: trace.Reason, Branch: branch,
		Duration: time.Duration(trace.Millis) * time.Millisecond, Spend: trace.Spend,
		Artifacts: trace.Artifacts, Repairs: trace.Repairs, Trace: tracePath, Plan: trace.Plan,
	})
	t.remember(result.Notes, a.Item.ID)
	t.countFailure(trace)
	t.reconcileMirrors()
	return Settlement{trace.Outcome, trace.Reason, branch, moves}, true, err
}

// settleLate adds what a holder spent beyond the reservation that its release was charged.
// Its work is dropped: the item may have moved on.
func (t Turn) settleLate(claim spine.Claim, result Result) (Settlement, bool, error) {
	var charged budget.Spend
	released := false
	for _, receipt := range t.Spine.Receipts {
		if receipt.Claim == claim.ID {
			charged, released = charged.Plus(receipt.Spend), released || receipt.Released
		}
	}
	if !released {
		return Settlement{}, false, nil
	}
	late := Settlement{Outcome: spine.Failed, Reason: "another beat took this one for dead and released its claim, so its work was dropped"}
	excess := result.Trace.Beyond(charged)
	if excess == (budget.Spend{}) {
		return late, true, nil
	}
	receipt := result.Receipts[len(result.Receipts)-1]
	receipt.Spend, receipt.Iteration, receipt.Outcome = excess, t.ledger().Iteration, "fail"
	record := t.recordFor(claim.Item.ID, "")
	record.Spend = record.Spend.Plus(excess)
	return late, true, t.Spine.AddReceipt(receipt)
}

// placeWork puts verified work on its branch and unfinished work on the item's own.
// A branch that someone moved meanwhile is left as it is, and the work is kept beside it.
func (t Turn) placeWork(a Assignment, record *spine.Record, result *Result) (branch string, moves []gitrepo.Move) {
	trace, before := &result.Trace, record.Checkpoint
	branch, commit := ownBranch(record.Key), ""
	if trace.Outcome == spine.Proposed {
		branch, commit = cmp.Or(a.Stack.Branch, branch), trace.Commit
	} else if result.Checkpoint != nil {
		commit = result.Checkpoint.Commit
	}
	if commit != "" && t.Facts.Branches[branch] != a.Branches[branch] {
		if trace.Outcome == spine.Proposed {
			trace.Outcome, trace.Reason = spine.Waiting, "someone changed "+branch+" during the beat, so the work is kept beside it"
			result.Next = TryAgainFree
			result.Checkpoint = &spine.Checkpoint{Phase: spine.Verifying, Start: trace.Start, Commit: commit, Summary: trace.Summary}
		}
		branch += "-" + a.Claim.ID
	}
	switch {
	case trace.Outcome == spine.Proposed:
		t.propose(a, record, branch, *trace)
	case result.Checkpoint == nil:
		return "", nil
	case commit == "":
		record.Checkpoint = result.Checkpoint
		record.Checkpoint.Plan = trace.Plan
		return "", t.dropBranch(before, "")
	default:
		record.Checkpoint = result.Checkpoint
		record.Checkpoint.Plan, record.Checkpoint.Branch = trace.Plan, branch
	}
	return branch, append(t.dropBranch(before, branch), gitrepo.Move{Branch: branch, From: t.Facts.Branches[branch], To: commit})
}

// dropBranch deletes the branch of a checkpoint that has been superseded, unless someone has added to it.
func (t Turn) dropBranch(old *spine.Checkpoint, keep string) []gitrepo.Move {
	if old == nil || old.Commit == "" || old.Branch == keep || t.Facts.Branches[old.Branch] != old.Commit {
		return nil
	}
	return []gitrepo.Move{{Branch: old.Branch, From: old.Commit}}
}

func (t Turn) propose(a Assignment, record *spine.Record, branch string, trace spine.Trace) {
	record.Checkpoint = nil
	record.Target = spine.Target{
		Branch: branch, Series: cmp.Or(a.Stack.Series, a.Claim.ID), Base: cmp.Or(a.Stack.Base, trace.Start), Start: trace.Start, Commit: trace.Commit,
		WithoutPull: !t.opensPulls(),
	}
	if a.Stacked {
		if t.ledger().Stacks == nil {
			t.ledger().Stacks = map[string]spine.Target{}
		}
		t.ledger().Stacks[t.Loop.Name] = record.Target
	}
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

// advance moves the item to its next status.
func (t Turn) advance(record *spine.Record, result Result) {
	trace := result.Trace
	switch {
	case trace.Outcome == spine.Reported:
		record.Attempts++
		t.finish(record, "reported")
	case trace.Outcome == spine.Proposed:
		record.Attempts++
		record.Status, record.NextInput, record.StopCondition = spine.Covered, "", "its branch is merged"
		if t.stacks() && record.Target.WithoutPull {
			t.finish(record, "verified on "+record.Target.Branch)
		}
	case record.Status != spine.Open: // a person skipped it meanwhile
	case result.Next == TryAgain:
		t.chargeAttempt(record, trace.Reason)
	case result.Next == AskAPerson:
		t.ask(record, result.Gate, cmp.Or(record.Checkpoint.Commit, trace.Plan, record.ID), trace.Reason)
	case result.Next == Block:
		record.Attempts++
		t.block(record, trace.Reason)
	case result.Next == WaitForBase:
		t.ledger().RedBase = &spine.RedBase{Code: t.Facts.Code, Check: result.Gate}
		t.raise(redBase, "The loop is waiting: "+redBaseReason(result.Gate))
	}
}

// countFailure pauses a loop that keeps failing. Beats that neither fail nor succeed do not count.
func (t Turn) countFailure(trace spine.Trace) {
	ledger := t.ledger()
	switch trace.Outcome {
	case spine.Proposed, spine.Reported:
		ledger.Streak = 0
	case spine.Failed, spine.Unsafe:
		ledger.Streak++
	}
	if ledger.Streak >= failuresBeforePause && ledger.Pause == nil {
		reason := fmt.Sprintf("%d beats failed in a row, the last on %s: %s", ledger.Streak, trace.Item, textfile.Cut(trace.Reason, noteLength))
		ledger.Pause = &spine.Pause{Reason: reason, By: "loopbeat", At: t.Now}
		t.raise(selfPaused, "The loop paused itself: "+sentence(reason)+" To go on, run: loopbeat resume")
	}
}

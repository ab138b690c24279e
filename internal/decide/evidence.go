package decide

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// tracesInRecord is how many of its traces an item's record names.
const tracesInRecord = 5

// addEvidence stores a result's trace, receipts, verifications and repairs, and gives the trace's path.
func addEvidence(t turn.Turn, result handoff.Result) (tracePath string, err error) {
	trace := result.Trace
	tracePath, err = t.Spine.AddTrace(trace)
	errs := []error{err}

	// A result counts its iterations from 1. The spine's run on from beat to beat.
	ledger := t.Ledger()
	offset := ledger.Iteration
	for _, receipt := range result.Receipts {
		receipt.Iteration += offset
		ledger.Iteration = max(ledger.Iteration, receipt.Iteration)
		errs = append(errs, t.Spine.AddReceipt(receipt))
	}
	for _, bundle := range result.Bundles {
		bundle.Iteration += offset
		ledger.Iteration = max(ledger.Iteration, bundle.Iteration)
		errs = append(errs, t.Spine.AddBundle(bundle))
	}
	for _, repair := range result.Repairs {
		repair.After.Iteration += offset
		ledger.Iteration = max(ledger.Iteration, repair.After.Iteration)
		errs = append(errs, t.Spine.AddRepair(repair))
	}

	if len(trace.Checks) > 0 && len(trace.Holdouts) > 0 {
		errs = append(errs, t.Spine.AddVerdict(ledger.Iteration, trace))
	}
	if goal := trace.Goal; goal != nil && goal.Score != nil {
		errs = append(errs, t.Spine.AddRollout(trace.Commit, trace.Start, *goal.Before, *goal.Score))
	}
	return tracePath, errors.Join(errs...)
}

// recordBeat adds to an item's record what a beat spent and showed.
func recordBeat(t turn.Turn, record *spine.Record, result handoff.Result, tracePath string) {
	record.LastRun = t.Now
	record.Spend = record.Spend.Plus(result.Trace.Spend)
	record.Repairs += result.Trace.Repairs
	record.Validation = validation(result.Trace)
	record.NextInput = cmp.Or(result.NextInput, record.NextInput)
	record.Evidence = append(record.Evidence, tracePath)
	record.Evidence = record.Evidence[max(0, len(record.Evidence)-tracesInRecord):]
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

func logEntry(beatID string, trace spine.Trace, branch, tracePath string) spine.Entry {
	return spine.Entry{
		Beat:      beatID,
		Loop:      trace.Loop,
		Item:      trace.Item,
		Outcome:   trace.Outcome,
		Reason:    trace.Reason,
		Branch:    branch,
		Duration:  time.Duration(trace.Millis) * time.Millisecond,
		Spend:     trace.Spend,
		Artifacts: trace.Artifacts,
		Repairs:   trace.Repairs,
		Trace:     tracePath,
		Plan:      trace.Plan,
	}
}

// appendToLog adds an entry to the run log, and brings the state file's header up to date.
func appendToLog(t turn.Turn, entry spine.Entry) {
	entry.At = t.Now
	entry.Level = string(t.Loop.Level)
	switch entry.Outcome {
	case spine.Proposed, spine.Reported:
		entry.Status = "completed"
	case spine.OverBudget, spine.Waiting:
		entry.Status = "partial"
	default:
		entry.Status = "aborted"
	}
	t.Spine.Append(entry)
	t.State().SetLastRun(t.Now, entry.Status, entry.Level)
}

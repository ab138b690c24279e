package decide

import (
	"cmp"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// advance moves the item to its next status.
func (t Turn) advance(a Assignment, record *spine.Record, result Result) {
	trace := result.Trace
	switch {
	case result.Next == NoProgress:
		t.chargeAttempt(record, trace.Reason)
	case trace.Outcome == spine.Reported || trace.Outcome == spine.Proposed:
		t.succeed(a, record, trace)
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

func (t Turn) succeed(a Assignment, record *spine.Record, trace spine.Trace) {
	record.Attempts = record.Attempts + 1
	record.NextInput = ""
	record.Checkpoint = nil
	if t.Loop.Recurs() {
		t.editLoop(t.Loop.Name, func(loop *spine.LoopRecord) {
			loop.Done = a.Claim.Started
			if loop.Woken == a.Woken {
				loop.Woken = ""
			}
		})
	}
	if record.Issue != nil && trace.Outcome == spine.Reported {
		t.reply(spine.Reply{ID: a.Claim.ID, Issue: record.Issue.Number, Text: cmp.Or(trace.Summary, trace.Reason, "The agent had nothing to report.")})
	}
	switch target := &record.Target; {
	case trace.Goal != nil && !trace.Goal.Met:
		t.step(record, *trace.Goal)
	case target.Live() && a.Stacked && target.WithoutPull:
		target.Ended = true
		t.finish(record, "verified on "+target.Branch)
	case target.Live():
		record.Status = spine.Covered
		record.StopCondition = "its branch is merged"
	case t.contract() != nil && len(trace.Checks) > 0:
		target.Iteration = t.ledger().Iteration
		t.finish(record, "verified with no change")
	default:
		t.finish(record, "reported")
	}
}

// mostSteps bounds a goal without a score, where any change may pass for progress.
const mostSteps = 10

func (t Turn) step(record *spine.Record, goal spine.Goal) {
	record.Attempts = 0
	if goal.Score == nil {
		record.Steps++
	}
	if record.Steps >= mostSteps {
		t.block(record, fmt.Sprintf("%d changes have not met its goal, and without a score nothing shows that they come closer", record.Steps))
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
	if ledger.Streak >= failuresBeforePause && ledger.Pause == nil && (t.contract() == nil || t.contract().Ended == "") {
		reason := fmt.Sprintf("%d beats failed in a row, the last on %s: %s", ledger.Streak, trace.Item, textfile.Cut(trace.Reason, noteLength))
		ledger.Pause = &spine.Pause{Reason: reason, By: "loopbeat", At: t.Now}
		t.raise(selfPaused, "The loop paused itself: "+sentence(reason)+" To go on: "+t.howTo(Resume, ""))
	}
}

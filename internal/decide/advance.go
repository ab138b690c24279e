package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	// mostSteps bounds a goal without a score, where any change may pass for progress.
	mostSteps            = 10
	beatsWithoutProgress = 3
	itemsBeforePause     = 3

	// beatsPerAttempt times max_attempts is the most beats that an item gets. Each is held to the caps on one run,
	// so this bounds what the item costs in money, tokens and time alike.
	beatsPerAttempt = 2
)

// advance moves the item on, as the result of its work says.
func advance(t turn.Turn, a handoff.Assignment, record *spine.Record, result handoff.Result) error {
	trace := result.Trace
	if result.Next == handoff.NoProgress {
		return chargeAttempt(t, record, trace.Reason)
	}
	if len(result.Parts) > 0 {
		if record.Status != spine.Open || !a.MaySplit {
			return nil
		}
		return splitItem(t, record, result.Parts)
	}
	if trace.Outcome == spine.Reported || trace.Outcome == spine.Proposed {
		return succeed(t, a, record, trace)
	}
	if record.Status != spine.Open {
		return nil // A person skipped it meanwhile, or merged its earlier work.
	}
	switch result.Next {
	case handoff.TryAgain:
		return chargeAttempt(t, record, trace.Reason)
	case handoff.GoOn:
		record.CappedBeats++
		return blockIfOutOfBeats(t, record, trace.Reason)
	case handoff.AskAPerson:
		covers := cmp.Or(trace.Plan, record.ID)
		if record.Checkpoint != nil && record.Checkpoint.Commit != "" {
			covers = record.Checkpoint.Commit
		}
		return askApproval(t, record, result.Gate, covers, trace.Reason)
	case handoff.Block:
		record.Attempts++
		return block(t, record, result.Reason().Code, trace.Reason)
	case handoff.WaitForBase:
		waitForBase(t, record.Key, result.Gate)
	}
	return nil
}

// chargeAttempt counts an attempt, and blocks an open item that has had its last.
func chargeAttempt(t turn.Turn, record *spine.Record, why string) error {
	record.Attempts++
	isGoal := t.Loop.IsGoal()
	switch {
	case record.Status != spine.Open:
		return nil
	case isGoal && record.Attempts >= beatsWithoutProgress:
		text := fmt.Sprintf("%d beats in a row made no progress toward its goal; the last: %s", record.Attempts, why)
		return block(t, record, handoff.NoProgressMade, text)
	case !isGoal && record.Attempts >= t.Loop.MaxAttempts:
		text := fmt.Sprintf("attempt %d of %d ended: %s", record.Attempts, t.Loop.MaxAttempts, why)
		return block(t, record, handoff.AttemptsUsedUp, text)
	}
	return blockIfOutOfBeats(t, record, why)
}

// blockIfOutOfBeats hands an item to a person once the beats that cost it no attempt have brought it to its bound.
func blockIfOutOfBeats(t turn.Turn, record *spine.Record, why string) error {
	beats := record.Attempts + record.CappedBeats
	if record.CappedBeats == 0 || beats < beatsPerAttempt*t.Loop.MaxAttempts {
		return nil
	}
	const text = "it is unfinished after %d beats, twice max_attempts, and has cost %s; " +
		"split it, raise the caps on one run, or retry it; the last beat ended: %s"
	return block(t, record, handoff.BeatsUsedUp, fmt.Sprintf(text, beats, record.Spend.Cost, why))
}

func succeed(t turn.Turn, a handoff.Assignment, record *spine.Record, trace spine.Trace) error {
	record.Attempts++
	record.CappedBeats = 0
	record.NextInput = ""
	record.Checkpoint = nil
	if t.Loop.IsRecurring() {
		recordMissionDone(t, a)
	}
	if record.Issue != nil && trace.Outcome == spine.Reported {
		text := cmp.Or(trace.Summary, trace.Reason, "The agent had nothing to report.")
		outbox.AddReply(t, spine.Reply{ID: a.Claim.ID, Issue: record.Issue.Number, Text: text})
	}
	target := &record.Target
	unheard := notesSinceClaim(a, *record)
	switch {
	case trace.Goal != nil && !trace.Goal.Met:
		return countStep(t, record, *trace.Goal)
	case len(unheard) > 0 && record.Status == spine.Open:
		// It stays open, as if the words had come a moment after the work.
		record.Notes = unheard
		record.Attempts = 0
		return nil
	case target.Live() && a.Stacked && target.WithoutPull:
		return finish(t, record, handoff.Verified, "verified on "+target.Branch)
	case target.Live():
		return ApplyEvent(t, record, item.Event{Kind: item.Proposed})
	case t.Contract() != nil && len(trace.Checks) > 0:
		target.Iteration = t.Ledger().Iteration
		return finish(t, record, handoff.Verified, "verified with no change")
	}
	return finish(t, record, handoff.Reported, "reported")
}

// finish ends an item that has nothing left to merge. A mission is never done, so it ends only its round.
func finish(t turn.Turn, record *spine.Record, code handoff.Code, how string) error {
	if t.Loop.IsRecurring() {
		return ApplyEvent(t, record, item.Event{Kind: item.RoundEnded})
	}
	return ApplyEvent(t, record, item.Event{Kind: item.Finished, Reason: handoff.Reason{Code: code, Text: how}})
}

// countStep records a change that brought a goal nearer, but did not meet it.
func countStep(t turn.Turn, record *spine.Record, goal spine.Goal) error {
	record.Attempts = 0
	if goal.Score == nil {
		record.Steps++
	}
	if record.Steps < mostSteps || record.Status != spine.Open {
		return nil
	}
	const text = "%d changes have not met its goal, and without a score nothing shows that they come closer"
	return block(t, record, handoff.NoProgressMade, fmt.Sprintf(text, record.Steps))
}

// countFailure pauses a loop in which different items fail in a row, which points to a fault of the loop's own.
// One hard item is only blocked. Beats that neither fail nor succeed do not count.
func countFailure(t turn.Turn, trace spine.Trace) {
	ledger := t.Ledger()
	switch trace.Outcome {
	case spine.Proposed, spine.Reported:
		ForgetFailures(t)
	case spine.Failed, spine.Unsafe:
		ledger.Streak++
		key := spine.Key{Loop: trace.Loop, ID: trace.Item}
		if !slices.Contains(ledger.FailedItems, key) {
			ledger.FailedItems = append(ledger.FailedItems, key)
		}
	}
	if len(ledger.FailedItems) < itemsBeforePause || t.ActivePause() != nil || contractHasEnded(t) {
		return
	}
	why := fmt.Sprintf("%d beats failed in a row, on %d items, the last on %s: %s",
		ledger.Streak, len(ledger.FailedItems), trace.Item, turn.Shorten(trace.Reason))
	ledger.Pause = &spine.Pause{Reason: why, By: "loopbeat", At: t.Now}
	text := "The loop paused itself: " + inbox.Sentence(why) + " To go on: " + inbox.HowTo(t, "resume")
	inbox.Add(t, inbox.SelfPaused, text)
}

// ForgetFailures starts the count of failures in a row again.
func ForgetFailures(t turn.Turn) {
	t.Ledger().Streak = 0
	t.Ledger().FailedItems = nil
}

package item

import (
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// These are what the table's transitions change in a record, beside its status.

// The decisions on a request for approval, and the reasons for declining one, as the ledger stores them.
const (
	approved        = "approved"
	declined        = "declined"
	declinedByRetry = "retried"
	declinedBySkip  = "skipped"
)

func setStop(record *spine.Record, code handoff.Code, text string) {
	record.StopCode = string(code)
	record.StopCondition = text
}

func clearStop(record *spine.Record, _ Event) {
	setStop(record, "", "")
	record.SkipUntil = time.Time{}
}

func awaitMerge(record *spine.Record, _ Event) {
	record.Notes = nil
	setStop(record, handoff.AwaitsMerge, "its branch is merged")
}

func finish(record *spine.Record, event Event) {
	setStop(record, event.Reason.Code, event.Reason.Text)
	if record.Target.Live() {
		record.Target.Ended = true
	}
	record.Notes = nil
	record.NextInput = ""
	record.Checkpoint = nil
	if record.Issue != nil {
		record.Issue.Text = ""
	}
}

func split(record *spine.Record, event Event) {
	record.Parts = event.Parts
	record.Attempts = 0
	record.Checkpoint = nil
	record.NextInput = ""
	record.Notes = nil
}

func endRound(record *spine.Record, _ Event) {
	finish(record, Event{})
	record.Attempts = 0
	record.CappedBeats = 0
}

func ask(record *spine.Record, event Event) {
	record.Approval = &spine.Approval{Gate: event.Gate, Covers: event.Covers, Asked: event.At}
}

func block(record *spine.Record, event Event) {
	setStop(record, event.Reason.Code, turn.Shorten(event.Reason.Text))
}

func endProposal(record *spine.Record, _ Event) {
	record.Target.Ended = true
	record.Feedback = ""
	record.Checkpoint = nil
}

func merge(record *spine.Record, event Event) {
	endProposal(record, event)
	finish(record, Event{Reason: handoff.Reason{Code: handoff.Merged, Text: "merged"}})
}

func closePull(record *spine.Record, event Event) {
	endProposal(record, event)
	setStop(record, handoff.Closed, "closed without being merged")
}

func reopenPull(record *spine.Record, _ Event) {
	record.Target.Ended = false
}

func forgetWork(record *spine.Record, event Event) {
	endProposal(record, event)
	record.Target = spine.Target{}
}

// keepWorkToVerify has the work verified on today's base without being made again.
func keepWorkToVerify(record *spine.Record, event Event) {
	work := record.Target
	forgetWork(record, event)
	record.Checkpoint = &spine.Checkpoint{
		Phase:  spine.Verifying,
		Branch: work.Branch,
		Start:  work.Start,
		Commit: work.Commit,
	}
}

func resetAttempts(record *spine.Record, _ Event) {
	record.Attempts = 0
	record.CappedBeats = 0
}

func approve(record *spine.Record, event Event) {
	request := record.Approval
	if request == nil {
		return
	}
	answer(request, event, approved, request.Gate+"_accepted")
	if record.Checkpoint != nil {
		record.Checkpoint.Granted = append(record.Checkpoint.Granted, request.Gate)
	}
}

// WasApprovedAt reports whether an approval that was given at that time has already been applied.
func WasApprovedAt(record spine.Record, at time.Time) bool {
	request := record.Approval
	if request == nil || record.Status != spine.Open {
		return false
	}
	return request.Decision == approved && request.At.Equal(at)
}

func decline(record *spine.Record, event Event, reason string) {
	if record.Approval != nil && record.Approval.Decision == "" {
		answer(record.Approval, event, declined, reason)
	}
}

func answer(request *spine.Approval, event Event, decision, reason string) {
	request.Decision = decision
	request.Reason = reason
	request.By = event.By
	request.At = event.At
}

func retry(record *spine.Record, event Event) {
	if record.Status == AwaitingApproval && record.Checkpoint != nil {
		// What was put up for approval is not wanted, so the next attempt starts afresh.
		record.Checkpoint.Phase = ""
	}
	decline(record, event, declinedByRetry)
	clearStop(record, event)
	record.Attempts = 0
	record.CappedBeats = 0
	record.Repairs = 0
	record.Steps = 0
	AddNote(record, event.Note)
}

const mostNotes = 10

// AddNote keeps a maintainer's words for every attempt at an item, until its work is proposed or finished.
func AddNote(record *spine.Record, note string) {
	if note != "" && !slices.Contains(record.Notes, note) {
		record.Notes = append(slices.Clone(record.Notes), note)
		record.Notes = record.Notes[max(0, len(record.Notes)-mostNotes):]
	}
}

func skip(record *spine.Record, event Event) {
	decline(record, event, declinedBySkip)
	setStop(record, handoff.SkippedByPerson, "skipped by "+event.By)
	record.SkipUntil = event.Until
	if event.DropsWork {
		record.Target.Ended = true
	}
}

func takeInIssue(record *spine.Record, event Event) {
	record.Issue = &event.Issue
	record.Attempts = 0
	record.CappedBeats = 0
	setStop(record, "", "")
	if record.Checkpoint != nil {
		record.Checkpoint.Phase = "" // It was made for other words.
	}
}

func withdraw(record *spine.Record, _ Event) {
	setStop(record, handoff.Withdrawn, "its issue was closed or lost its label")
	if record.Issue != nil {
		record.Issue.Withdrawn = true
		record.Issue.Text = ""
	}
}

func startAgain(record *spine.Record, event Event) {
	clearStop(record, event)
	record.Attempts = 0
	record.CappedBeats = 0
	record.Spend = budget.Spend{}
}

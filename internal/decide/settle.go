package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Settlement is how a claim was settled.
type Settlement struct {
	Outcome spine.Outcome
	Reason  handoff.Reason
	Branch  string
	Moves   []gitrepo.Move // to push together with the spine
	Trace   *spine.Trace   // as it was recorded, so with the id of a signed commit; nil if none was
}

// Settle records a result and frees its claim. It reports false, and does nothing, if that was done before.
func Settle(t turn.Turn, a handoff.Assignment, result handoff.Result) (Settlement, bool, error) {
	if !mayStillSettle(t, a) {
		return settleLate(t, a, result)
	}
	dropClaim(t, a.Claim.ID)
	record := t.EnsureRecord(a.Item.ID, a.Item.Title)
	restoreLostIDs(t)
	if result.Plan != nil {
		result.Trace.Plan = t.Spine.AddPlan(a.Claim.Started, *result.Plan)
	}
	result = keepIfOvertaken(t, a, *record, result)
	placed := placeWork(t, a, record, result)
	trace := result.Trace
	tracePath, err := addEvidence(t, result)
	if err != nil {
		return Settlement{}, false, err
	}
	if trace.Outcome == spine.Proposed {
		recordProposal(t, a, record, trace, tracePath)
	}
	if dealsWithFeedback(result) {
		record.Feedback = ""
	}
	countCapStop(a, record, trace)
	recordBeat(t, record, result, tracePath)
	if err := advance(t, a, record, result); err != nil {
		return Settlement{}, false, err
	}
	if question := t.Record(a.Item.ID).Question; question != nil && question.At.Equal(t.Now) {
		question.Output = result.Output
		question.Run = a.Claim.Holder.Run
	}
	appendToLog(t, logEntry(a.Claim.ID, trace, placed.branch, tracePath))
	if err := takeInNotes(t, result.Notes, a.Item.ID); err != nil {
		return Settlement{}, false, err
	}
	if err := finishSplitItems(t); err != nil {
		return Settlement{}, false, err
	}
	if err := endContractOnResult(t, result); err != nil {
		return Settlement{}, false, err
	}
	if result.Next != handoff.WaitForBase { // A pause would outlast the outage.
		countFailure(t, trace)
	}
	pauseUntilReset(t, result)
	inbox.ReconcileMirrors(t)
	settled := Settlement{
		Outcome: trace.Outcome,
		Reason:  result.Reason(),
		Branch:  placed.branch,
		Moves:   placed.moves,
		Trace:   &trace,
	}
	return settled, true, nil
}

// Forfeit frees a claim whose result is missing or refused, and charges its whole reservation.
// It reports false, and does nothing, if the claim is no longer held.
func Forfeit(t turn.Turn, beatID string, why handoff.Reason) (Settlement, bool, error) {
	held := t.Ledger().Claim(beatID)
	if held == nil {
		return Settlement{}, false, nil
	}
	claim := *held
	t = t.As(claim.Item.Loop)
	why.Text += "; the whole reservation is charged"
	outcome := spine.Failed
	record := t.EnsureRecord(claim.Item.ID, "")
	if why.Code == handoff.ChangeBreaksRule {
		outcome = spine.Unsafe
	}
	if outcome == spine.Unsafe && record.Status == spine.Open {
		if err := block(t, record, why.Code, why.Text); err != nil {
			return Settlement{}, false, err
		}
	}
	if err := release(t, claim, outcome, why.Text); err != nil {
		return Settlement{}, false, err
	}
	countFailure(t, spine.Trace{Loop: claim.Item.Loop, Item: claim.Item.ID, Outcome: outcome, Reason: why.Text})
	inbox.ReconcileMirrors(t)
	return Settlement{Outcome: outcome, Reason: why}, true, nil
}

// mayStillSettle is true while the claim is held. It is also true if the claim has merely vanished with a
// rewritten history, provided that nothing else has happened to the item since.
func mayStillSettle(t turn.Turn, a handoff.Assignment) bool {
	if t.Ledger().Claim(a.Claim.ID) != nil {
		return true
	}
	if isLogged(t, a.Claim.ID) || wasReleased(t, a.Claim.ID) {
		return false
	}
	if record := t.Record(a.Item.ID); record != nil && record.LastRun.After(a.Record.LastRun) {
		return false
	}
	return !isClaimed(t, a.Claim.Item)
}

func isLogged(t turn.Turn, beatID string) bool {
	return slices.ContainsFunc(t.Spine.Log(), func(entry spine.Entry) bool { return entry.Beat == beatID })
}

// SettledBefore gives how a beat was settled, as its entry in the run log has it.
func SettledBefore(sp *spine.Spine, beatID string) Settlement {
	for _, entry := range sp.Log() {
		if entry.Beat != beatID {
			continue
		}
		settled := Settlement{Outcome: entry.Outcome, Reason: handoff.Reason{Text: entry.Reason}, Branch: entry.Branch}
		if trace, err := sp.Trace(entry.Trace); err == nil {
			settled.Trace = &trace
		}
		return settled
	}
	return Settlement{}
}

// takeInNotes puts an agent's notes in the state file. An item that it came up with waits for approval.
func takeInNotes(t turn.Turn, notes handoff.Notes, fromItem string) error {
	if t.Spine.Contract != nil { // Its tasks are policy, so only a person adds one.
		notes.Watch = slices.Concat(notes.Watch, notes.Queue)
		notes.Queue = nil
	}
	inbox.Resolve(t, notes.Resolved)
	inbox.AddNotes(t, spine.Lessons, notes.Lessons)
	inbox.AddNotes(t, spine.Inbox, notes.Escalations)
	inbox.AddNotes(t, spine.Watch, notes.Watch)
	if !t.Loop.HasQueue() {
		t = t.As(t.Loops[0].Name)
	}
	for _, added := range inbox.AddNotes(t, spine.Queue, notes.Queue) {
		record := t.EnsureRecord(added.ID, added.Text)
		record.Trigger = "agent"
		why := "the agent proposed it while working on " + fromItem + ": " + added.Text
		if err := askApproval(t, record, item.AgentItemGate, added.ID, why); err != nil {
			return err
		}
	}
	return nil
}

package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// settleLate is for a beat that no longer holds its claim. It charges what the beat spent beyond its release,
// and keeps its work. It never proposes that, since another beat may be working on the item.
func settleLate(t turn.Turn, a handoff.Assignment, result handoff.Result) (Settlement, bool, error) {
	beatID := a.Claim.ID
	hasOwnReceipt := slices.ContainsFunc(t.Spine.Receipts, func(receipt spine.Receipt) bool {
		return receipt.Claim == beatID && !receipt.Released
	})
	if hasOwnReceipt || !wasReleased(t, beatID) && isLogged(t, beatID) {
		return Settlement{}, false, nil
	}
	if err := chargeExcess(t, a.Claim, result); err != nil {
		return Settlement{}, false, err
	}
	// A new record would reopen an item that has been archived.
	record := t.Record(a.Item.ID)
	if record == nil || wasDoneMeanwhile(t, a, *record) {
		return lateSettlement(spine.Failed, "its work was dropped, since the item has moved on", placement{}), true, nil
	}
	settled := keepLateWork(t, a, record, result)
	if err := takeInNotes(t, result.Notes, a.Item.ID); err != nil {
		return Settlement{}, false, err
	}
	inbox.ReconcileMirrors(t)
	return settled, true, nil
}

func lateSettlement(outcome spine.Outcome, fate string, placed placement) Settlement {
	reason := handoff.Reason{Code: handoff.ClaimReleased, Text: "its claim was released while it worked; " + fate}
	return Settlement{Outcome: outcome, Reason: reason, Branch: placed.branch, Moves: placed.moves}
}

// chargeExcess adds a receipt even for nothing, since that shows that the late beat has settled.
func chargeExcess(t turn.Turn, claim spine.Claim, result handoff.Result) error {
	var charged budget.Spend
	for _, receipt := range t.Spine.Receipts {
		if receipt.Claim == claim.ID {
			charged = charged.Plus(receipt.Spend)
		}
	}
	receipt := spine.Receipt{
		Role:  "orchestrate",
		Model: "unknown",
		Claim: claim.ID,
		Loop:  claim.Item.Loop,
		Item:  claim.Item.ID,
		At:    t.Now,
	}
	if len(result.Receipts) > 0 {
		receipt = result.Receipts[len(result.Receipts)-1]
	}
	receipt.Spend = result.Trace.Beyond(charged)
	receipt.Iteration = t.Ledger().Iteration
	receipt.Outcome = "fail"
	if record := t.Record(claim.Item.ID); record != nil {
		record.Spend = record.Spend.Plus(receipt.Spend)
	}
	return t.Spine.AddReceipt(receipt)
}

// wasDoneMeanwhile is true also where other work has been proposed, or a person has merged or closed the item's own.
func wasDoneMeanwhile(t turn.Turn, a handoff.Assignment, record spine.Record) bool {
	before := a.Record.Target
	targetMoved := record.Target.Commit != before.Commit || record.Target.Live() != before.Live()
	roundEnded := t.Loop.IsRecurring() && t.Ledger().Loops[t.Loop.Name].Done.After(a.Claim.Started)
	return record.Status == spine.Done || !queue.IsWanted(t, record) || targetMoved || roundEnded
}

// keepLateWork makes the work the item's checkpoint, unless that would replace what another beat has paid for,
// or what a person is asked to approve. Where it could be in another beat's way, it goes to a ref of its own.
func keepLateWork(t turn.Turn, a handoff.Assignment, record *spine.Record, result handoff.Result) Settlement {
	if result.Trace.Outcome == spine.Proposed {
		result.Checkpoint = verifiedCheckpoint(a, result.Trace)
		result.Trace.Outcome = spine.Waiting
	}
	_, commit := result.Work()
	hasFirstPlan := result.Plan != nil && canResume(result.Checkpoint) && record.Checkpoint == nil
	isTaken := record.Status == item.AwaitingApproval || len(record.Parts) > 0 || hasNewerWork(a, *record)
	switch {
	case commit == "" && (!hasFirstPlan || isTaken):
		return lateSettlement(spine.Failed, "it has no work to keep", placement{})
	case isTaken:
		ref := lateRef(a.Claim.ID)
		aside := placement{branch: ref, moves: []gitrepo.Move{{Branch: ref, To: commit}}}
		return lateSettlement(spine.Failed, "the item has newer work, so its own is kept as "+ref, aside)
	}
	if result.Plan != nil {
		result.Trace.Plan = t.Spine.AddPlan(a.Claim.Started, *result.Plan)
	}
	if result.NextInput != "" {
		record.NextInput = result.NextInput
	}
	return lateSettlement(spine.Waiting, "its work is kept for the item's next beat", placeWork(t, a, record, result))
}

func lateRef(beatID string) string { return config.KeptWorkPrefix + beatID }

func isClaimed(t turn.Turn, key spine.Key) bool {
	return slices.ContainsFunc(t.Ledger().Claims, func(claim spine.Claim) bool {
		return claim.Item.ID == key.ID && t.Shares(claim.Item)
	})
}

// hasNewerWork reports whether another beat has left a commit to go on from since the assignment was made.
func hasNewerWork(a handoff.Assignment, record spine.Record) bool {
	now := record.Checkpoint
	if !canResume(now) || now.Commit == "" {
		return false
	}
	return a.Record.Checkpoint == nil || a.Record.Checkpoint.Commit != now.Commit
}

package decide

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Reconcile brings the spine up to date with the facts.
func Reconcile(t turn.Turn) error {
	for _, owner := range t.PerStateFile() {
		restoreLostIDs(owner)
	}
	if err := releaseDeadClaims(t); err != nil {
		return err
	}
	if err := reconcileProposals(t); err != nil {
		return err
	}
	if err := finishSplitItems(t); err != nil {
		return err
	}
	if err := reconcileIssues(t); err != nil {
		return err
	}
	wakeMissions(t)
	if err := reconcileQueues(t); err != nil {
		return err
	}
	if red := t.Ledger().RedBase; red != nil && red.Code != t.Facts.BaseCode {
		ClearRedBase(t)
	}
	if err := endContractIfOver(t.As(t.Loops[0].Name)); err != nil {
		return err
	}
	inbox.ReconcileMirrors(t)
	if t.Facts.Comments.Many {
		MoveCommentCursor(t)
	}
	return nil
}

func releaseDeadClaims(t turn.Turn) error {
	for _, claim := range slices.Clone(t.Ledger().Claims) {
		if !t.Facts.Dead[claim.ID] && !t.Now.After(claim.Deadline.Add(turn.Grace)) {
			continue
		}
		const why = "the beat died without settling, and is charged its whole reservation"
		if err := release(t.As(claim.Item.Loop), claim, spine.Failed, why); err != nil {
			return err
		}
	}
	return nil
}

// release charges a beat its whole reservation, since nobody knows what it spent.
func release(t turn.Turn, claim spine.Claim, outcome spine.Outcome, why string) error {
	dropClaim(t, claim.ID)
	record := t.EnsureRecord(claim.Item.ID, "")
	record.Spend = record.Spend.Plus(claim.Reserved)
	if err := chargeAttempt(t, record, why); err != nil {
		return err
	}
	t.Ledger().Iteration++
	appendToLog(t, spine.Entry{
		Beat:    claim.ID,
		Loop:    claim.Item.Loop,
		Item:    claim.Item.ID,
		Outcome: outcome,
		Reason:  why,
		Spend:   claim.Reserved,
	})
	spentBy := claim.Deadline
	if t.Now.Before(spentBy) {
		spentBy = t.Now
	}
	return t.Spine.AddReceipt(spine.Receipt{
		Iteration: t.Ledger().Iteration,
		Role:      "orchestrate",
		Model:     "unknown",
		Outcome:   "fail",
		Spend:     claim.Reserved,
		Released:  true,
		Claim:     claim.ID,
		Loop:      claim.Item.Loop,
		Item:      claim.Item.ID,
		At:        spentBy,
	})
}

func wasReleased(t turn.Turn, beatID string) bool {
	return slices.ContainsFunc(t.Spine.Receipts, func(receipt spine.Receipt) bool {
		return receipt.Released && receipt.Claim == beatID
	})
}

func dropClaim(t turn.Turn, beatID string) {
	ledger := t.Ledger()
	ledger.Claims = slices.DeleteFunc(ledger.Claims, func(claim spine.Claim) bool { return claim.ID == beatID })
}

// reconcileQueues takes in what people did: items that they ticked or removed, and branches that they took over.
func reconcileQueues(t turn.Turn) error {
	wanted := map[spine.Key]bool{}
	taken := branchFolders(t)
	for _, loop := range t.Loops {
		owner := t.As(loop.Name)
		for _, entry := range queue.List(owner) {
			wanted[entry.Key()] = true
			if err := reconcileEntry(owner, entry, taken); err != nil {
				return err
			}
		}
	}
	for i, record := range t.Ledger().Items {
		needsPerson := record.Status == spine.Blocked || record.Status == item.AwaitingApproval
		if needsPerson && !wanted[record.Key] {
			inbox.Clear(t.As(record.Loop), inbox.About(record.ID))
			t.Ledger().Items[i].Question = nil
		}
	}
	return nil
}

func reconcileEntry(t turn.Turn, entry queue.Entry, taken map[string]string) error {
	if entry.Due == item.ApprovalAsked && entry.Status == item.AwaitingApproval {
		why := "the agent proposed it, and its skip has ended: " + entry.Title
		return askApproval(t, t.Record(entry.ID), item.AgentItemGate, entry.ID, why)
	}
	why := whyBranchIsTaken(t, entry, taken)
	if why == "" {
		return nil
	}
	record, err := currentRecord(t, entry)
	if err != nil {
		return err
	}
	return block(t, record, handoff.BranchTaken, why)
}

// whyBranchIsTaken says why an item that is ready cannot have its branch, or gives "".
func whyBranchIsTaken(t turn.Turn, entry queue.Entry, taken map[string]string) string {
	if entry.Status != spine.Open || entry.ID == "" || entry.Claimed {
		return ""
	}
	if len(entry.Record.Parts) > 0 {
		return "" // Its parts have branches of their own.
	}
	record := *entry.Record
	record.Key = entry.Key() // An item that has never been claimed has an empty record.
	branch := ownBranch(t, record)
	isTheStacks := t.Ledger().Stacks[t.Loop.Name].Branch == branch
	if isTheStacks || entry.Record.Target.Live() { // A follow-up builds on what people have added.
		return ""
	}
	if below := taken[branch]; below != "" {
		return clashText(below, branch)
	}
	if mayReplace(t.Facts.Branches[branch], record) {
		return ""
	}
	const why = "the branch %s has commits that are not the loop's, and they are never overwritten; merge or delete it"
	return fmt.Sprintf(why, branch)
}

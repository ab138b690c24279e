package decide

import (
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// grace is how long after its deadline a claim still holds. It covers settling and clock skew.
const grace = 5 * time.Minute

const beatsWithoutProgress = 3

// Reconcile brings the spine up to date with the facts.
func (t Turn) Reconcile() error {
	for _, claim := range slices.Clone(t.ledger().Claims) {
		if t.Facts.Dead[claim.ID] || t.Now.After(claim.Deadline.Add(grace)) {
			if err := t.As(claim.Item.Loop).release(claim); err != nil {
				return err
			}
		}
	}
	t.reconcileProposals()
	t.reconcileIssues()
	t.reconcileEvent()
	t.reconcileQueues()
	if red := t.ledger().RedBase; red != nil && red.Code != t.Facts.Code {
		t.clearRedBase()
	}
	t.As(t.Loops[0].Name).endIfOver()
	t.reconcileMirrors()
	if t.Facts.Comments.Many {
		t.moveCursor()
	}
	return nil
}

// release charges a dead beat its whole reservation: nobody knows what it spent.
func (t Turn) release(claim spine.Claim) error {
	const why = "the beat died without settling, and is charged its whole reservation"
	t.dropClaim(claim.ID)
	record := t.recordFor(claim.Item.ID, "")
	record.Spend = record.Spend.Plus(claim.Reserved)
	t.chargeAttempt(record, why)
	t.ledger().Iteration++
	t.log(spine.Entry{Beat: claim.ID, Loop: claim.Item.Loop, Item: claim.Item.ID, Outcome: spine.Failed, Reason: why, Spend: claim.Reserved})
	return t.Spine.AddReceipt(spine.Receipt{
		Iteration: t.ledger().Iteration, Role: "orchestrate", Model: "unknown", Outcome: "fail", Spend: claim.Reserved, Released: true,
		Claim: claim.ID, Loop: claim.Item.Loop, Item: claim.Item.ID, At: slices.MinFunc([]time.Time{t.Now, claim.Deadline}, time.Time.Compare),
	})
}

func (t Turn) released(claim string) bool {
	return slices.ContainsFunc(t.Spine.Receipts, func(r spine.Receipt) bool { return r.Released && r.Claim == claim })
}

func (t Turn) dropClaim(id string) {
	t.ledger().Claims = slices.DeleteFunc(t.ledger().Claims, func(c spine.Claim) bool { return c.ID == id })
}

func (t Turn) chargeAttempt(record *spine.Record, why string) {
	record.Attempts++
	switch {
	case record.Status != spine.Open:
	case t.Loop.Pursues():
		if record.Attempts >= beatsWithoutProgress {
			t.block(record, fmt.Sprintf("%d beats in a row made no progress toward its goal; the last: %s", record.Attempts, why))
		}
	case record.Attempts >= t.Loop.MaxAttempts:
		t.block(record, fmt.Sprintf("attempt %d of %d ended: %s", record.Attempts, t.Loop.MaxAttempts, why))
	}
}

func (t Turn) clearRedBase() {
	t.ledger().RedBase = nil
	for _, board := range t.Boards() {
		board.lower(redBase)
	}
}

func (t Turn) finish(record *spine.Record, how string) {
	record.Status = spine.Done
	record.StopCondition = how
	record.NextInput = ""
	record.Checkpoint = nil
	switch {
	case t.Loop.Recurs():
		record.Status = spine.Open
		record.Attempts = 0
		record.StopCondition = ""
	case record.Issue != nil:
		record.Issue.Text = ""
	default:
		t.State().Tick(record.ID)
	}
}

// reconcileQueues takes in what people did: items that they ticked or removed, and branches that they took over.
func (t Turn) reconcileQueues() {
	wanted := map[spine.Key]bool{}
	for _, loop := range t.Loops {
		t := t.As(loop.Name)
		for _, entry := range t.Queue() {
			wanted[entry.key()] = true
			if entry.Status == spine.Paused && entry.Record.Status == spine.Skipped {
				t.ask(t.record(entry.ID), proposedItems, entry.ID, "the agent proposed it, and its skip has ended: "+entry.Title)
			}
			if branch := t.foreignBranch(entry); branch != "" {
				t.block(t.recordFor(entry.ID, entry.Title), fmt.Sprintf(
					"the branch %s has commits that are not the loop's, and they are never overwritten; merge or delete it", branch))
			}
		}
	}
	for _, record := range t.ledger().Items {
		if !wanted[record.Key] && (record.Status == spine.Blocked || record.Status == spine.Paused) {
			t.As(record.Loop).lower(about(record.ID))
		}
	}
}

// foreignBranch names the branch of an item that is ready, if someone else has committed there.
func (t Turn) foreignBranch(entry QueueEntry) string {
	if entry.Status != spine.Open || entry.ID == "" || entry.Claimed {
		return ""
	}
	branch := ownBranch(entry.key())
	if t.ledger().Stacks[t.Loop.Name].Branch == branch || mayReplace(t.Facts.Branches[branch], *entry.Record) {
		return ""
	}
	return branch
}

// log appends to the run log and brings the state file's header up to date.
func (t Turn) log(entry spine.Entry) {
	entry.At = t.Now
	entry.Level = string(t.Loop.Level)
	entry.Status = "aborted"
	switch entry.Outcome {
	case spine.Proposed, spine.Reported:
		entry.Status = "completed"
	case spine.OverBudget, spine.Waiting:
		entry.Status = "partial"
	}
	t.Spine.Append(entry)
	t.State().SetLastRun(t.Now, entry.Status, entry.Level)
}

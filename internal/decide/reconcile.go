package decide

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// grace is how long after its deadline a claim still holds. It covers settling and clock skew.
const grace = 5 * time.Minute

// Reconcile brings the spine up to date with the facts.
func (t Turn) Reconcile() error {
	for _, claim := range slices.Clone(t.ledger().Claims) {
		if t.Facts.Dead[claim.ID] || t.Now.After(claim.Deadline.Add(grace)) {
			if err := t.release(claim); err != nil {
				return err
			}
		}
	}
	t.reconcileProposals()
	t.reconcileQueue()
	if red := t.ledger().RedBase; red != nil && red.Code != t.Facts.Code {
		t.clearRedBase()
	}
	t.reconcileMirrors()
	return nil
}

// release charges a dead beat its whole reservation: nobody knows what it spent.
func (t Turn) release(claim spine.Claim) error {
	const why = "the beat died without settling, and is charged its whole reservation"
	t.dropClaim(claim.ID)
	record := t.recordFor(claim.Item.ID, "")
	record.Spend = record.Spend.Plus(claim.Reserved)
	t.chargeAttempt(record, why)
	t.log(spine.Entry{Beat: claim.ID, Loop: claim.Item.Loop, Item: claim.Item.ID, Outcome: spine.Failed, Reason: why, Spend: claim.Reserved})
	t.ledger().Iteration++
	return t.Spine.AddReceipt(spine.Receipt{
		Iteration: t.ledger().Iteration, Role: "orchestrate", Model: "unknown", Outcome: "fail", Spend: claim.Reserved, Released: true,
		Claim: claim.ID, Loop: claim.Item.Loop, Item: claim.Item.ID, At: slices.MinFunc([]time.Time{t.Now, claim.Deadline}, time.Time.Compare),
	})
}

func (t Turn) dropClaim(id string) {
	t.ledger().Claims = slices.DeleteFunc(t.ledger().Claims, func(c spine.Claim) bool { return c.ID == id })
}

func (t Turn) chargeAttempt(record *spine.Record, why string) {
	record.Attempts++
	if record.Attempts >= t.Loop.MaxAttempts && record.Status == spine.Open {
		t.block(record, fmt.Sprintf("attempt %d of %d ended: %s", record.Attempts, t.Loop.MaxAttempts, why))
	}
}

func (t Turn) clearRedBase() {
	t.ledger().RedBase = nil
	t.lower(redBase)
}

// UnderReview lists the work whose fate Reconcile needs facts about.
func UnderReview(ledger spine.Ledger) []spine.Target {
	targets := slices.Collect(maps.Values(ledger.Stacks))
	for _, record := range ledger.Items {
		if record.Status == spine.Covered {
			targets = append(targets, record.Target)
		}
	}
	return targets
}

// reconcileProposals follows each branch that is under review to its end.
func (t Turn) reconcileProposals() {
	ledger := t.ledger()
	for i := range ledger.Items {
		record := &ledger.Items[i]
		if record.Status != spine.Covered {
			continue
		}
		switch ended, merged := t.fate(record.Target); {
		case !ended:
		case !record.Target.WithoutPull && t.Facts.Pulls[record.Target.Series].Number == 0:
			// Its branch was deleted before anyone could review it.
			record.Status, record.Target = spine.Open, spine.Target{}
		case !record.Target.WithoutPull && !t.wasInPull(record.Target):
			t.reopen(record)
		case merged:
			t.finish(record, "merged")
		default:
			record.Status, record.StopCondition = spine.Skipped, "closed without being merged"
		}
	}
	for loop, stack := range ledger.Stacks {
		if ended, _ := t.fate(stack); ended {
			delete(ledger.Stacks, loop)
		}
	}
}

func (t Turn) fate(target spine.Target) (ended, merged bool) {
	pull, lookedForPull := t.Facts.Pulls[target.Series]
	if pull.Number != 0 {
		return !pull.Open, pull.Merged
	}
	landed, lookedAtBase := t.Facts.Landed[target.Commit]
	return landed || (lookedForPull || lookedAtBase) && t.Facts.Branches[target.Branch] == "", landed
}

// wasInPull is false for work that was stacked on a branch after its pull request had ended.
func (t Turn) wasInPull(target spine.Target) bool {
	head := t.Facts.Pulls[target.Series].Head
	if target.Published || target.Start == target.Base || target.Commit == head {
		return true
	}
	return slices.ContainsFunc(t.ledger().Items, func(later spine.Record) bool {
		return later.Target.Start == target.Commit && t.wasInPull(later.Target)
	})
}

// reopen sends verified work round again, to be verified on today's base without being made again.
func (t Turn) reopen(record *spine.Record) {
	was := record.Target
	record.Status, record.Target = spine.Open, spine.Target{}
	record.Checkpoint = &spine.Checkpoint{Phase: spine.Verifying, Branch: was.Branch, Start: was.Start, Commit: was.Commit}
}

func (t Turn) finish(record *spine.Record, how string) {
	record.Status, record.StopCondition, record.NextInput, record.Checkpoint = spine.Done, how, "", nil
	t.Spine.State.Tick(record.ID)
}

// reconcileQueue takes in what people did: items that they ticked or removed, and branches that they took over.
func (t Turn) reconcileQueue() {
	wanted := map[string]bool{}
	for _, entry := range t.Queue() {
		wanted[entry.ID] = true
		if branch := t.foreignBranch(entry); branch != "" {
			t.block(t.recordFor(entry.ID, entry.Title), fmt.Sprintf(
				"the branch %s has commits that are not the loop's, and they are never overwritten; merge or delete it", branch))
		}
	}
	for _, record := range t.ledger().Items {
		if !wanted[record.ID] && (record.Status == spine.Blocked || record.Status == spine.Paused) {
			t.lower(about(record.ID))
		}
	}
}

// foreignBranch names the branch of an item that is ready, if someone else has committed there.
func (t Turn) foreignBranch(entry QueueEntry) string {
	if entry.Status != spine.Open || entry.ID == "" || entry.Claimed {
		return ""
	}
	branch := ownBranch(entry.Record.Key)
	tip, kept := t.Facts.Branches[branch], entry.Record.Checkpoint
	if tip == "" || tip == entry.Record.Target.Commit || kept != nil && tip == kept.Commit {
		return ""
	}
	return branch
}

// log appends to the run log and brings the state file's header up to date.
func (t Turn) log(entry spine.Entry) {
	entry.At, entry.Level, entry.Status = t.Now, string(t.Loop.Level), "aborted"
	switch entry.Outcome {
	case spine.Proposed, spine.Reported:
		entry.Status = "completed"
	case spine.OverBudget, spine.Waiting:
		entry.Status = "partial"
	}
	t.Spine.Append(entry)
	t.Spine.State.SetLastRun(t.Now, entry.Status, entry.Level)
}

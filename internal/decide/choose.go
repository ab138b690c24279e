package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// Choice is an item and what may be spent on it, or else an outcome that ends the beat.
type Choice struct {
	Entry   QueueEntry
	Grant   budget.Grant
	Outcome spine.Outcome // empty if there is work
	Reason  string
}

const emptyQueue = "the queue is empty"

// Outweighs reports whether c says more than other about a beat in which no loop had work.
func (c Choice) Outweighs(other Choice) bool {
	order := []spine.Outcome{spine.Halted, spine.Idle, spine.OverBudget, spine.Waiting, spine.Proposed}
	if c.Outcome == other.Outcome {
		return other.Reason == emptyQueue
	}
	return slices.Index(order, c.Outcome) > slices.Index(order, other.Outcome)
}

// Paused gives the choice of a beat that a switch stops, and whether one does.
func Paused(policy budget.Policy, loop string, now time.Time) (Choice, bool) {
	pauses := policy.Pauses(loop, now)
	if len(pauses) == 0 {
		return Choice{}, false
	}
	return Choice{Outcome: spine.Halted, Reason: pauses[0].String()}, true
}

// Choose picks the item with the given id, or else the first that is ready. It changes nothing.
func (t Turn) Choose(policy budget.Policy, id string) (Choice, error) {
	if choice, paused := Paused(policy, t.Loop.Name, t.Now); paused {
		return choice, nil
	}
	// Its push landed unheard. A second claim with the same id would share the first one's receipts.
	if t.released(t.Seed) {
		return Choice{Outcome: spine.Idle, Reason: "this beat's claim was released before its work began"}, nil
	}
	if record := t.unpublished(); record != nil {
		return Choice{Entry: QueueEntry{Item: spine.Item{ID: record.ID}, Record: record}, Outcome: spine.Proposed, Reason: "the work was pushed by an earlier beat"}, nil
	}
	if c := t.contract(); c != nil && c.Ended != "" {
		return Choice{Outcome: spine.Idle, Reason: "the contract has ended as " + c.Ended}, nil
	}
	queue := t.Queue()
	if id != "" {
		entry, err := t.find(queue, id)
		if err != nil {
			return Choice{}, err
		}
		if entry.NotDue { // asking for a mission by name makes it due
			entry.Held = ""
		}
		queue = []QueueEntry{entry}
	}
	entry, found := firstReady(queue)
	if !found {
		return Choice{Outcome: spine.Idle, Reason: whyIdle(queue)}, nil
	}
	if red := t.ledger().RedBase; red != nil && t.Loop.Level >= config.DraftPulls && !t.Loop.Recurs() { // a mission may be there to mend it
		return Choice{Outcome: spine.Waiting, Reason: redBaseReason(red.Check)}, nil
	}
	if reason := t.whyFull(entry); reason != "" {
		return Choice{Outcome: spine.Idle, Reason: reason}, nil
	}
	grant, refusal := policy.Reserve(t.Loop.Name, t.Spine.Charges(t.Now), t.Now)
	if refusal != "" {
		return Choice{Outcome: spine.OverBudget, Reason: refusal}, nil
	}
	if t.contract() != nil && !t.withinTotals(&grant) {
		return Choice{Outcome: spine.Idle, Reason: "other beats hold what is left of the contract's budget"}, nil
	}
	return Choice{Entry: entry, Grant: grant}, nil
}

// unpublished finds pushed work that has no pull request, and no beat about to open one. No more is paid for until it has one.
func (t Turn) unpublished() *spine.Record {
	for i, record := range t.ledger().Items {
		target := record.Target
		if pull, looked := t.Facts.Pulls[target.Series]; target.Live() && looked && pull.Number == 0 && !target.Published && !t.LeftToAnother(target.Commit) {
			return &t.ledger().Items[i]
		}
	}
	return nil
}

func redBaseReason(check string) string {
	return fmt.Sprintf("the check %q fails on the base too, so no item starts until the base changes or someone runs loopbeat retry", check)
}

// firstReady prefers work that was begun: it is paid for, and goes stale.
func firstReady(queue []QueueEntry) (QueueEntry, bool) {
	ready := slices.DeleteFunc(slices.Clone(queue), func(e QueueEntry) bool { return e.Status != spine.Open || e.Held != "" })
	if len(ready) == 0 {
		return QueueEntry{}, false
	}
	begun := slices.IndexFunc(ready, func(e QueueEntry) bool {
		return e.Record.Target.Live() || e.Record.Checkpoint != nil && e.Record.Checkpoint.Phase != ""
	})
	return ready[max(0, begun)], true
}

func whyIdle(queue []QueueEntry) string {
	if len(queue) == 0 {
		return emptyQueue
	}
	// An item that needs a person says most.
	first := queue[max(0, slices.IndexFunc(queue, func(e QueueEntry) bool { return e.Status == spine.Paused || e.Status == spine.Blocked }))]
	state := cmp.Or(standing(first.Status), first.Held)
	if len(queue) > 1 {
		state += fmt.Sprintf(", and %d more cannot start", len(queue)-1)
	}
	return "nothing is ready: " + first.ID + " " + state
}

func standing(status spine.Status) string {
	return map[spine.Status]string{
		spine.Covered: "is waiting to be merged", spine.Paused: "is waiting for approval", spine.Blocked: "is blocked", spine.Skipped: "is skipped",
	}[status]
}

// whyFull says why no more work may be put up for review now, or gives "".
func (t Turn) whyFull(next QueueEntry) string {
	if t.Loop.Level < config.DraftPulls {
		return ""
	}
	open := map[string]bool{}
	for _, claim := range t.ledger().Claims {
		if claim.Item.Loop == t.Loop.Name && t.stacks() {
			return "another beat is working on " + claim.Item.ID + ", and each item builds on the last"
		} else if claim.Item.Loop == t.Loop.Name {
			open[claim.ID] = true
		}
	}
	if stack, exists := t.ledger().Stacks[t.Loop.Name]; exists && t.stacks() {
		if tip := t.Facts.Branches[stack.Branch]; !stack.WithoutPull && tip != "" && tip != stack.Commit {
			return "someone has changed " + stack.Branch + ", so nothing is added until its pull request is merged or closed"
		}
		return ""
	}
	for _, record := range t.ledger().Items {
		if record.Target.Live() && record.Loop == t.Loop.Name {
			open[record.Target.Series] = true
		}
	}
	if limit := t.Loop.PullRequests.MaxOpen; len(open) >= limit && !next.Record.Target.Live() {
		return fmt.Sprintf("pull_requests.max_open of %d is reached; merge or close one", limit)
	}
	return ""
}

// CannotVerify records, once, that there is nothing to prove work with.
func (t Turn) CannotVerify(configPath string) Choice {
	reason := "there is nothing to verify work with; name a command under verify: in " + configPath + ", or write verify: none"
	if !t.raised(nothingToVerify) {
		t.raise(nothingToVerify, "The loop cannot start: "+reason)
		t.log(spine.Entry{Beat: t.Seed, Loop: t.Loop.Name, Outcome: spine.Waiting, Reason: reason})
		t.reconcileMirrors()
	}
	return Choice{Outcome: spine.Waiting, Reason: reason}
}

package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// QueueEntry is an unfinished item with what the ledger knows of it.
type QueueEntry struct {
	spine.Item
	Record  spine.Record
	Status  spine.Status
	Why     string // it is blocked or skipped
	Claimed bool
}

// Queue lists what is not finished, in the file's order. A finished id is not reopened by text.
func (t Turn) Queue() []QueueEntry {
	items, uses, records := t.Spine.State.Items(spine.Queue), map[string]int{}, map[string]spine.Record{}
	for _, item := range items {
		uses[item.ID]++
	}
	for _, record := range t.ledger().Items {
		records[record.ID] = record
	}
	var queue []QueueEntry
	for _, item := range items {
		record, known := records[item.ID]
		if !known {
			record = spine.Record{Key: spine.Key{Loop: t.Loop.Name, ID: item.ID}, Status: spine.Open}
		}
		entry := QueueEntry{Item: item, Record: record, Status: record.Status, Why: record.StopCondition}
		entry.Claimed = slices.ContainsFunc(t.ledger().Claims, func(c spine.Claim) bool { return c.Item.ID == item.ID })
		switch {
		case item.Done || record.Status == spine.Done:
			continue
		case item.ID != "" && uses[item.ID] > 1:
			entry.Status, entry.Why = spine.Blocked, "another item has the same id; give each its own"
		case record.Status == spine.Skipped && !record.SkipUntil.IsZero() && !t.Now.Before(record.SkipUntil):
			entry.Status, entry.Why = spine.Open, ""
		}
		queue = append(queue, entry)
	}
	return queue
}

// Choice is an item and what may be spent on it, or else an outcome that ends the beat.
type Choice struct {
	Entry   QueueEntry
	Grant   budget.Grant
	Outcome spine.Outcome // empty if there is work
	Reason  string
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
	if record := t.unpublished(); record != nil {
		return Choice{Entry: QueueEntry{Item: spine.Item{ID: record.ID}, Record: *record}, Outcome: spine.Proposed, Reason: "the work was pushed by an earlier beat"}, nil
	}
	queue := t.Queue()
	if id != "" {
		entry, err := t.find(queue, id)
		if err != nil {
			return Choice{}, err
		}
		queue = []QueueEntry{entry}
	}
	entry, found := firstReady(queue)
	if !found {
		return Choice{Outcome: spine.Idle, Reason: whyIdle(queue)}, nil
	}
	if red := t.ledger().RedBase; red != nil {
		return Choice{Outcome: spine.Waiting, Reason: redBaseReason(red.Check)}, nil
	}
	if reason := t.whyFull(); reason != "" {
		return Choice{Outcome: spine.Idle, Reason: reason}, nil
	}
	grant, refusal := policy.Reserve(t.Loop.Name, t.Spine.Charges(t.Now), t.Now)
	if refusal != "" {
		return Choice{Outcome: spine.OverBudget, Reason: refusal}, nil
	}
	return Choice{Entry: entry, Grant: grant}, nil
}

// unpublished finds pushed work that has no pull request yet. No more is paid for until it has one.
func (t Turn) unpublished() *spine.Record {
	for i, record := range t.ledger().Items {
		if pull, looked := t.Facts.Pulls[record.Target.Series]; record.Status == spine.Covered && looked && pull.Number == 0 {
			return &t.ledger().Items[i]
		}
	}
	return nil
}

func redBaseReason(check string) string {
	return fmt.Sprintf("the check %q fails on the base too, so no item starts until the base changes or someone runs loopbeat retry", check)
}

func (t Turn) find(queue []QueueEntry, id string) (QueueEntry, error) {
	var ids []string
	for _, entry := range queue {
		if entry.ID == id {
			return entry, nil
		}
		ids = append(ids, entry.ID)
	}
	if record := t.record(id); record != nil && record.Status == spine.Done {
		return QueueEntry{}, fmt.Errorf("%s is done; add a new item for more work", id)
	}
	if nearest := spine.Nearest(id, ids); nearest != "" {
		return QueueEntry{}, fmt.Errorf("no unfinished item has the id %q; did you mean %q?", id, nearest)
	}
	return QueueEntry{}, fmt.Errorf("no unfinished item has the id %q; loopbeat status lists them", id)
}

// firstReady prefers work that was begun: it is paid for, and goes stale.
func firstReady(queue []QueueEntry) (QueueEntry, bool) {
	ready := slices.DeleteFunc(slices.Clone(queue), func(e QueueEntry) bool { return e.Status != spine.Open || e.Claimed })
	if len(ready) == 0 {
		return QueueEntry{}, false
	}
	begun := slices.IndexFunc(ready, func(e QueueEntry) bool { return e.Record.Checkpoint != nil && e.Record.Checkpoint.Phase != "" })
	return ready[max(0, begun)], true
}

func whyIdle(queue []QueueEntry) string {
	if len(queue) == 0 {
		return "the queue is empty"
	}
	first := queue[0]
	state := map[spine.Status]string{
		spine.Open: "is being worked on", spine.Covered: "is waiting to be merged", spine.Paused: "is waiting for approval",
		spine.Blocked: "is blocked", spine.Skipped: "is skipped",
	}[first.Status]
	if len(queue) > 1 {
		state += fmt.Sprintf(", and %d more cannot start", len(queue)-1)
	}
	return "nothing is ready: " + first.ID + " " + state
}

// whyFull says why no more work may be put up for review now, or gives "".
func (t Turn) whyFull() string {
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
		if record.Status == spine.Covered && record.Loop == t.Loop.Name {
			open[record.Target.Series] = true
		}
	}
	if limit := t.Loop.PullRequests.MaxOpen; len(open) >= limit {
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

// Assignment is a claim with all that its work and its settling need to know.
type Assignment struct {
	Claim    spine.Claim
	Item     spine.Item
	Record   spine.Record
	Grant    budget.Grant
	Stacked  bool
	Stack    spine.Target      // the branch to build on, with its present tip; empty if work starts from the base
	Branches map[string]string // tips of the work branches when the claim was made
}

// Claim locks the chosen item and reserves its budget.
func (t Turn) Claim(choice Choice, holder spine.Holder, trigger string) Assignment {
	item := choice.Entry.Item
	if item.ID == "" {
		item.ID = t.newID("item" + strconv.Itoa(item.Line))
		t.Spine.State.SetIDs(map[int]string{item.Line: item.ID})
	}
	t.lower(nothingToVerify)
	record := t.recordFor(item.ID, "")
	record.Title, record.Status, record.SkipUntil, record.StopCondition = textfile.Cut(item.Title, noteLength), spine.Open, time.Time{}, ""
	record.Owner, record.Trigger = t.Loop.Engine.Name, cmp.Or(trigger, "cli")
	claim := spine.Claim{
		ID: t.Seed, Item: spine.Key{Loop: t.Loop.Name, ID: item.ID}, Holder: holder, Reserved: choice.Grant.Reserved(),
		Started: t.Now, Deadline: t.Now.Add(choice.Grant.Duration()),
	}
	t.ledger().Claims = append(t.ledger().Claims, claim)
	assignment := Assignment{Claim: claim, Item: item, Record: *record, Grant: choice.Grant, Stacked: t.stacks(), Branches: t.Facts.Branches}
	if stack, exists := t.ledger().Stacks[t.Loop.Name]; exists && t.stacks() {
		stack.Commit = t.Facts.Branches[stack.Branch]
		assignment.Stack = stack
	}
	return assignment
}

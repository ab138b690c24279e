package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Choice is an item and what may be spent on it, or else an outcome that ends the beat.
type Choice struct {
	Entry   queue.Entry
	Grant   budget.Grant
	Outcome spine.Outcome // empty if there is work
	Reason  handoff.Reason
}

// NoWork is the choice of a beat that starts nothing.
func NoWork(outcome spine.Outcome, code handoff.Code, why string) Choice {
	return Choice{Outcome: outcome, Reason: handoff.Reason{Code: code, Text: why}}
}

// Outweighs reports whether c says more than other about a beat in which no loop had work.
func (c Choice) Outweighs(other Choice) bool {
	if c.Outcome == other.Outcome {
		return other.Reason.Code == handoff.QueueEmpty || c.Reason.Code == handoff.JobEndsSoon
	}
	order := []spine.Outcome{spine.Halted, spine.Idle, spine.OverBudget, spine.Waiting, spine.Failed, spine.Proposed}
	return slices.Index(order, c.Outcome) > slices.Index(order, other.Outcome)
}

// Paused gives the choice of a beat that a switch stops, and whether one does.
func Paused(limits budget.Policy, loop string, now time.Time) (Choice, bool) {
	pauses := limits.Pauses(loop, now)
	if len(pauses) == 0 {
		return Choice{}, false
	}
	return NoWork(spine.Halted, handoff.LoopPaused, pauses[0].String()), true
}

// Choose picks the item with the given id, or else the first that is ready. It changes nothing.
func Choose(t turn.Turn, limits budget.Policy, id string) (Choice, error) {
	if choice, stopped := loopIsStopped(t, limits); stopped {
		return choice, nil
	}
	entries, err := candidates(t, id)
	if err != nil {
		return Choice{}, err
	}
	if len(entries) == 0 {
		return NoWork(spine.Idle, handoff.QueueEmpty, "the queue is empty"), nil
	}
	entry, found := firstReady(entries)
	if !found {
		return NoWork(spine.Idle, handoff.NothingReady, whyNothingIsReady(entries)), nil
	}
	// A mission goes on, since it may be there to mend the base.
	needsGreenBase := t.Loop.Level >= config.DraftPulls && !t.Loop.IsRecurring()
	if red := t.Ledger().RedBase; red != nil && needsGreenBase {
		entry, found = nextOnRedBase(t, entries, id != "")
		if !found {
			return NoWork(spine.Waiting, handoff.WaitsForBase, redBaseText(red.Check)), nil
		}
	}
	if why := whyNoRoom(t, entry); why != "" {
		return NoWork(spine.Idle, handoff.NoRoom, why), nil
	}
	branch := t.Loop.PullRequests.Branch.Name(spine.Key{Loop: t.Loop.Name, ID: "ITEM"})
	if clash := branchAbove(t, branch); clash != "" && t.Loop.Level >= config.DraftPulls {
		return NoWork(spine.Failed, handoff.BranchTaken, clashText(clash, branch)), nil
	}
	return reserve(t, limits, entry), nil
}

// loopIsStopped gives the choice of a beat that may start no item at all, and whether this is one.
func loopIsStopped(t turn.Turn, limits budget.Policy) (Choice, bool) {
	if choice, paused := Paused(limits, t.Loop.Name, t.Now); paused {
		return choice, true
	}
	// The claim was pushed, but the response was lost, and another beat has released it since.
	// A second claim with the same id would share the first one's receipts.
	if wasReleased(t, t.BeatID) {
		return NoWork(spine.Idle, handoff.ClaimReleased, "this beat's claim was released before its work began"), true
	}
	if record := workWithoutPull(t); record != nil {
		choice := NoWork(spine.Proposed, handoff.PullPending, "the work was pushed by an earlier beat")
		choice.Entry = queue.Entry{Item: spine.Item{ID: record.ID}, Record: record}
		return choice, true
	}
	if contractHasEnded(t) {
		return NoWork(spine.Idle, handoff.ContractEnded, "the contract has ended as "+t.Contract().Ended), true
	}
	return Choice{}, false
}

// candidates gives the queue, or only the item that was asked for.
func candidates(t turn.Turn, id string) ([]queue.Entry, error) {
	if id == "" {
		return queue.List(t), nil
	}
	entry, err := queue.Find(t, id)
	if err != nil {
		return nil, err
	}
	if entry.NotDue { // Asking for a mission by name makes it due.
		entry.Held = ""
	}
	return []queue.Entry{entry}, nil
}

func reserve(t turn.Turn, limits budget.Policy, entry queue.Entry) Choice {
	charges := t.Spine.Charges(t.Now)
	grant, refusal := limits.Reserve(t.Loop.Name, charges, t.Now)
	if refusal != "" {
		return NoWork(spine.OverBudget, handoff.CapCode(limits.RefusedBy(t.Loop.Name, charges, t.Now)), refusal)
	}
	if t.Contract() == nil {
		return Choice{Entry: entry, Grant: grant}
	}
	grant, anyLeft := withinContractTotals(t, grant)
	if !anyLeft {
		return NoWork(spine.Idle, handoff.NoRoom, "other beats hold what is left of the contract's budget")
	}
	return Choice{Entry: entry, Grant: grant}
}

// workWithoutPull finds pushed work that has no pull request, and no beat about to open one.
// No more work is paid for until it has one.
func workWithoutPull(t turn.Turn) *spine.Record {
	for i, record := range t.Ledger().Items {
		target := record.Target
		pull, looked := t.Facts.Pulls[target.Series]
		lacksPull := looked && pull.Number == 0 && !target.Published
		if target.Live() && lacksPull && !outbox.LeasedByAnother(t, target.Commit) {
			return &t.Ledger().Items[i]
		}
	}
	return nil
}

// firstReady prefers work that was begun, since that is paid for and goes stale.
func firstReady(entries []queue.Entry) (first queue.Entry, found bool) {
	for _, entry := range entries {
		if entry.Status != spine.Open || entry.Held != "" {
			continue
		}
		if entry.Record.Target.Live() || canResume(entry.Record.Checkpoint) {
			return entry, true
		}
		if !found {
			first = entry
			found = true
		}
	}
	return first, found
}

func canResume(kept *spine.Checkpoint) bool { return kept != nil && kept.Phase != "" }

// whyNothingIsReady names an item that needs a person, if there is one, since that says most.
func whyNothingIsReady(entries []queue.Entry) string {
	needsPerson := func(e queue.Entry) bool { return e.Status == item.AwaitingApproval || e.Status == spine.Blocked }
	named := entries[max(0, slices.IndexFunc(entries, needsPerson))]
	why := "nothing is ready: " + named.ID + " " + cmp.Or(queue.Describe(named.Status), named.Held)
	if len(entries) > 1 {
		why += fmt.Sprintf(", and %d more cannot start", len(entries)-1)
	}
	return why
}

// whyNoRoom says why no more work may be proposed now, or gives "".
func whyNoRoom(t turn.Turn, next queue.Entry) string {
	if t.Loop.Level < config.DraftPulls {
		return ""
	}
	ledger := t.Ledger()
	open := map[string]bool{} // pull requests by series, and claims that may become one
	for _, claim := range ledger.Claims {
		if claim.Item.Loop != t.Loop.Name {
			continue
		}
		if t.Stacks() {
			return "another beat is working on " + claim.Item.ID + ", and each item builds on the last"
		}
		open[claim.ID] = true
	}
	if stack, exists := ledger.Stacks[t.Loop.Name]; exists && t.Stacks() {
		if next.Record.Target.Live() && t.Loop.HasQueue() {
			return "" // A follow-up was asked for, so it builds on what people have added.
		}
		return whyStackIsClosed(t, stack)
	}
	for _, record := range ledger.Items {
		if record.Target.Live() && record.Loop == t.Loop.Name {
			open[record.Target.Series] = true
		}
	}
	limit := t.Loop.PullRequests.MaxOpen
	_, joinsSiblings := lastProposedSibling(t, *next.Record)
	if len(open) >= limit && !next.Record.Target.Live() && !joinsSiblings {
		return fmt.Sprintf("pull_requests.max_open of %d is reached; merge or close one%s", limit, listPulls(t))
	}
	return ""
}

// listPulls names the loop's proposed work, some of which may belong to items that the queue no longer shows.
func listPulls(t turn.Turn) string {
	var names []string
	for _, record := range t.Ledger().Items {
		if record.Target.Live() && record.Loop == t.Loop.Name {
			names = append(names, nameOf(record.Target))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " of " + strings.Join(slices.Compact(names), ", ")
}

// nameOf names proposed work by its pull request, or else by its branch.
func nameOf(target spine.Target) string {
	if target.PullRequest == 0 {
		return target.Branch
	}
	return "#" + strconv.Itoa(target.PullRequest)
}

func whyStackIsClosed(t turn.Turn, stack spine.Target) string {
	tip := t.Facts.Branches[stack.Branch]
	if stack.WithoutPull || tip == "" || tip == stack.Commit {
		return ""
	}
	return "someone has changed " + stack.Branch + ", so nothing is added until its pull request is merged or closed"
}

// CannotVerify records, once, that there is nothing to prove work with.
func CannotVerify(t turn.Turn, configPath string) Choice {
	why := "there is nothing to verify work with; name a command under verify: in " + configPath +
		", or write verify: none"
	if !inbox.Has(t, inbox.NothingToVerify) {
		inbox.Add(t, inbox.NothingToVerify, "The loop cannot start: "+why)
		appendToLog(t, spine.Entry{Beat: t.BeatID, Loop: t.Loop.Name, Outcome: spine.Waiting, Reason: why})
		inbox.ReconcileMirrors(t)
	}
	return NoWork(spine.Waiting, handoff.NothingToVerify, why)
}

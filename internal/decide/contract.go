package decide

import (
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// contract gives the contract whose tasks are this loop's queue, or nil.
func (t Turn) contract() *spine.Contract {
	if t.State() != t.Spine.State || !t.Loop.HasQueue() {
		return nil
	}
	return t.Spine.Contract
}

// inOrder gives the tasks with those that were begun first.
func inOrder(c *spine.Contract) []spine.Task {
	tasks := slices.Clone(c.Tasks)
	rank := map[string]int{"active": -1}
	slices.SortStableFunc(tasks, func(a, b spine.Task) int { return rank[a.Status] - rank[b.Status] })
	return tasks
}

func (t Turn) tasks() (items []spine.Item) {
	for _, task := range inOrder(t.contract()) {
		text := task.Title + "\n\nIt serves the criterion: " + task.Criterion
		items = append(items, spine.Item{ID: task.ID, Title: task.Title, Text: text, Done: task.Status == "done"})
	}
	return items
}

// asTask adds to an open entry what TASKS.json says of it.
func (t Turn) asTask(entry *QueueEntry) {
	task := t.contract().Task(entry.ID)
	if closed := map[string]spine.Status{"blocked": spine.Blocked, "abandoned": spine.Skipped}[t.Spine.TaskStatus(task)]; closed != "" {
		entry.Status = closed
		entry.Why = "TASKS.json says so"
	} else if needs := t.unmet(task); len(needs) > 0 {
		entry.Held = "waits for " + strings.Join(needs, ", ")
	} else if t.Loop.Level < config.DraftPulls {
		entry.Held = "cannot be proved at level " + string(t.Loop.Level) + "; a contract needs L2"
	} else if id := t.suspendedBy(); id != "" && entry.Record.Approval == nil {
		entry.Held = "waits until " + id + " is approved"
	}
}

// suspendedBy gives a task that awaits approval. Until it has an answer, no other begins.
func (t Turn) suspendedBy() string {
	for _, record := range t.ledger().Items {
		if record.Status == spine.Paused && t.Spine.TaskStatus(t.contract().Task(record.ID)) == "active" {
			return record.ID
		}
	}
	return ""
}

func (t Turn) unmet(task spine.Task) []string {
	return slices.DeleteFunc(slices.Clone(task.DependsOn), func(id string) bool { return t.Spine.TaskStatus(t.contract().Task(id)) == "done" })
}

// withinTotals lowers a grant to what the contract has left. It reports false while open claims hold all of that.
func (t Turn) withinTotals(grant *budget.Grant) bool {
	left := t.Spine.Left()
	var held budget.Spend
	for _, claim := range t.ledger().Claims {
		held = held.Plus(claim.Reserved)
	}
	lower := func(limit *budget.Limit, unit budget.Key, held int64) bool {
		total, set := left[unit]
		if free := total.Value - held; set && (limit.Value == 0 || free <= limit.Value) {
			*limit = budget.Limit{Value: free, Cap: "the contract's budget (" + total.Source + ")"}
		}
		return !set || limit.Value > 0
	}
	return lower(&grant.Cost, budget.RunCost, int64(held.Cost)) && lower(&grant.Tokens, budget.RunTokens, int64(held.Tokens)) &&
		lower(&grant.Seconds, budget.RunSeconds, 0)
}

// endOnResult terminates the contract for the results that allow no other try.
func (t Turn) endOnResult(result Result) {
	switch trace := result.Trace; {
	case t.contract() == nil:
	case trace.Outcome == spine.Unsafe:
		t.end("FailedSafety", trace.Item+": "+trace.Reason, false)
	case result.Unprovable:
		t.end("FailedUnverifiable", trace.Item+": "+trace.Reason, trace.FalseCompletion)
	case trace.Outcome == spine.OverBudget && strings.Contains(trace.Reason, "the contract's budget"):
		reason, _, _ := strings.Cut(trace.Reason, "; raise it") // the ending is final
		t.end("FailedBudget", reason, false)
	default:
		t.endIfOver()
	}
}

// endIfOver terminates a contract that is fulfilled, or cannot go on. A daily cap or a pause is neither.
func (t Turn) endIfOver() {
	c := t.contract()
	if c == nil || c.Ended != "" || len(t.ledger().Claims) > 0 {
		return
	}
	statuses := map[string]bool{}
	next := spine.Task{}
	for _, task := range slices.Backward(inOrder(c)) {
		status := t.Spine.TaskStatus(task)
		statuses[status] = true
		if (status == "pending" || status == "active") && len(t.unmet(task)) == 0 {
			next = task
		}
	}
	switch record := t.record(next.ID); {
	case len(c.Tasks) == 0 || next.Unfilled():
		t.end("FailedSpecGap", "TASKS.json does not say what to do, so success is undefined", false)
	case next.ID == "":
		t.endWithNothingLeft(statuses)
	case c.Asked != "" && record == nil:
		t.ask(t.recordFor(next.ID, next.Title), "earlier", c.Asked, "the contract was left waiting for this: "+c.Asked)
	case record == nil || !record.Target.Live():
		t.endIfSpent()
	}
}

func (t Turn) endWithNothingLeft(statuses map[string]bool) {
	unmet := t.Spine.Criteria()
	maps.DeleteFunc(unmet, func(_ string, met bool) bool { return met })
	switch {
	case len(unmet) == 0:
		t.end("Succeeded", "every criterion is proved", false)
	case statuses["blocked"]:
		t.end("FailedBlocked", "every task that is left is blocked, or depends on one that is", false)
	case statuses["abandoned"]:
		t.end("AbortedByHuman", "a person abandoned the tasks that are left, or those that they depend on", false)
	case statuses["pending"] || statuses["active"]: // its dependencies are at fault, which a person can mend
	default:
		t.end("FailedUnverifiable", "no task is left, and no evidence proves the criterion "+strings.Join(slices.Sorted(maps.Keys(unmet)), ", "), false)
	}
}

func (t Turn) endIfSpent() {
	left := t.Spine.Left()
	for _, unit := range budget.Keys() {
		if total, set := left[unit]; set && total.Value == 0 {
			t.end("FailedBudget", "the contract's budget ("+total.Source+") is used up", false)
		}
	}
}

func (t Turn) end(state, reason string, falseCompletion bool) {
	if t.contract().Ended != "" {
		return
	}
	t.Spine.End(state, reason, falseCompletion)
	for _, task := range t.contract().Tasks {
		t.lower(about(task.ID)) // no retry or approval can act any more
	}
	if state != "Succeeded" && state != "AbortedByHuman" {
		t.raise(contractEnded, "The contract ended as "+state+": "+sentence(reason))
	}
}

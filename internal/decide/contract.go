package decide

import (
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func contractHasEnded(t turn.Turn) bool { return t.Contract() != nil && t.Contract().Ended != "" }

// withinContractTotals lowers a grant to what the contract has left.
// It reports false while open claims hold all of that.
func withinContractTotals(t turn.Turn, grant budget.Grant) (budget.Grant, bool) {
	var held budget.Spend
	for _, claim := range t.Ledger().Claims {
		held = held.Plus(claim.Reserved)
	}
	left := t.Spine.Left()
	for _, unit := range []struct {
		key   budget.Key
		limit *budget.Limit
		held  int64
	}{
		{budget.RunCost, &grant.Cost, int64(held.Cost)},
		{budget.RunTokens, &grant.Tokens, int64(held.Tokens)},
		{budget.RunSeconds, &grant.Seconds, 0},
	} {
		total, isSet := left[unit.key]
		if !isSet {
			continue
		}
		free := total.Value - unit.held
		if free <= 0 {
			return budget.Grant{}, false
		}
		if unit.limit.Value == 0 || free <= unit.limit.Value {
			*unit.limit = budget.Limit{Value: free, Cap: contractBudgetText(total), Key: handoff.ContractTotal}
		}
	}
	return grant, true
}

func contractBudgetText(total budget.Cap) string {
	return "the contract's budget (" + total.Source + ")"
}

// endContractOnResult ends the contract for the results that allow no other try.
func endContractOnResult(t turn.Turn, result handoff.Result) error {
	if t.Contract() == nil {
		return nil
	}
	trace := result.Trace
	switch {
	case trace.Outcome == spine.Unsafe:
		endContract(t, "FailedSafety", trace.Item+": "+trace.Reason, false)
	case result.Unprovable:
		endContract(t, "FailedUnverifiable", trace.Item+": "+trace.Reason, trace.FalseCompletion)
	case result.Reason().Code.Cap() == handoff.ContractTotal:
		// The ending is final, so the advice to raise the cap is left out.
		endContract(t, "FailedBudget", strings.TrimSuffix(trace.Reason, result.Advice), false)
	default:
		return endContractIfOver(t)
	}
	return nil
}

// endContractIfOver ends a contract that is fulfilled, or cannot go on. A daily cap or a pause is neither.
func endContractIfOver(t turn.Turn) error {
	contract := t.Contract()
	if contract == nil || contract.Ended != "" || len(t.Ledger().Claims) > 0 {
		return nil
	}
	next := nextTask(t)
	record := t.Record(next.ID)
	switch {
	case len(contract.Tasks) == 0 || next.Unfilled():
		endContract(t, "FailedSpecGap", "TASKS.json does not say what to do, so success is undefined", false)
	case next.ID == "":
		endWithNothingLeft(t)
	case contract.Asked != "" && record == nil:
		why := "the contract was left waiting for this: " + contract.Asked
		return askApproval(t, t.EnsureRecord(next.ID, next.Title), "earlier", contract.Asked, why)
	case record == nil || !record.Target.Live():
		endIfSpent(t)
	}
	return nil
}

// nextTask gives the first task that can be worked on, or the zero task.
func nextTask(t turn.Turn) spine.Task {
	for _, task := range queue.Tasks(t.Contract()) {
		status := t.Spine.TaskStatus(task)
		if (status == "pending" || status == "active") && len(queue.UnmetDependencies(t, task)) == 0 {
			return task
		}
	}
	return spine.Task{}
}

func endWithNothingLeft(t turn.Turn) {
	someTaskIs := map[string]bool{}
	for _, task := range t.Contract().Tasks {
		someTaskIs[t.Spine.TaskStatus(task)] = true
	}
	unmet := t.Spine.Criteria()
	maps.DeleteFunc(unmet, func(_ string, met bool) bool { return met })
	switch {
	case len(unmet) == 0:
		endContract(t, "Succeeded", "every criterion is proved", false)
	case someTaskIs["blocked"]:
		endContract(t, "FailedBlocked", "every task that is left is blocked, or depends on one that is", false)
	case someTaskIs["abandoned"]:
		const why = "a person abandoned the tasks that are left, or those that they depend on"
		endContract(t, "AbortedByHuman", why, false)
	case someTaskIs["pending"] || someTaskIs["active"]:
		// Its dependencies are at fault, which a person can mend.
	default:
		criteria := strings.Join(slices.Sorted(maps.Keys(unmet)), ", ")
		endContract(t, "FailedUnverifiable", "no task is left, and no evidence proves the criterion "+criteria, false)
	}
}

func endIfSpent(t turn.Turn) {
	left := t.Spine.Left()
	for _, unit := range budget.Keys() {
		if total, isSet := left[unit]; isSet && total.Value == 0 {
			endContract(t, "FailedBudget", contractBudgetText(total)+" is used up", false)
		}
	}
}

func endContract(t turn.Turn, state, why string, falseCompletion bool) {
	if contractHasEnded(t) {
		return
	}
	t.Spine.End(state, why, falseCompletion)
	// No retry or approval can act any more.
	for _, task := range t.Contract().Tasks {
		inbox.Clear(t, inbox.About(task.ID))
	}
	if state != "Succeeded" && state != "AbortedByHuman" {
		inbox.Add(t, inbox.ContractEnded, "The contract ended as "+state+": "+inbox.Sentence(why))
	}
}

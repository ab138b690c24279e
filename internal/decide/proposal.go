package decide

import (
	"cmp"
	"slices"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// recordProposal makes verified work the item's target. It joins the pull request of its stack or of its earlier work.
func recordProposal(t turn.Turn, a handoff.Assignment, record *spine.Record, trace spine.Trace, tracePath string) {
	earlier := a.Stack
	if a.Record.Target.Live() {
		earlier = a.Record.Target
	}
	ledger := t.Ledger()
	record.Checkpoint = nil
	record.Target = spine.Target{
		Branch:      proposalBranch(t, a, *record),
		Series:      cmp.Or(earlier.Series, a.Claim.ID),
		Base:        cmp.Or(a.Stack.Base, trace.Start),
		Start:       trace.Start,
		Commit:      trace.Commit,
		Code:        a.BaseCode,
		WithoutPull: !t.OpensPulls(),
		PullRequest: earlier.PullRequest,
		Trace:       tracePath,
		Proof:       handoff.ProofOf(trace),
		Iteration:   ledger.Iteration,
		Tended:      earlier.Tended,
		Ready:       earlier.Ready,
	}
	if a.Stack.HasPeoplesCommits {
		setPeoplesCommits(t, record.Target.Series, true)
	}
	if !a.Stacked {
		return
	}
	if ledger.Stacks == nil {
		ledger.Stacks = map[string]spine.Target{}
	}
	ledger.Stacks[t.Loop.Name] = record.Target
}

// reconcileProposals follows all proposed work to its end.
func reconcileProposals(t turn.Turn) error {
	ledger := t.Ledger()
	for i := range ledger.Items {
		record := &ledger.Items[i]
		if err := followProposal(t.As(record.Loop), record); err != nil {
			return err
		}
	}
	for loop, stack := range ledger.Stacks {
		ending := fateOf(t.Facts, stack)
		if ending == merged {
			setPeoplesCommits(t, stack.Series, false)
		}
		if ending != stillOpen {
			delete(ledger.Stacks, loop)
			recordStackTop(t.As(loop), stack)
		}
	}
	return nil
}

// recordStackTop tells the lower items of a closed stack that its branch's tip is the loop's own,
// so that a retry may replace it.
func recordStackTop(t turn.Turn, stack spine.Target) {
	records := t.Ledger().Items
	// Work that was pushed after the closing is kept on that branch, and is no item's target any more.
	isTop := func(record spine.Record) bool { return record.Target.Commit == stack.Commit }
	if !slices.ContainsFunc(records, isTop) {
		return
	}
	for i, record := range records {
		if queue.HasClosedPull(t, record) && record.Target.Series == stack.Series && !isTop(record) {
			records[i].Target.Top = stack.Commit
		}
	}
}

func followProposal(t turn.Turn, record *spine.Record) error {
	if pullWasReopened(t, *record) {
		if err := ApplyEvent(t, record, item.Event{Kind: item.Reopened}); err != nil {
			return err
		}
	}
	if !record.Target.Live() {
		recordRecheck(t, &record.Target)
		return nil
	}
	ending := fateOf(t.Facts, record.Target)
	if ending == stillOpen {
		return startFollowUpIfDue(t, record)
	}
	if ending == merged {
		record.Target.HasPeoplesCommits = false
	}
	tracePath := record.Target.Trace
	for _, kind := range endingEvents(t, *record, ending) {
		if err := ApplyEvent(t, record, item.Event{Kind: kind}); err != nil {
			return err
		}
		if kind == item.MissedPull && record.Checkpoint != nil {
			trace, _ := t.Spine.Trace(tracePath) // Without it, only the title and the summary are lost.
			record.Checkpoint.Title = trace.Title
			record.Checkpoint.Summary = trace.Summary
		}
	}
	if record.Parent != "" && t.Facts.Branches[record.Target.Branch] == record.Target.Commit {
		recordStackTop(t, record.Target)
	}
	return nil
}

// fate is what has become of proposed work.
type fate int

const (
	stillOpen fate = iota
	merged
	dropped // its pull request was closed, or its branch deleted
)

func fateOf(facts turn.Facts, target spine.Target) fate {
	pull, lookedForPull := facts.Pulls[target.Series]
	if pull.Number != 0 {
		return fateOfPull(pull)
	}
	landed, lookedAtBase := facts.Landed[target.Commit]
	if landed {
		return merged
	}
	// A branch that has gone since the facts were observed may have been merged.
	knownNotMerged := (lookedForPull || lookedAtBase) && !facts.Stale
	if knownNotMerged && facts.Branches[target.Branch] == "" {
		return dropped
	}
	return stillOpen
}

func fateOfPull(pull turn.Pull) fate {
	switch {
	case pull.Open:
		return stillOpen
	case pull.Merged:
		return merged
	}
	return dropped
}

// endingEvents says what the end of its proposed work means for an item.
func endingEvents(t turn.Turn, record spine.Record, ending fate) []item.Kind {
	target := record.Target
	hasPull := t.Facts.Pulls[target.Series].Number != 0
	if !target.WithoutPull {
		mergedByHand := ending == merged && !hasPull && !t.Loop.IsGoal()
		// Proposing the work again by itself would replace or delete its branch.
		mayMoveOff := target.Start != target.Base && !target.HasPeoplesCommits
		switch {
		case mergedByHand:
		case !hasPull:
			return []item.Kind{item.BranchDeleted}
		case !wasInPull(t, target) && (ending == merged || mayMoveOff):
			return []item.Kind{item.MissedPull}
		}
	}
	goalIsUnmet := t.Loop.IsGoal() && record.Status != spine.Covered
	switch {
	case t.Loop.IsRecurring():
		return []item.Kind{item.StepEnded, item.RoundEnded}
	case ending == dropped:
		return []item.Kind{item.Closed}
	case goalIsUnmet:
		return []item.Kind{item.StepEnded}
	}
	return []item.Kind{item.Merged}
}

// wasInPull is false for work that was pushed to a branch after its pull request had ended.
func wasInPull(t turn.Turn, target spine.Target) bool {
	beganThePull := target.Start == target.Base && target.PullRequest == 0
	isItsHead := target.Commit == t.Facts.Pulls[target.Series].Head
	if target.Published || beganThePull || isItsHead {
		return true
	}
	if t.Facts.Landed[target.Commit] {
		return true
	}
	return slices.ContainsFunc(t.Ledger().Items, func(later spine.Record) bool {
		return later.Target.Start == target.Commit && wasInPull(t, later.Target)
	})
}

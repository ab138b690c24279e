package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

// placeWork puts verified work on its branch and unfinished work on the item's own.
// A branch that someone moved meanwhile is left as it is, and the work is kept beside it.
func (t Turn) placeWork(a Assignment, record *spine.Record, result *Result) (branch string, moves []gitrepo.Move) {
	trace := &result.Trace
	before := record.Checkpoint
	branch = cmp.Or(a.Stack.Branch, ownBranch(record.Key))
	commit := trace.Commit
	if why := t.whyNotPropose(a, *record, branch); trace.Outcome == spine.Proposed && why != "" {
		trace.Outcome = spine.Waiting
		trace.Reason = why + " during the beat, so the work is only kept"
		result.Next = TryAgainFree
		result.Checkpoint = &spine.Checkpoint{Phase: spine.Verifying, Start: trace.Start, Commit: commit, Summary: trace.Summary}
	}
	if trace.Outcome != spine.Proposed && result.Checkpoint != nil {
		branch = ownBranch(record.Key)
		commit = result.Checkpoint.Commit
		if t.underReview(branch) || t.wasClosed(*record) && record.Target.Branch == branch { // which may be reopened at any time
			branch += "-unverified"
		}
		if !mayReplace(t.Facts.Branches[branch], *record) {
			branch += "-" + a.Claim.ID
		}
	}
	switch {
	case trace.Outcome == spine.Proposed:
	case result.Checkpoint == nil:
		return "", nil
	case commit == "":
		record.Checkpoint = result.Checkpoint
		record.Checkpoint.Plan = trace.Plan
		return "", t.dropBranch(before, "")
	default:
		record.Checkpoint = result.Checkpoint
		record.Checkpoint.Plan = trace.Plan
		record.Checkpoint.Branch = branch
	}
	return branch, append(t.dropBranch(before, branch), gitrepo.Move{Branch: branch, From: t.Facts.Branches[branch], To: commit})
}

// Archive moves old history out of the way, and gives the deletions of the merged branches of what it moved.
func (t Turn) Archive(retentionDays int) (moves []gitrepo.Move) {
	for _, record := range t.Spine.Archive(t.Now, time.Duration(retentionDays)*24*time.Hour) {
		if target := record.Target; record.StopCondition == wasMerged && target.Commit != "" && t.Facts.Branches[target.Branch] == target.Commit && !t.underReview(target.Branch) {
			moves = append(moves, gitrepo.Move{Branch: target.Branch, From: target.Commit})
		}
	}
	return moves
}

// Rescue is the push that keeps a result's work when the spine cannot be written at all.
func Rescue(a Assignment, result Result) (move gitrepo.Move, hasWork bool) {
	move.Branch = ownBranch(a.Claim.Item) + "-" + a.Claim.ID
	if result.Trace.Outcome == spine.Proposed {
		move.To = result.Trace.Commit
	} else if result.Checkpoint != nil {
		move.To = result.Checkpoint.Commit
	}
	return move, move.To != ""
}

// MovedTo gives the result with its work moved onto a base that was force-pushed. An empty commit means that it no longer applies.
func MovedTo(r Result, base, commit string) Result {
	const why = "the base was force-pushed during the beat, "
	kept := spine.Checkpoint{Phase: spine.Verifying, Summary: r.Trace.Summary}
	switch {
	case commit == "":
		r.Trace.Outcome = spine.Failed
		r.Trace.Reason = why + "and the work no longer applies; the next beat starts afresh"
		r.Next = TryAgainFree
		r.Checkpoint = &spine.Checkpoint{}
		return r
	case r.Trace.Outcome == spine.Proposed || r.Checkpoint.Phase == spine.Reviewing:
		r.Trace.Outcome = spine.Waiting
		r.Trace.Reason = why + "so the work was moved onto it; the next beat verifies it again"
		r.Next = TryAgainFree
	default:
		kept = *r.Checkpoint
	}
	kept.Start = base
	kept.Commit = commit
	r.Checkpoint = &kept
	return r
}

func (t Turn) whyNotPropose(a Assignment, record spine.Record, branch string) string {
	switch tip := t.Facts.Branches[branch]; {
	case record.Status != spine.Open:
		return "the item became " + string(record.Status)
	case a.Stack.Branch != "" && tip != a.Stack.Commit, a.Stack.Branch == "" && !mayReplace(tip, record):
		return "someone changed " + branch
	}
	return ""
}

// mayReplace reports whether a branch's tip is one that the ledger knows as the item's own, or its closed stack's.
func mayReplace(tip string, record spine.Record) bool {
	return tip == "" || tip == record.Target.Commit || tip == record.Target.Top || record.Checkpoint != nil && tip == record.Checkpoint.Commit
}

func (t Turn) underReview(branch string) bool {
	return slices.ContainsFunc(UnderReview(*t.ledger()), func(target spine.Target) bool { return target.Branch == branch })
}

// dropBranch deletes the branch of a checkpoint that has been superseded, unless someone has added to it.
func (t Turn) dropBranch(old *spine.Checkpoint, keep string) []gitrepo.Move {
	if old == nil || old.Commit == "" || old.Branch == keep || t.underReview(old.Branch) || t.Facts.Branches[old.Branch] != old.Commit {
		return nil
	}
	return []gitrepo.Move{{Branch: old.Branch, From: old.Commit}}
}

func (t Turn) propose(a Assignment, record *spine.Record, branch string, trace spine.Trace, tracePath string) {
	same := a.Stack // the pull request that the work belongs to, if there is one
	if a.Record.Target.Live() {
		same = a.Record.Target
	}
	record.Checkpoint = nil
	record.Feedback = ""
	record.Target = spine.Target{
		Branch: branch, Series: cmp.Or(same.Series, a.Claim.ID), Base: cmp.Or(a.Stack.Base, trace.Start), Start: trace.Start, Commit: trace.Commit,
		WithoutPull: !t.opensPulls(), PullRequest: same.PullRequest, Code: a.BaseCode, Trace: tracePath, Iteration: t.ledger().Iteration, Tended: same.Tended, Ready: same.Ready,
	}
	if a.Stacked {
		if t.ledger().Stacks == nil {
			t.ledger().Stacks = map[string]spine.Target{}
		}
		t.ledger().Stacks[t.Loop.Name] = record.Target
	}
}

package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// placement is where a result's work goes. Its branch is empty if there is no work to push.
type placement struct {
	branch string
	moves  []gitrepo.Move
}

// ownBranch is the branch of an item that is not stacked on another. While the item has a pull request to itself,
// open or closed, that is the branch, even if the pattern has changed.
func ownBranch(t turn.Turn, record spine.Record) string {
	target := record.Target
	sharesIt := func(other spine.Record) bool { return other.Key != record.Key && other.Target.Branch == target.Branch }
	hasPull := target.Live() || queue.HasClosedPull(t, record)
	if hasPull && target.Branch != "" && !slices.ContainsFunc(t.Ledger().Items, sharesIt) {
		return target.Branch
	}
	return t.As(record.Loop).Loop.PullRequests.Branch.Name(record.Key)
}

// proposalBranch is where an assignment's work goes once it is verified.
func proposalBranch(t turn.Turn, a handoff.Assignment, record spine.Record) string {
	return cmp.Or(a.Stack.Branch, ownBranch(t, record))
}

// keepIfOvertaken turns verified work into work that is only kept, if a person changed its item or branch meanwhile.
func keepIfOvertaken(t turn.Turn, a handoff.Assignment, record spine.Record, result handoff.Result) handoff.Result {
	why := whyNotPropose(t, a, record)
	if result.Trace.Outcome != spine.Proposed || why == "" {
		return result
	}
	result = withEnding(result, spine.Waiting, handoff.ItemMovedOn, why+" during the beat, so the work is only kept")
	result.Checkpoint = &spine.Checkpoint{
		Phase:   spine.Verifying,
		Start:   result.Trace.Start,
		Commit:  result.Trace.Commit,
		Title:   result.Trace.Title,
		Summary: result.Trace.Summary,
	}
	return result
}

// withEnding gives a result another outcome, for which the item is not at fault.
func withEnding(result handoff.Result, outcome spine.Outcome, code handoff.Code, why string) handoff.Result {
	result.Trace.Outcome = outcome
	result.Trace.ReasonCode = string(code)
	result.Trace.Reason = why
	result.Next = handoff.TryAgainFree
	return result
}

func whyNotPropose(t turn.Turn, a handoff.Assignment, record spine.Record) string {
	if record.Status != spine.Open {
		return "the item became " + string(record.Status)
	}
	if !queue.IsWanted(t, record) {
		return "the item was removed, ticked or withdrawn"
	}
	branch := proposalBranch(t, a, record)
	tip := t.Facts.Branches[branch]
	untouched := mayReplace(tip, record)
	if a.Stack.Branch != "" {
		untouched = tip == a.Stack.Commit
	}
	if !untouched {
		return "someone changed " + branch
	}
	return ""
}

// placeWork puts verified work on its branch, and unfinished work on the item's own with a checkpoint in the record.
func placeWork(t turn.Turn, a handoff.Assignment, record *spine.Record, result handoff.Result) placement {
	superseded := record.Checkpoint
	if hasNewerWork(a, *record) { // A late beat has left it, and this work does not hold it.
		if !isWorthMore(result) {
			return placement{}
		}
		superseded = nil
	}
	if result.Trace.Outcome == spine.Proposed {
		return moveTo(t, proposalBranch(t, a, *record), result.Trace.Commit, superseded)
	}
	if result.Checkpoint == nil {
		return placement{}
	}
	kept := *result.Checkpoint
	kept.Plan = result.Trace.Plan
	if kept.Commit == "" {
		record.Checkpoint = &kept
		return placement{moves: dropBranch(t, superseded, "")}
	}
	kept.Branch = unfinishedBranch(t, *record, a.Claim.ID)
	if a.BranchRefused {
		kept.Branch = keptRef(record.Key)
	}
	if isClaimed(t, a.Claim.Item) { // This beat is late, and the branch is for the one that took over.
		kept.Branch = lateRef(a.Claim.ID)
	}
	record.Checkpoint = &kept
	return moveTo(t, kept.Branch, kept.Commit, superseded)
}

// isWorthMore reports whether a result may take the place of a late beat's work: it must have a commit,
// and not one that has failed for good.
func isWorthMore(result handoff.Result) bool {
	if result.Trace.Outcome == spine.Proposed {
		return true
	}
	kept := result.Checkpoint
	hasFailed := result.Trace.Outcome == spine.Failed && !canResume(kept)
	return kept != nil && kept.Commit != "" && !hasFailed
}

func moveTo(t turn.Turn, branch, commit string, superseded *spine.Checkpoint) placement {
	move := gitrepo.Move{Branch: branch, From: t.Facts.Branches[branch], To: commit}
	return placement{branch: branch, moves: append(dropBranch(t, superseded, branch), move)}
}

// unfinishedBranch keeps unverified work out of any pull request, and off a branch that someone has moved.
func unfinishedBranch(t turn.Turn, record spine.Record, beatID string) string {
	branch := ownBranch(t, record)
	mayBeReopened := queue.HasClosedPull(t, record) && record.Target.Branch == branch
	if HoldsProposedWork(t, branch) || mayBeReopened {
		branch += "-unverified"
	}
	if !mayReplace(t.Facts.Branches[branch], record) {
		branch += "-" + beatID
	}
	return branch
}

// mayReplace reports whether a branch's tip is one that the ledger knows as the item's own, or its closed stack's,
// with no person's commit below it.
func mayReplace(tip string, record spine.Record) bool {
	if record.Checkpoint != nil && tip == record.Checkpoint.Commit {
		return true
	}
	if record.Target.HasPeoplesCommits {
		return tip == ""
	}
	return tip == "" || tip == record.Target.Commit || tip == record.Target.Top
}

// atBranchTip gives proposed work as something to build on: with its branch's tip, whoever made that, as its commit.
func atBranchTip(t turn.Turn, target spine.Target) spine.Target {
	tip := t.Facts.Branches[target.Branch]
	madeTip := func(record spine.Record) bool { return record.Target.Commit == tip }
	isTheLoops := tip == target.Commit || slices.ContainsFunc(t.Ledger().Items, madeTip)
	if tip != "" && !isTheLoops {
		target.HasPeoplesCommits = true
	}
	target.Commit = tip
	return target
}

// setPeoplesCommits tells every item of a series whether their branch has people's commits that could be lost.
func setPeoplesCommits(t turn.Turn, series string, has bool) {
	records := t.Ledger().Items
	for i := range records {
		if records[i].Target.Series == series {
			records[i].Target.HasPeoplesCommits = has
		}
	}
}

// HoldsProposedWork reports whether a branch has work that waits to be merged.
func HoldsProposedWork(t turn.Turn, branch string) bool {
	return slices.ContainsFunc(turn.ProposedWork(*t.Ledger()), func(target spine.Target) bool {
		return target.Branch == branch
	})
}

// dropBranch deletes the branch of a checkpoint that has been superseded, unless it is the one to keep.
func dropBranch(t turn.Turn, superseded *spine.Checkpoint, keep string) []gitrepo.Move {
	if superseded == nil || superseded.Branch == keep || !mayDelete(t, superseded.Branch, superseded.Commit) {
		return nil
	}
	return []gitrepo.Move{{Branch: superseded.Branch, From: superseded.Commit}}
}

// mayDelete reports whether a branch is still at the loop's own commit, and nothing on it waits to be merged.
func mayDelete(t turn.Turn, branch, commit string) bool {
	return commit != "" && t.Facts.Branches[branch] == commit && !HoldsProposedWork(t, branch)
}

// Archive moves old history out of the way, and gives the deletions of the merged branches of what it moved.
func Archive(t turn.Turn, retentionDays int) []gitrepo.Move {
	var moves []gitrepo.Move
	for _, record := range t.Spine.Archive(t.Now, time.Duration(retentionDays)*24*time.Hour) {
		target := record.Target
		if handoff.StopReason(record).Code == handoff.Merged && mayDelete(t, target.Branch, target.Commit) {
			moves = append(moves, gitrepo.Move{Branch: target.Branch, From: target.Commit})
		}
	}
	return moves
}

// RescueBranch is where a beat's work is kept when the spine cannot be written at all.
func RescueBranch(ticket handoff.Ticket) string {
	return ticket.Loop.PullRequests.Branch.Name(ticket.Claim.Item) + "-" + ticket.Claim.ID
}

// MovedTo gives the result with its work moved onto another commit of the base, for the given reason.
// An empty commit means that the work no longer applies.
func MovedTo(result handoff.Result, base, commit string, why handoff.Reason) handoff.Result {
	if commit == "" {
		result.Checkpoint = &spine.Checkpoint{}
		return withEnding(result, spine.Failed, why.Code,
			why.Text+", and the work no longer applies; the next beat starts afresh")
	}
	var kept spine.Checkpoint
	wasVerified := result.Trace.Outcome == spine.Proposed || result.Checkpoint.Phase == spine.Reviewing
	if wasVerified {
		kept = spine.Checkpoint{Phase: spine.Verifying, Title: result.Trace.Title, Summary: result.Trace.Summary}
		result = withEnding(result, spine.Waiting, why.Code,
			why.Text+", so the work was moved onto it; the next beat verifies it again")
	} else {
		kept = *result.Checkpoint
	}
	kept.Start = base
	kept.Commit = commit
	result.Checkpoint = &kept
	return result
}

package decide

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

const wasMerged = "merged"

// UnderReview lists the work whose fate Reconcile needs facts about.
func UnderReview(ledger spine.Ledger) []spine.Target {
	var targets []spine.Target
	for _, record := range ledger.Items {
		if record.Target.Live() {
			targets = append(targets, record.Target)
		}
	}
	return slices.AppendSeq(targets, maps.Values(ledger.Stacks))
}

// reconcileProposals follows each branch that is under review to its end.
func (t Turn) reconcileProposals() {
	ledger := t.ledger()
	for i := range ledger.Items {
		record := &ledger.Items[i]
		if t.As(record.Loop).isBack(*record) {
			record.Target.Ended = false
		}
		if record.Target.Live() {
			t.As(record.Loop).follow(record)
		}
	}
	for loop, stack := range ledger.Stacks {
		if ended, _ := t.fate(stack); ended {
			delete(ledger.Stacks, loop)
			t.As(loop).noteTop(stack)
		}
	}
}

func (t Turn) follow(record *spine.Record) {
	ended, merged := t.fate(record.Target)
	if !ended {
		t.tend(record)
		return
	}
	t.lower(about(record.ID))
	record.Target.Ended = true
	record.Feedback = ""
	record.Checkpoint = nil
	switch {
	case merged && t.Facts.Pulls[record.Target.Series].Number == 0 && !t.Loop.Pursues():
		t.finish(record, wasMerged)
	case !record.Target.WithoutPull && t.Facts.Pulls[record.Target.Series].Number == 0:
		// Its branch was deleted before anyone could review it.
		record.Status = spine.Open
		record.Target = spine.Target{}
	case !record.Target.WithoutPull && !t.wasInPull(record.Target) && (merged || record.Target.Start != record.Target.Base):
		t.reopen(record)
	case merged && t.Loop.Pursues() && record.Status != spine.Covered: // the goal is not met yet
	case merged || t.Loop.Recurs():
		t.finish(record, wasMerged)
	default:
		record.Status = spine.Skipped
		record.StopCondition = "closed without being merged"
	}
}

func (t Turn) fate(target spine.Target) (ended, merged bool) {
	pull, lookedForPull := t.Facts.Pulls[target.Series]
	if pull.Number != 0 {
		return !pull.Open, pull.Merged
	}
	landed, lookedAtBase := t.Facts.Landed[target.Commit]
	// A branch that has gone since the facts were observed may have been merged.
	return landed || (lookedForPull || lookedAtBase) && !t.Facts.Stale && t.Facts.Branches[target.Branch] == "", landed
}

// wasInPull is false for work that was pushed to a branch after its pull request had ended.
func (t Turn) wasInPull(target spine.Target) bool {
	head := t.Facts.Pulls[target.Series].Head
	if target.Published || target.Start == target.Base && target.PullRequest == 0 || target.Commit == head || t.Facts.Landed[target.Commit] {
		return true
	}
	return slices.ContainsFunc(t.ledger().Items, func(later spine.Record) bool {
		return later.Target.Start == target.Commit && t.wasInPull(later.Target)
	})
}

// reopen sends verified work round again, to be verified on today's base without being made again.
func (t Turn) reopen(record *spine.Record) {
	was := record.Target
	record.Status = spine.Open
	record.Target = spine.Target{}
	record.Checkpoint = &spine.Checkpoint{Phase: spine.Verifying, Branch: was.Branch, Start: was.Start, Commit: was.Commit}
}

// Tends reports whether Reconcile or Claim may need a pull request's reviews and checks.
func (t Turn) Tends(record spine.Record) bool {
	return (record.Target.Live() || t.As(record.Loop).isBack(record)) && !record.Target.WithoutPull &&
		(record.Status == spine.Open || record.Status == spine.Covered && t.As(record.Loop).Loop.Level == config.TendsPulls)
}

// tend gives a pull request at L3 a follow-up when it needs one. People's reviews always get
// one; red checks and conflicts only until the item's attempts are used up.
func (t Turn) tend(record *spine.Record) {
	pull := t.Facts.Pulls[record.Target.Series]
	switch {
	// Another head means a person's commit, or a later item on the stack.
	case t.Loop.Level != config.TendsPulls || record.Status != spine.Covered || pull.Head != record.Target.Commit:
	case pull.Conflict && t.stacks():
		t.block(record, "its pull request conflicts with the base, and holds several commits; resolve that by hand")
	case pull.Reviewed.After(record.Target.Tended):
		record.Status = spine.Open
		record.Attempts = 0
	case pull.Faults != "" && record.Attempts >= t.Loop.MaxAttempts:
		t.block(record, "its pull request still fails after "+strconv.Itoa(record.Attempts)+" attempts: "+pull.Faults)
	case pull.Faults != "":
		record.Status = spine.Open
	}
}

const longestFeedback = 8000

// takeFeedback keeps what was said of a pull request until a follow-up has dealt with it.
func (t Turn) takeFeedback(record *spine.Record) {
	target := &record.Target
	pull := t.Facts.Pulls[target.Series]
	if pull.Reviewed.After(target.Tended) {
		record.Feedback = record.Feedback + "\n\n" + pull.Reviews
		target.Tended = pull.Reviewed
	}
	if !strings.Contains(record.Feedback, pull.Faults) {
		record.Feedback += "\n\n" + pull.Faults
	}
	record.Feedback = textfile.Cut(strings.TrimSpace(record.Feedback), longestFeedback)
}

// followUp has the agent go on from the proposed commit, unless a follow-up is already under way.
func (t Turn) followUp(a *Assignment) {
	target := a.Record.Target
	pull := t.Facts.Pulls[a.Record.Target.Series]
	a.RedInCI = pull.Faults != "" && pull.Reviews == ""
	if kept := a.Record.Checkpoint; !t.stacks() && (kept == nil || kept.Phase == "") {
		trace, _ := t.Spine.Trace(target.Trace)
		a.Record.Checkpoint = &spine.Checkpoint{Phase: spine.Making, Branch: target.Branch, Start: target.Start, Commit: target.Commit, Summary: trace.Summary}
	}
}

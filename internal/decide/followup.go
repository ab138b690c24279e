package decide

import (
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	longestFeedback = 8000
	longestHeard    = 24_000 // characters: more than one look at a pull request gives, so only older words are cut
)

// NeedsFeedback reports whether Reconcile or Claim may need a pull request's feedback and CI checks.
func NeedsFeedback(t turn.Turn, record spine.Record) bool {
	owner := t.As(record.Loop)
	isProposed := record.Target.Live() || pullWasReopened(owner, record)
	if !isProposed || record.Target.WithoutPull || !isLastOnItsBranch(owner, record) {
		return false
	}
	return record.Status == spine.Open || record.Status == spine.Covered && owner.Loop.Level == config.TendsPulls
}

// isLastOnItsBranch is false for the lower items of a stack. What is said of a pull request goes to its last item.
func isLastOnItsBranch(t turn.Turn, record spine.Record) bool {
	last, exists := t.Ledger().Stacks[t.Loop.Name]
	if !exists {
		last, exists = lastProposedSibling(t, record)
	}
	return !exists || last.Series != record.Target.Series || last.Commit == record.Target.Commit
}

// hasOtherCommits reports whether a target's branch holds more than the item's one commit. It is then never rewritten.
func hasOtherCommits(t turn.Turn, target spine.Target) bool {
	tip := t.Facts.Branches[target.Branch]
	wasAddedTo := tip != "" && tip != target.Commit
	return t.Stacks() || target.Start != target.Base || wasAddedTo
}

// startFollowUpIfDue opens an item again at L3, when its pull request needs more work. People's feedback
// always gets a follow-up. Red CI checks and conflicts get one until the item's attempts are used up.
func startFollowUpIfDue(t turn.Turn, record *spine.Record) error {
	if t.Loop.Level != config.TendsPulls || record.Status != spine.Covered {
		return nil
	}
	pull := t.Facts.Pulls[record.Target.Series]
	hasFeedback := pull.FeedbackAt.After(record.Target.Tended)
	switch {
	case !isLastOnItsBranch(t, *record):
		return nil
	case pull.Head != record.Target.Commit && !hasFeedback:
		return nil // A person is at work on the branch, and has not asked for help.
	case pull.Conflict && hasOtherCommits(t, record.Target):
		const why = "its pull request conflicts with the base, and holds several commits; resolve that by hand"
		return block(t, record, handoff.StackConflicts, why)
	case hasFeedback:
		return ApplyEvent(t, record, item.Event{Kind: item.FeedbackGiven})
	case pull.Faults == "":
		return nil
	case record.Attempts >= t.Loop.MaxAttempts:
		why := fmt.Sprintf("its pull request still fails after %d attempts: %s", record.Attempts, pull.Faults)
		return block(t, record, handoff.PullKeepsFailing, why)
	}
	return ApplyEvent(t, record, item.Event{Kind: item.PullFailing})
}

// takeFeedback keeps what was said of a pull request until a follow-up has dealt with it.
func takeFeedback(t turn.Turn, record *spine.Record) {
	pull := t.Facts.Pulls[record.Target.Series]
	for _, fault := range []string{pull.Faults, pull.Logs} {
		if !strings.Contains(record.Feedback, fault) {
			record.Feedback += "\n\n" + fault
		}
	}
	if pull.HeardAt.After(record.Target.Tended) {
		record.Feedback += "\n\n" + pull.Feedback
		record.Target.Tended = pull.HeardAt
	}
	record.Feedback = textfile.LastLines(strings.TrimSpace(record.Feedback), longestHeard)
}

// dealsWithFeedback reports whether the agent has answered what it heard, with a change or by making none.
// Work that failed or was cut short has not, so its next attempt hears the same.
func dealsWithFeedback(result handoff.Result) bool {
	outcome := result.Trace.Outcome
	return outcome == spine.Proposed || outcome == spine.Reported || result.Reason().Code == handoff.NothingChanged
}

// asFollowUp has the agent go on from the proposed commit, unless a follow-up is already under way.
// Where people have added to the branch, the work becomes a commit on top of theirs.
func asFollowUp(t turn.Turn, a handoff.Assignment) handoff.Assignment {
	target := a.Record.Target
	pull := t.Facts.Pulls[target.Series]
	a.RedInCI = pull.Faults != "" && pull.FeedbackAt.IsZero()
	if t.Stacks() {
		return a
	}
	if hasOtherCommits(t, target) {
		a.Stack = atBranchTip(t, target)
		return a
	}
	if canResume(a.Record.Checkpoint) {
		return a
	}
	trace, _ := t.Spine.Trace(target.Trace) // Without it, only the title and the summary are lost.
	a.Record.Checkpoint = &spine.Checkpoint{
		Phase:   spine.Making,
		Branch:  target.Branch,
		Start:   target.Start,
		Commit:  target.Commit,
		Title:   trace.Title,
		Summary: trace.Summary,
	}
	return a
}

package item

import (
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// transition is what one kind of event does.
type transition struct {
	event   Kind
	meaning string
	from    []spine.Status
	to      spine.Status
	change  func(*spine.Record, Event) // to the rest of the record; it sees the old status
	effects []Effect
}

// unchanged is the target of a transition that leaves the status as it is.
const unchanged spine.Status = ""

var (
	// What has happened on GitHub, or has been paid for, is a fact whatever a person did to the item meanwhile.
	anyState   = States()
	unfinished = []spine.Status{spine.Open, spine.Covered, AwaitingApproval, spine.Blocked, spine.Skipped}
)

func only(states ...spine.Status) []spine.Status { return states }

var table = []transition{
	{
		event: Claimed, meaning: "a beat takes the item",
		from: only(spine.Open), to: spine.Open, change: clearStop,
	},
	{
		event: Proposed, meaning: "its verified work is on a branch, to be merged",
		from: anyState, to: spine.Covered, change: awaitMerge,
	},
	{
		event: Finished, meaning: "it is reported on, or verified where there are no pull requests",
		from: anyState, to: spine.Done, change: finish, effects: []Effect{TickBox},
	},
	{
		event: Split, meaning: "its plan named parts, which become items; it is finished when they are",
		from: only(spine.Open), to: spine.Open, change: split,
	},
	{
		event: RoundEnded, meaning: "a mission has been carried out, and will be again",
		from: anyState, to: spine.Open, change: endRound,
	},
	{
		event: ApprovalAsked, meaning: "a gate asks a person, or an agent came up with the item",
		from: only(spine.Open, spine.Skipped), to: AwaitingApproval, change: ask, effects: []Effect{AddInboxEntry},
	},
	{
		event: Blocked, meaning: "it cannot go on without a person",
		from: only(spine.Open, spine.Covered), to: spine.Blocked, change: block, effects: []Effect{AddInboxEntry},
	},

	{
		event: Merged, meaning: "its work is on the base",
		from: anyState, to: spine.Done, change: merge, effects: []Effect{ClearInboxEntry, TickBox},
	},
	{
		event: Closed, meaning: "its pull request was closed without being merged",
		from: anyState, to: spine.Skipped, change: closePull, effects: []Effect{ClearInboxEntry},
	},
	{
		event: Reopened, meaning: "its closed pull request is open again or merged, and still holds its work",
		from: unfinished, to: unchanged, change: reopenPull,
	},
	{
		event: StepEnded, meaning: "the pull request of a mission, or of a step toward a goal, has ended",
		from: anyState, to: unchanged, change: endProposal, effects: []Effect{ClearInboxEntry},
	},
	{
		event: BranchDeleted, meaning: "its branch was deleted before it had a pull request",
		from: anyState, to: spine.Open, change: forgetWork, effects: []Effect{ClearInboxEntry},
	},
	{
		event: MissedPull, meaning: "its work was pushed after its pull request had ended, and is verified again",
		from: anyState, to: spine.Open, change: keepWorkToVerify, effects: []Effect{ClearInboxEntry},
	},
	{
		event: FeedbackGiven, meaning: "at L3, someone with write access asked for changes",
		from: only(spine.Covered), to: spine.Open, change: resetAttempts,
	},
	{
		event: PullFailing, meaning: "at L3, its pull request has a red CI check or a conflict",
		from: only(spine.Covered), to: spine.Open,
	},

	{
		event: Approved, meaning: "a person approves",
		from: only(AwaitingApproval), to: spine.Open, change: approve, effects: []Effect{ClearInboxEntry},
	},
	{
		event: Retried, meaning: "a person gives it new attempts",
		from: unfinished, to: spine.Open, change: retry, effects: []Effect{ClearInboxEntry},
	},
	{
		event: Skipped, meaning: "a person skips it; work that has no pull request yet gets none",
		from: unfinished, to: spine.Skipped, change: skip, effects: []Effect{ClearInboxEntry},
	},
	{
		event: SkipEnded, meaning: "a dated skip has run out",
		from: only(spine.Skipped), to: spine.Open, change: clearStop,
	},
	{
		event: SkipEndedProposed, meaning: "a dated skip has run out, and its work still waits to be merged",
		from: only(spine.Skipped), to: spine.Covered, change: clearStop,
	},
	{
		event: Labelled, meaning: "its issue was handed to the loop",
		from: anyState, to: spine.Open, change: takeInIssue,
	},
	{
		event: Withdrawn, meaning: "its issue was closed or lost its label",
		from: unfinished, to: spine.Skipped, change: withdraw, effects: []Effect{ClearInboxEntry},
	},
	{
		event: GoalChanged, meaning: "a loop that had met its goal was given another",
		from: only(spine.Done), to: spine.Open, change: startAgain,
	},
}

// Apply gives the record after an event, and what else the event calls for. The given record is not changed.
// An event that cannot happen in the record's state is an error.
func Apply(record spine.Record, event Event) (spine.Record, []Effect, error) {
	row := slices.IndexFunc(table, func(t transition) bool {
		return t.event == event.Kind && slices.Contains(t.from, record.Status)
	})
	if row < 0 {
		return record, nil, fmt.Errorf("the event %q cannot happen to %s, which is %s; check its record in %s",
			event.Kind, record.ID, record.Status, spine.LedgerPath)
	}
	found := table[row]
	next := clone(record)
	if found.change != nil {
		found.change(&next, event)
	}
	if found.to != unchanged {
		next.Status = found.to
	}
	return next, slices.Clone(found.effects), nil
}

// clone copies the parts of a record that transitions edit through a pointer.
func clone(record spine.Record) spine.Record {
	if record.Issue != nil {
		record.Issue = new(*record.Issue)
	}
	if record.Approval != nil {
		record.Approval = new(*record.Approval)
	}
	if record.Checkpoint != nil {
		record.Checkpoint = new(*record.Checkpoint)
		record.Checkpoint.Granted = slices.Clone(record.Checkpoint.Granted)
	}
	return record
}

// Package item is an item's life: its states, the events that move it, and one table of transitions.
// No other package changes an item's status.
package item

import (
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// AwaitingApproval is the status that the ledger stores as "paused". In code that word is kept for the loop.
const AwaitingApproval = spine.Paused

// States lists every status that an item can have. A new item is open.
func States() []spine.Status {
	return []spine.Status{spine.Open, spine.Covered, AwaitingApproval, spine.Blocked, spine.Skipped, spine.Done}
}

// Kind is a kind of event. The table in table.go says what each one means.
type Kind string

// What beats do.
const (
	Claimed       Kind = "claimed"
	Proposed      Kind = "proposed"
	Finished      Kind = "finished"
	Split         Kind = "split"
	RoundEnded    Kind = "round ended"
	ApprovalAsked Kind = "approval asked"
	Blocked       Kind = "blocked"
)

// What becomes of proposed work.
const (
	Merged        Kind = "merged"
	Closed        Kind = "closed"
	Reopened      Kind = "reopened"
	StepEnded     Kind = "step ended"
	BranchDeleted Kind = "branch deleted"
	MissedPull    Kind = "missed its pull request"
	FeedbackGiven Kind = "feedback given"
	PullFailing   Kind = "pull request failing"
)

// What people do, and what follows from it in time.
const (
	Approved          Kind = "approved"
	Retried           Kind = "retried"
	Skipped           Kind = "skipped"
	SkipEnded         Kind = "skip ended"
	SkipEndedProposed Kind = "skip ended with work proposed"
	Labelled          Kind = "labelled"
	Withdrawn         Kind = "withdrawn"
	GoalChanged       Kind = "goal changed"
)

// Event is something that happens to an item. Each kind reads only the fields that name it.
type Event struct {
	Kind      Kind
	Reason    handoff.Reason // Finished, Blocked, ApprovalAsked
	At        time.Time      // ApprovalAsked, Approved, Retried, Skipped
	By        string         // Approved, Retried, Skipped
	Gate      string         // ApprovalAsked
	Covers    string         // ApprovalAsked: the plan, commit or item
	Note      string         // Retried
	Until     time.Time      // Skipped
	DropsWork bool           // Skipped: its proposed work has no pull request yet, and gets none
	Parts     []string       // Split
	Issue     spine.Issue    // Labelled
}

// Effect is what a transition calls for outside the item's record.
type Effect string

// The effects.
const (
	AddInboxEntry   Effect = "add an inbox entry"
	ClearInboxEntry Effect = "clear its inbox entry"
	TickBox         Effect = "tick its box"
)

// AgentItemGate is the gate at which an item that an agent came up with awaits approval.
const AgentItemGate = "item"

// DueAfterSkip gives the event that is due because a dated skip has run out, or "".
// It is stored only when something else happens to the item, so that time alone costs no commit.
func DueAfterSkip(record spine.Record, now time.Time, isGoal bool) Kind {
	if record.Status != spine.Skipped || record.SkipUntil.IsZero() || now.Before(record.SkipUntil) {
		return ""
	}
	if record.Target.Live() && !isGoal {
		return SkipEndedProposed
	}
	request := record.Approval
	if request != nil && request.Gate == AgentItemGate && request.Reason == declinedBySkip {
		return ApprovalAsked
	}
	return SkipEnded
}

package handoff

import (
	"strings"

	"github.com/loopbeat/loopbeat/budget"
)

// Reason says why something ended. Code decides, and Text is for people.
type Reason struct {
	Code Code
	Text string
}

// Code names a kind of reason. Codes are stored in the spine, so one is never renamed.
type Code string

// Why an item stands where it does. These are stored in its record.
const (
	AwaitsMerge      Code = "awaits_merge"
	Merged           Code = "merged"
	Closed           Code = "closed" // its pull request, without being merged
	Verified         Code = "verified"
	Reported         Code = "reported"
	PartsDone        Code = "parts_done"
	SkippedByPerson  Code = "skipped"
	Withdrawn        Code = "withdrawn"
	AttemptsUsedUp   Code = "attempts_used_up"
	BeatsUsedUp      Code = "beats_used_up"
	NoProgressMade   Code = "no_progress"
	BranchTaken      Code = "branch_taken"
	StackConflicts   Code = "stack_conflicts"
	PullKeepsFailing Code = "pull_request_fails"
)

// Why a beat started no work.
const (
	EventIgnored    Code = "event_ignored"
	QueueEmpty      Code = "queue_empty"
	NothingReady    Code = "nothing_ready"
	NothingToVerify Code = "nothing_to_verify"
	NoRoom          Code = "no_room" // other beats or open pull requests take up what the loop may have
	WaitsForBase    Code = "waits_for_base"
	PullPending     Code = "pull_request_pending"
	PullRefused     Code = "pull_request_refused"
	ClaimReleased   Code = "claim_released"
	JobEndsSoon     Code = "job_ends_soon"
	ContractEnded   Code = "contract_ended"
)

// Why work stopped short. These are stored in its trace, and in the record of an item that they block.
const (
	NotStarted      Code = "not_started" // the machine could not begin the work
	SplitInParts    Code = "split_in_parts"
	PushRefused     Code = "push_refused"
	WorkflowChanged Code = "workflow_changed"
	BaseRewritten   Code = "base_rewritten"
	ResultRefused   Code = "result_refused" // the result of a work step is missing, damaged or tampered with
	ItemMovedOn     Code = "item_moved_on"  // a person changed the item or its branch during the beat
)

// ContractTotal is the Key of a limit that a contract's whole budget set.
const ContractTotal budget.Key = "contract_total"

const capPrefix = "cap:"

// CapCode is the code of a stop at a cap.
func CapCode(key budget.Key) Code { return Code(capPrefix + key) }

// Cap gives the cap that a code names, or "".
func (c Code) Cap() budget.Key {
	key, isCap := strings.CutPrefix(string(c), capPrefix)
	if !isCap {
		return ""
	}
	return budget.Key(key)
}

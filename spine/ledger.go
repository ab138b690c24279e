package spine

import (
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// Ledger is the program's record of what happened. The state file says what people want.
type Ledger struct {
	Version     int               `yaml:"version"`
	Iteration   int               `yaml:"iteration,omitempty"` // numbers receipts, verify bundles and repairs
	Base        *FromBase         `yaml:"base,omitempty"`
	Pause       *Pause            `yaml:"pause,omitempty"`
	Streak      int               `yaml:"failed_in_a_row,omitempty"`
	FailedItems []Key             `yaml:"failed_items,omitempty,flow"` // that those beats were on
	RedBase     *RedBase          `yaml:"red_base,omitempty"`
	RedItems    []Key             `yaml:"red_items,omitempty,flow"` // that have had their turn on that red base
	Claims      []Claim           `yaml:"claims,omitempty"`
	Stacks      map[string]Target `yaml:"stacks,omitempty"` // by loop: the branch that its items stack on
	Items       []Record          `yaml:"items,omitempty"`
	Mirrors     []Mirror          `yaml:"mirrors,omitempty"`

	Archived      Archived              `yaml:"archived,omitempty"`
	Loops         map[string]LoopRecord `yaml:"loops,omitempty"`
	Comments      Comments              `yaml:"comments,omitempty"`
	Dashboard     Dashboard             `yaml:"dashboard,omitempty"`
	Errands       []Errand              `yaml:"errands,omitempty"`
	IssuesToClose []int                 `yaml:"issues_to_close,omitempty,flow"` // of work merged to another base than the default
	Notified      []string              `yaml:"notified,omitempty"`             // conditions that hold, and that chat has been told of
}

// Archived counts what has moved to the archives.
type Archived struct {
	Entries int `yaml:"log_entries"`
	Items   int `yaml:"items"`
}

// LoopRecord is what scheduling needs to know of a loop.
type LoopRecord struct {
	Turn  int       `yaml:"turn,omitempty"`  // higher for a loop that started a beat later
	Done  time.Time `yaml:"done,omitempty"`  // when its mission was last carried out
	Event string    `yaml:"event,omitempty"` // identifies the last event that woke it
	Woken string    `yaml:"woken,omitempty"` // that event in words, until the mission has been carried out
}

// Pause is the switch that the pause command and the loop itself set.
type Pause struct {
	Reason string    `yaml:"reason,omitempty"`
	By     string    `yaml:"by"`
	At     time.Time `yaml:"at"`
	Until  time.Time `yaml:"until,omitempty"`
}

// RedBase records that verification fails on the base itself.
type RedBase struct {
	Code  string `yaml:"code"` // identifies the base's files, the loop's own records aside
	Check string `yaml:"check"`
	Loop  string `yaml:"loop,omitempty"` // whose check it is

	LastTurn time.Time `yaml:"last_turn,omitempty"` // when an item last ended on it
}

// Key identifies an item.
type Key struct {
	Loop string `yaml:"loop"`
	ID   string `yaml:"id"`
}

// Claim is a beat's lock on an item and its reservation of budget.
type Claim struct {
	ID       string       `yaml:"id"`
	Item     Key          `yaml:"item,flow"`
	Holder   Holder       `yaml:"holder,flow"`
	Started  time.Time    `yaml:"started"`
	Deadline time.Time    `yaml:"deadline"`
	Reserved budget.Spend `yaml:"reserved,flow"`
}

// Holder is enough about a beat to prove later that it is dead.
type Holder struct {
	Run     int64  `yaml:"run,omitempty"`
	Attempt int    `yaml:"attempt,omitempty"`
	Host    string `yaml:"host,omitempty"`
	PID     int    `yaml:"pid,omitempty"`
	Start   string `yaml:"start,omitempty"`
}

// Status is where an item stands.
type Status string

// The statuses. Only Done ticks the item's box.
const (
	Open    Status = "open"
	Covered Status = "covered" // its pull request is open, or about to be
	Done    Status = "done"
	Skipped Status = "skipped"
	Paused  Status = "paused"  // awaiting approval
	Blocked Status = "blocked" // needs a person
)

// Record is what has happened to one item.
type Record struct {
	Key           `yaml:",inline"`
	Title         string       `yaml:"title"`
	Status        Status       `yaml:"status"`
	Issue         *Issue       `yaml:"issue,omitempty"`
	Parts         []string     `yaml:"parts,omitempty"`  // that it is being done in, each an item of its own
	Parent        string       `yaml:"parent,omitempty"` // the item that it is a part of
	Task          string       `yaml:"task,omitempty"`   // identifies the task of another tool's list that it is
	Marked        bool         `yaml:"marked,omitempty"` // that list has been given its done mark
	Target        Target       `yaml:"target,omitempty"`
	Owner         string       `yaml:"owner,omitempty"`   // the engine that last worked on it
	Trigger       string       `yaml:"trigger,omitempty"` // what woke that beat
	LastRun       time.Time    `yaml:"last_run,omitempty"`
	Evidence      []string     `yaml:"evidence,omitempty"` // traces, newest last
	Attempts      int          `yaml:"attempts"`
	CappedBeats   int          `yaml:"capped_beats,omitempty"` // that advanced the work, and so used no attempt
	CapStops      int          `yaml:"cap_stops,omitempty"`    // since it was last planned in parts
	Repairs       int          `yaml:"repairs,omitempty"`
	Steps         int          `yaml:"steps,omitempty"` // toward a goal that has no score
	Validation    string       `yaml:"validation,omitempty"`
	Spend         budget.Spend `yaml:"spend,flow"`
	Approval      *Approval    `yaml:"approval,omitempty"`
	Checkpoint    *Checkpoint  `yaml:"checkpoint,omitempty"`
	Question      *Question    `yaml:"question,omitempty"`   // while it waits for a person
	Notes         []string     `yaml:"notes,omitempty"`      // from maintainers, for each attempt
	NextInput     string       `yaml:"next_input,omitempty"` // what the next attempt is told
	Feedback      string       `yaml:"feedback,omitempty"`   // on its pull request, until a follow-up has dealt with it
	StopCondition string       `yaml:"stop_condition,omitempty"`
	StopCode      string       `yaml:"stop_code,omitempty"` // the kind of StopCondition, for programs
	SkipUntil     time.Time    `yaml:"skip_until,omitempty"`
}

// Target is where verified work is.
type Target struct {
	Branch      string    `yaml:"branch,omitempty"`
	Series      string    `yaml:"series,omitempty"` // the claim that began the branch; a name can be used again
	Base        string    `yaml:"base,omitempty"`   // the commit of the base that the branch began on
	Start       string    `yaml:"start,omitempty"`  // Commit's parent
	Commit      string    `yaml:"commit,omitempty"`
	Code        string    `yaml:"code,omitempty"` // the base's files when it was pushed; while they are the same, it has not been merged
	WithoutPull bool      `yaml:"without_pull_request,omitempty"`
	PullRequest int       `yaml:"pull_request,omitempty"`
	Published   bool      `yaml:"published,omitempty"` // GitHub has the pull request and status for Commit
	Trace       string    `yaml:"trace,omitempty"`     // the evidence for Commit
	Proof       string    `yaml:"proof,omitempty"`     // that trace's verdict, which outlives it
	Iteration   int       `yaml:"iteration,omitempty"` // in which Commit passed
	Tended      time.Time `yaml:"tended,omitempty"`    // reviews up to this time have been taken in
	Ready       bool      `yaml:"ready,omitempty"`     // the loop has marked the pull request ready, which it does once
	Ended       bool      `yaml:"ended,omitempty"`
	Top         string    `yaml:"top,omitempty"`       // the last commit of the stack that it was closed with
	Rechecked   string    `yaml:"rechecked,omitempty"` // its files on the base, when it was last seen to be closed
	// HasPeoplesCommits says that the loop built on what people added to the branch, and that it is not merged yet.
	HasPeoplesCommits bool `yaml:"has_peoples_commits,omitempty"`
}

// Live reports whether the work is still waiting to be merged.
func (t Target) Live() bool { return t.Commit != "" && !t.Ended }

// Phase is a step of the work.
type Phase string

// The phases, in order.
const (
	Setup     Phase = "setup"
	Planning  Phase = "plan"
	Making    Phase = "make"
	Verifying Phase = "verify"
	Repairing Phase = "repair"
	Reviewing Phase = "review"
	Holdout   Phase = "holdout"
	Reporting Phase = "report"
)

// Checkpoint is unfinished work that has been paid for. It serves approvals, caps and pauses alike.
type Checkpoint struct {
	Phase    Phase    `yaml:"phase,omitempty"` // where to go on; empty if the work is only kept to look at
	Plan     string   `yaml:"plan,omitempty"`  // the archived plan
	Branch   string   `yaml:"branch,omitempty"`
	Start    string   `yaml:"start,omitempty"` // the commit that the work began on
	Commit   string   `yaml:"commit,omitempty"`
	Title    string   `yaml:"title,omitempty"` // the subject of the commit
	Summary  string   `yaml:"summary,omitempty"`
	Handover string   `yaml:"handover,omitempty"` // what is left to do, for the agent that goes on
	Review   *Review  `yaml:"review,omitempty"`   // of Commit
	Warnings []string `yaml:"warnings,omitempty"` // raised on the way, for the pull request
	// WasRed and Weakened say that verification has failed, and which checks the work had
	// weakened by then, so that a later beat can still judge what turned it green.
	WasRed   bool     `yaml:"was_red,omitempty"`
	Weakened []string `yaml:"weakened,omitempty"`
	// WeakenedKeys identifies the same weakenings as Weakened, for programs.
	WeakenedKeys []string `yaml:"weakened_keys,omitempty"`
	Granted      []string `yaml:"granted,omitempty"` // gates that a person has opened for this plan or commit
	// RefusedHosts are those that a closed network refused on the way, for the pull request.
	RefusedHosts []string `yaml:"refused_hosts,omitempty"`
	// AskedForTest says that the one repair that require_proof gives has been used.
	AskedForTest bool `yaml:"asked_for_test,omitempty"`
}

// Approval is a request to a person and, once made, their decision.
type Approval struct {
	Gate     string    `yaml:"gate"`
	Covers   string    `yaml:"covers"` // one plan, commit or item
	Asked    time.Time `yaml:"asked"`
	Decision string    `yaml:"decision,omitempty"`
	By       string    `yaml:"by,omitempty"`
	Reason   string    `yaml:"reason,omitempty"` // a code, never a discussion
	At       time.Time `yaml:"at,omitempty"`
}

// Record finds an item's record, or gives nil.
func (l *Ledger) Record(key Key) *Record {
	if i := slices.IndexFunc(l.Items, func(r Record) bool { return r.Key == key }); i >= 0 {
		return &l.Items[i]
	}
	return nil
}

// Claim finds an open claim, or gives nil.
func (l *Ledger) Claim(id string) *Claim {
	if i := slices.IndexFunc(l.Claims, func(c Claim) bool { return c.ID == id }); i >= 0 {
		return &l.Claims[i]
	}
	return nil
}

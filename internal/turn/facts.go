package turn

import (
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// Facts are what a beat observed outside the spine. What was not looked up is absent.
type Facts struct {
	Dead     map[string]bool   // beats that are provably dead
	Landed   map[string]bool   // for work without a pull request: whether its commit has reached the base
	Branches map[string]string // tips of the work branches
	BaseCode string            // identifies the base's files, the loop's own aside
	Stale    bool              // the base has moved since Landed and Pulls were observed
	Event    Event

	GitHub       bool
	OtherBase    bool // the base is not the default branch, so GitHub closes no issue on a merge
	HasIssues    bool
	Pulls        map[string]Pull   // by the series of their branch; zero where there is none
	InReopened   map[string]bool   // whether a commit is in its pull request, where that was reopened
	ClosedFiles  map[string]string // by the commit of a closed pull request: its files, if the base changed them
	Mirrors      map[spine.Key]MirrorIssue
	Intake       []Intake      // labelled issues that are not items yet
	Withdrawn    map[int]bool  // issues that are items, and were closed or lost their label
	TakenBy      map[int]int   // for issues that are ready: a person's open pull request, or 0
	Priorities   map[int]int   // of labelled issues, as their labels say
	BlockedBy    map[int][]int // for issues that are ready: the open ones that GitHub says block them
	ClosedIssues map[int]bool  // of those that items depend on, and that are no items
	Comments     Comments
}

// IssueElsewhere stands in BlockedBy for the issues of other repositories.
const IssueElsewhere = -1

// NeedsLanded reports whether only the base can tell if work was merged, given what Pulls says.
func (f Facts) NeedsLanded(target spine.Target) bool {
	pull, looked := f.Pulls[target.Series]
	hasNoPull := looked && pull.Number == 0
	mayHaveMissedMerge := pull.Merged && !target.Published && pull.Head != target.Commit
	return target.WithoutPull || hasNoPull || mayHaveMissedMerge
}

// Pull is a pull request of the loop's.
type Pull struct {
	Number int
	Head   string
	Open   bool
	Merged bool

	Reopened bool // since the ledger saw it closed

	// These are looked up only where a follow-up may be due.
	Feedback   string    // by people with write access, since the target was last tended
	HeardAt    time.Time // of the last of it
	FeedbackAt time.Time // of the last review that asks for something, which an ordinary comment does not
	Faults     string    // red CI checks, and a conflict
	Logs       string    // the failing part of red jobs' logs
	Warnings   []string  // about what could not be read
	Conflict   bool
	Green      bool
}

// MirrorIssue is an entry's issue, and the ledger's mirror as it was when the issue was read.
type MirrorIssue struct {
	Was   spine.Mirror
	Open  bool
	Title string
}

// Intake is an issue that someone with write access has handed to a loop.
type Intake struct {
	spine.Issue
	Loop, Title string
}

// Comments are the commands that people with write access have written since the ledger's cursor.
type Comments struct {
	Commands []Comment
	Read     time.Time
	Many     bool // reading them took several calls, so moving the cursor is worth a commit
}

// Comment is a command in an issue or a pull request.
type Comment struct {
	ID           int64
	Issue        int
	Author, Body string
	At           time.Time
	IsReply      bool // it answers a question of the loop's, and is no command
}

// Event is what woke the beat, where a recurring loop can name it.
type Event struct {
	Name, Type string
	ID         string // the same when the event is delivered again
	Text       string
}

// ProposedWork lists the work that waits to be merged. The facts must tell what became of it.
func ProposedWork(ledger spine.Ledger) []spine.Target {
	var targets []spine.Target
	for _, record := range ledger.Items {
		if record.Target.Live() {
			targets = append(targets, record.Target)
		}
	}
	return slices.AppendSeq(targets, maps.Values(ledger.Stacks))
}

// Holders gives, by beat id, the beats whose death would free a claim or a lease on writes.
func Holders(ledger spine.Ledger) map[string]spine.Holder {
	holders := map[string]spine.Holder{}
	for _, claim := range ledger.Claims {
		holders[claim.ID] = claim.Holder
	}
	for _, lease := range ledger.Errands {
		holders[lease.Beat] = lease.Holder
	}
	return holders
}

// Grace is how long after its deadline a claim or a lease still holds. It covers settling and clock skew.
const Grace = 5 * time.Minute

// JobMargin is what a job needs beside the time for work: ten minutes for the steps
// before the action, which cannot see when its job began, and five to settle and publish.
const JobMargin = 10*time.Minute + Grace

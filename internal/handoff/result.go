package handoff

import (
	"time"

	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/spine"
)

// Result is what Work gives to Settle. Iterations in it count from 1.
type Result struct {
	Trace      spine.Trace // with the outcome; its Commit is verified if that is Proposed
	Receipts   []spine.Receipt
	Bundles    []spine.Bundle // the evidence of each verification
	Repairs    []spine.Repair
	Plan       *spine.Plan       // made in this beat
	Checkpoint *spine.Checkpoint // nil leaves the item's last one as it is
	Notes      Notes
	Output     string   // of the checks that failed, for people
	Parts      []string // that the plan named, in place of any work
	NextInput  string   // for the next attempt
	Next       Next
	Unprovable bool   // a holdout is red, or a check cannot run at all
	Gate       string // the gate that asks, or the check that is red on the base

	// Advice is the end of Trace.Reason that tells a person how to lift the cap that stopped the work, or "".
	Advice string

	// LimitResets is when the subscription's usage limit that stopped the work ends, or zero.
	LimitResets time.Time

	// GitBundle holds the work's commits. It is empty where Work and Settle share a repository.
	GitBundle []byte
}

// Reason gives why the work ended as it did.
func (r Result) Reason() Reason {
	return Reason{Code: Code(r.Trace.ReasonCode), Text: r.Trace.Reason}
}

// Work gives the commit that holds the result's work, verified or not, and the one that it starts from.
// Both are empty if there is nothing to push.
func (r Result) Work() (start, commit string) {
	switch {
	case r.Trace.Outcome == spine.Proposed:
		return r.Trace.Start, r.Trace.Commit
	case r.Checkpoint != nil && r.Checkpoint.Commit != "":
		return r.Checkpoint.Start, r.Checkpoint.Commit
	}
	return "", ""
}

// ProofOf gives the verdict on a trace's proposed work. Whatever is not shown to be tested is untested.
func ProofOf(trace spine.Trace) string {
	if trace.Proof != nil && trace.Proof.Verdict == proof.Tested {
		return proof.Tested
	}
	return proof.Untested
}

// Next is what becomes of an item whose work did not finish.
type Next int

// The ways on.
const (
	TryAgain     Next = iota // and an attempt is used
	TryAgainFree             // the item was not at fault
	AskAPerson
	Block
	WaitForBase
	NoProgress // toward a goal: an attempt is used, though nothing failed
	GoOn       // a cap stopped work that had advanced: no attempt is used, up to a bound
)

// Notes are what an agent wants remembered. They are its only way into the spine.
type Notes struct {
	Lessons     []string
	Escalations []string
	Watch       []string
	Queue       []string
	Resolved    []string // ids
}

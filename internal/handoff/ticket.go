// Package handoff holds the values that pass between the steps of a beat.
// They are plain data that survive JSON, so the steps can run in different processes.
package handoff

import (
	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/spine"
)

// Ticket is what Claim gives to Work: one claimed item, and all that is needed to do it.
type Ticket struct {
	Assignment
	Instructions
	Memory      Memory
	Conventions engine.Conventions

	// Settle goes by these, as they were at the claim.
	Loops     []config.Loop
	HasGitHub bool
	HasIssues bool

	DailyCaps, LoopDailyCaps budget.Total // for the trace

	BaseBranch string
	BaseCommit string // the base's tip once the claim had landed
	ClaimedOn  string // the base's tip before that
	Context    string // what the loop asked to be gathered from GitHub
}

// Assignment is a claim, with the item and the ledger's record of it at that moment.
type Assignment struct {
	Claim    spine.Claim // its ID is the beat's id
	Item     spine.Item
	Record   spine.Record
	Grant    budget.Grant
	Woken    string            // the events that woke a recurring loop
	RedInCI  bool              // a follow-up for that alone is held to the rules of a repair
	BaseCode string            // identifies the base's files, the loop's own aside
	Stacked  bool              // the loop's items build on one branch
	Stack    spine.Target      // the branch to add a commit to, with its present tip; empty to start from the base
	Branches map[string]string // tips of the work branches

	MaySplit    bool // the plan may answer with parts
	MustSplit   bool // caps have stopped it twice, so it is planned again and asked for parts
	PartOfIssue bool // the item is a part of one that came from an issue

	// BranchRefused is set by Settle once the remote has refused the item's branch.
	BranchRefused bool
}

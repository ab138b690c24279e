// Package spine reads the files in which a loop keeps its state, budget, rules and
// history into one model, and gives back the files that edits have changed.
// It opens files only through an fs.FS and writes none.
package spine

import (
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

// Spine is all that a loop remembers.
type Spine struct {
	Layout      Layout
	Paths       Paths         // where each file is, or would be created
	Found       bool          // some state, budget or log file of ours exists
	Budget      budget.Policy // with every switch that is set, in whichever file
	Constraints Constraints
	State       *State
	Contract    *Contract // nil in the other layouts
	Records
	Problems Problems

	log       *runLog
	ownStates []*State // of named loops
	rows      limits.Rows
	newBudget []byte
	base      fs.FS // the base's files, once CountLogOf has been given them
}

// Read never fails: what is wrong is in Problems. The budget and constraints come
// from policy, the rest from state. Paths that are not named are found by layout.
func Read(policy, state fs.FS, named Paths, now time.Time) *Spine {
	return ReadSide(policy, state, named).Spine(now)
}

// Spine reads the rest of the branch's spine. It takes over the side's ledger, so it is called once.
func (side Side) Spine(now time.Time) *Spine {
	found := side.found
	s := &Spine{Layout: found.layout, Paths: found.paths(), Found: found.any(), Problems: found.problems()}
	var contractProblems Problems
	s.Contract, contractProblems = readContract(found.policy, found.tree)
	if s.Contract != nil {
		s.Layout = ContractLayout
		s.Found = true
		s.Problems = append(s.Problems, contractProblems...)
	}
	s.State = newState(found.state, s.Layout)
	s.log = newLog(found.log, now)
	s.log.read(found.otherLog, now)
	records, problems := readRecords(side.ledgerFile, side.Ledger, now)
	s.Records = records
	s.Problems = slices.Concat(s.Problems, s.State.problems, s.log.problems, problems)
	if len(problems) == 0 { // a record that cannot be read has been named already
		s.Problems = append(s.Problems, s.missingReceipts(now)...)
	}

	if s.Contract != nil {
		s.takeOver()
	}

	caps := limits.New()
	for _, file := range found.budgets {
		readBudget(file, caps, &s.Constraints)
	}
	for _, file := range found.flagged {
		switches.Read(caps, file.path, file.lines(), switches.InState)
	}
	if s.Contract != nil {
		readContractPause(caps, found.policy, found.tree)
	}
	s.Budget, s.rows = caps.Policy()
	s.Budget.Switches = append(s.Budget.Switches, s.switches()...)
	s.Problems = append(s.Problems, problemsOf(caps.Problems...)...)
	s.Problems = append(s.Problems, s.Constraints.read(found.constraints)...)
	s.Problems = append(s.Problems, s.Constraints.readGate(found.gate)...)
	s.Problems = append(s.Problems, s.capLoop(unnamedLoop)...)
	return s
}

const unnamedLoop = "default"

// Create gives a repository that has no spine its first state, budget and log.
func (s *Spine) Create(project string, c Conventions) {
	if s.Found {
		return
	}
	s.Found = true
	s.newBudget = []byte(budgetTemplate)
	s.State.load([]byte(stateTemplate(project, c)))
	s.log.create()
	caps := limits.New()
	readBudget(newSource(s.Paths.Budget, s.newBudget, ""), caps, &s.Constraints)
	stated, _ := caps.Policy()
	s.Budget.Caps = stated.Caps
}

// Log gives the run log's entries, oldest first, whoever wrote them.
func (s *Spine) Log() []Entry {
	entries := slices.Clone(s.log.entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries
}

// Append adds an entry to the run log, which it creates if need be.
func (s *Spine) Append(e Entry) {
	s.log.append(e)
	if s.Contract != nil && s.Contract.Task(e.Item).ID != "" {
		s.logIterations(e)
	}
}

// Charges gives what counts toward the caps: receipts, open claims, and this
// week's log entries of other tools. Receipts stand for our own entries, but see CountUnreceipted.
func (s *Spine) Charges(now time.Time) []budget.Charge {
	return append(s.charges(now), s.loggedWithoutReceipts(budget.WeekStart(now))...)
}

// ChargesSince is Charges for a time that begins before this week. It opens older receipts, so no beat calls it.
func (s *Spine) ChargesSince(start, now time.Time) ([]budget.Charge, Problems) {
	receipts, problems := readReceipts(s.state, start)
	if s.base != nil {
		theirs, _ := readReceipts(s.base, start) // Those at fault that count toward a cap are in s.Problems.
		receipts = joinReceipts(receipts, theirs)
	}
	longer := Records{Ledger: s.Ledger, Receipts: receipts}
	return append(longer.charges(now), s.loggedWithoutReceipts(start)...), problems
}

func (s *Spine) loggedWithoutReceipts(start time.Time) (charges []budget.Charge) {
	charge := func(e Entry) {
		if !e.At.Before(start) {
			charges = append(charges, budget.Charge{At: e.At, Loop: e.Loop, Item: e.Item, Spend: e.Spend, Runs: 1})
		}
	}
	for _, e := range s.log.entries {
		if e.Beat == "" {
			charge(e)
		}
	}
	for _, e := range s.log.unreceipted {
		charge(e)
	}
	return charges
}

// Changes gives the files whose bytes differ from what was read. One that could not be read is never among them.
func (s *Spine) Changes() Files {
	files := Files{}
	s.changes(files)
	for _, state := range append([]*State{s.State}, s.ownStates...) {
		state.source.change(files, state.file.Bytes())
	}
	s.log.changes(files)
	if s.contractChanged(files) {
		s.updateContract(files)
	}
	if s.newBudget != nil {
		files[s.Paths.Budget] = s.newBudget
	}
	return files
}

// contractChanged reports whether a contract's own files have to be brought in step with the ledger.
func (s *Spine) contractChanged(files Files) bool {
	if s.Contract == nil {
		return false
	}
	return files[LedgerPath] != nil || s.Contract.endUnwritten() || s.Contract.reopened != ""
}

// Package turn holds what every rule starts from: a spine in memory, the loop whose turn it is, the facts and the time.
package turn

import (
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/spine"
)

// Turn is one application of the rules to a spine. Copies of a turn edit the same spine.
type Turn struct {
	Spine  *spine.Spine
	Loops  []config.Loop // all of them, the one that has the spine's own queue first
	Loop   config.Loop   // the one whose turn it is
	Named  bool          // a person asked for Loop
	Facts  Facts
	Now    time.Time
	BeatID string // random, and the same each time the rules are applied

	TaskLists map[string]*tasks.List // by the path that loops have under tasks
}

// Ledger is the spine's ledger, to read and to edit.
func (t Turn) Ledger() *spine.Ledger { return &t.Spine.Ledger }

// State is the loop's state file.
func (t Turn) State() *spine.State { return t.Spine.StateAt(t.Loop.State) }

// Contract gives the contract whose tasks are this loop's queue, or nil.
func (t Turn) Contract() *spine.Contract {
	if t.State() != t.Spine.State || !t.Loop.HasQueue() {
		return nil
	}
	return t.Spine.Contract
}

// As gives the turn of another loop. One that is no longer configured gets the first loop's settings.
func (t Turn) As(name string) Turn {
	if name == t.Loop.Name {
		return t
	}
	index := slices.IndexFunc(t.Loops, func(l config.Loop) bool { return l.Name == name })
	t.Named = false
	t.Loop = t.Loops[max(0, index)]
	t.Loop.Name = name
	return t
}

// PerStateFile gives one turn for each state file, as the first loop that has it.
func (t Turn) PerStateFile() []Turn {
	var turns []Turn
	for _, loop := range t.Loops {
		next := t.As(loop.Name)
		sameFile := func(other Turn) bool { return other.State() == next.State() }
		if !slices.ContainsFunc(turns, sameFile) {
			turns = append(turns, next)
		}
	}
	return turns
}

// Candidates gives the loops that may take this beat: the one that was asked for, or else all.
// The one that has waited longest comes first, so that none starves.
func (t Turn) Candidates() []Turn {
	if t.Named {
		return []Turn{t}
	}
	var turns []Turn
	for _, loop := range t.Loops {
		turns = append(turns, t.As(loop.Name))
	}
	records := t.Ledger().Loops
	slices.SortStableFunc(turns, func(a, b Turn) int {
		return records[a.Loop.Name].Turn - records[b.Loop.Name].Turn
	})
	return turns
}

// Shares reports whether an item of another loop is also this loop's. Loops with one
// state file have one queue, and an issue is one item whichever label it carries.
func (t Turn) Shares(key spine.Key) bool {
	return key.Loop == t.Loop.Name || isIssueID(key.ID) || t.As(key.Loop).State() == t.State()
}

// Record finds what has happened to an item, whichever loop took it. It gives nil if nothing has.
// Loops that came to share a state file may each have a record of one id. The loop's own then counts.
func (t Turn) Record(id string) *spine.Record {
	var found *spine.Record
	for i := range t.Ledger().Items {
		record := &t.Ledger().Items[i]
		if record.ID == id && t.prefers(record, found) {
			found = record
		}
	}
	return found
}

// Records gives by id what Record would find.
func (t Turn) Records() map[string]*spine.Record {
	records := map[string]*spine.Record{}
	for i := range t.Ledger().Items {
		record := &t.Ledger().Items[i]
		if t.prefers(record, records[record.ID]) {
			records[record.ID] = record
		}
	}
	return records
}

func (t Turn) prefers(record, soFar *spine.Record) bool {
	return record.Loop == t.Loop.Name || soFar == nil && t.Shares(record.Key)
}

// EnsureRecord is Record, and starts one if there is none.
func (t Turn) EnsureRecord(id, title string) *spine.Record {
	if t.Record(id) == nil {
		key := spine.Key{Loop: t.Loop.Name, ID: id}
		record := spine.Record{Key: key, Title: title, Status: spine.Open, Task: t.taskKey(id)}
		t.Ledger().Items = append(t.Ledger().Items, record)
	}
	return t.Record(id)
}

// Archived reports whether an item was finished so long ago that the ledger no longer has it.
func (t Turn) Archived(id string) bool {
	return slices.ContainsFunc(t.Spine.FinishedBy(id), func(loop string) bool {
		return t.Shares(spine.Key{Loop: loop, ID: id})
	})
}

// ActivePause gives the ledger's pause, or nil if it has none or that has run out.
func (t Turn) ActivePause() *spine.Pause {
	pause := t.Ledger().Pause
	if pause != nil && (pause.Until.IsZero() || t.Now.Before(pause.Until)) {
		return pause
	}
	return nil
}

// Stacks reports whether the loop's items build on one branch.
func (t Turn) Stacks() bool {
	if t.Loop.IsGoal() {
		return true
	}
	if t.Loop.PullRequests.Per == "" {
		return t.Loop.InOrder || !t.OpensPulls()
	}
	return t.Loop.PullRequests.Per == "loop"
}

// OpensPulls reports whether the loop's verified work gets a pull request.
func (t Turn) OpensPulls() bool { return t.Facts.GitHub && t.Loop.Gate(config.PullGate) != config.Skip }

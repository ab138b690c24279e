package decide

import (
	"cmp"
	"strconv"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Assignment is a claim with all that its work and its settling need to know.
type Assignment = handoff.Assignment

func titleOf(item spine.Item) string { return textfile.Cut(item.Title, noteLength) }

// Claim locks the chosen item and reserves its budget.
func (t Turn) Claim(choice Choice, holder spine.Holder, trigger string) Assignment {
	item := choice.Entry.Item
	if item.ID == "" {
		item.ID = t.newID("item" + strconv.Itoa(item.Line))
		t.State().SetIDs(map[int]string{item.Line: item.ID})
	}
	t.lower(nothingToVerify)
	t.takeTurn()
	t.moveCursor()
	record := t.recordFor(item.ID, "")
	if record.Status == spine.Done || t.Loop.Recurs() && record.Attempts == 0 && !record.Target.Live() {
		record.Attempts = 0
		record.Spend = budget.Spend{} // a new round
	}
	record.Title = titleOf(item)
	record.Status = spine.Open
	record.SkipUntil = time.Time{}
	record.StopCondition = ""
	record.Owner = t.Loop.Engine.Name
	record.Trigger = cmp.Or(trigger, "cli")
	if record.Target.Live() {
		t.takeFeedback(record)
	}
	claim := spine.Claim{
		ID: t.Seed, Item: spine.Key{Loop: t.Loop.Name, ID: item.ID}, Holder: holder, Reserved: choice.Grant.Reserved(),
		Started: t.Now, Deadline: t.Now.Add(choice.Grant.Duration()),
	}
	t.ledger().Claims = append(t.ledger().Claims, claim)
	assignment := Assignment{
		Claim: claim, Item: item, Record: *record, Grant: choice.Grant, Woken: t.ledger().Loops[t.Loop.Name].Woken,
		BaseCode: t.Facts.Code, Stacked: t.stacks(), Branches: t.Facts.Branches,
	}
	if stack, exists := t.ledger().Stacks[t.Loop.Name]; exists && t.stacks() {
		stack.Commit = t.Facts.Branches[stack.Branch]
		assignment.Stack = stack
	}
	if record.Target.Live() {
		t.followUp(&assignment)
	}
	return assignment
}

// takeTurn sends the loop to the back of the rota.
func (t Turn) takeTurn() {
	last := 0
	for _, record := range t.ledger().Loops {
		last = max(last, record.Turn)
	}
	if len(t.Loops) > 1 {
		t.editLoop(t.Loop.Name, func(record *spine.LoopRecord) { record.Turn = last + 1 })
	}
}

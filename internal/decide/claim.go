package decide

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Claim locks the chosen item and reserves its budget. trigger names the event that woke the beat.
func Claim(t turn.Turn, choice Choice, holder spine.Holder, trigger string) (handoff.Assignment, error) {
	entry := choice.Entry
	if entry.ID == "" {
		entry.ID = t.NewID("item" + strconv.Itoa(entry.Line))
		t.State().SetIDs(map[int]string{entry.Line: entry.ID})
	}
	inbox.Clear(t, inbox.NothingToVerify)
	goLast(t)
	MoveCommentCursor(t)
	record, err := claimRecord(t, entry, trigger)
	if err != nil {
		return handoff.Assignment{}, err
	}
	ledger := t.Ledger()
	claim := spine.Claim{
		ID:       t.BeatID,
		Item:     spine.Key{Loop: t.Loop.Name, ID: entry.ID},
		Holder:   holder,
		Reserved: choice.Grant.Reserved(),
		Started:  t.Now,
		Deadline: t.Now.Add(choice.Grant.Duration()),
	}
	ledger.Claims = append(ledger.Claims, claim)
	assignment := handoff.Assignment{
		Claim:     claim,
		Item:      entry.Item,
		Record:    *record,
		Grant:     choice.Grant,
		Woken:     ledger.Loops[t.Loop.Name].Woken,
		BaseCode:  t.Facts.BaseCode,
		MustSplit: mustBeSplit(t, *record),
		MaySplit:  mayBeSplit(t, *record),
		Stacked:   t.Stacks(),
		Branches:  t.Facts.Branches,
	}
	assignment.Record.NextInput = strings.TrimSpace(wordsOfPeople(t, *record) + "\n\n" + record.NextInput)
	if stack, exists := ledger.Stacks[t.Loop.Name]; exists && t.Stacks() {
		assignment.Stack = atBranchTip(t, stack)
	} else if sibling, found := lastProposedSibling(t, *record); found && !record.Target.Live() {
		assignment.Stack = atBranchTip(t, sibling)
	}
	if parent := t.Record(record.Parent); parent != nil {
		assignment.PartOfIssue = parent.Issue != nil
	}
	if record.Target.Live() {
		return asFollowUp(t, assignment), nil
	}
	return assignment, nil
}

// claimRecord readies an item's record for a beat's work.
func claimRecord(t turn.Turn, entry queue.Entry, trigger string) (*spine.Record, error) {
	record, err := currentRecord(t, entry)
	if err != nil {
		return nil, err
	}
	if err := ApplyEvent(t, record, item.Event{Kind: item.Claimed}); err != nil {
		return nil, err
	}
	startsRound := t.Loop.IsRecurring() && record.Attempts+record.CappedBeats == 0 && !record.Target.Live()
	if startsRound {
		record.Spend = budget.Spend{}
	}
	record.Title = turn.Shorten(entry.Title)
	record.Owner = t.Loop.Engine.Name
	record.Trigger = cmp.Or(trigger, "cli")
	if record.Target.Live() {
		takeFeedback(t, record)
	}
	return record, nil
}

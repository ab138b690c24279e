package steer

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// applyToItem carries out approve, retry or skip.
func applyToItem(t turn.Turn, c Command) (id string, err error) {
	if c.Item == "" {
		c.Item, err = impliedItem(t, c.Verb)
		if err != nil {
			return "", err
		}
	}
	t = queue.LoopOf(t, c.Item)
	entry, err := findEntry(t, c)
	if err != nil {
		return "", err
	}
	if c.Verb == Retry && entry.IsBlockedByItsFile() {
		return "", fmt.Errorf("%s %s; a retry cannot start it, but a change in that file will", entry.ID, entry.Blocked)
	}
	contract := t.Contract()
	if contract != nil && contract.Ended != "" {
		return "", fmt.Errorf("the contract has ended as %s, which is final; scaffold a new one", contract.Ended)
	}
	if contract != nil && c.Verb == Retry {
		contract.Reopen(entry.ID)
	}
	record := t.EnsureRecord(entry.ID, entry.Title)
	if entry.Due == item.GoalChanged && c.Verb != Approve {
		if err := decide.ApplyEvent(t, record, item.Event{Kind: entry.Due}); err != nil {
			return "", err
		}
		record.Title = turn.Shorten(entry.Title)
	}
	switch c.Verb {
	case Approve:
		err = approve(t, record, c)
	case Retry:
		err = retry(t, record, c)
	default:
		err = skip(t, record, c)
	}
	if err != nil {
		return "", err
	}
	return record.ID, nil
}

// impliedItem gives the one item that a command with no id can mean.
func impliedItem(t turn.Turn, verb Verb) (string, error) {
	var status spine.Status
	switch verb {
	case Approve:
		status = item.AwaitingApproval
	case Retry:
		status = spine.Blocked
	default:
		return "", fmt.Errorf("name the item, like: loopbeat %s ID; loopbeat status lists them", verb)
	}
	var ids []string
	for _, candidate := range t.Candidates() {
		for _, entry := range queue.List(candidate) {
			if entry.Status == status {
				ids = append(ids, entry.ID)
			}
		}
	}
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("no item %s; loopbeat status says where each stands", queue.Describe(status))
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("more than one item %s; name one, like: loopbeat %s %s", queue.Describe(status), verb, ids[0])
}

// findEntry finds the item that a command names, and gives it an id if it has none.
func findEntry(t turn.Turn, c Command) (queue.Entry, error) {
	entry, err := queue.Find(t, c.Item)
	if err != nil || entry.ID != "" {
		return entry, err
	}
	if c.Verb == Approve {
		title := turn.Shorten(entry.Title)
		return entry, fmt.Errorf("%q has not asked for approval; an approval must follow the request", title)
	}
	entry.ID = queue.IDForWords(t, c.Item)
	t.State().SetIDs(map[int]string{entry.Line: entry.ID})
	return entry, nil
}

func approve(t turn.Turn, record *spine.Record, c Command) error {
	request := record.Approval
	switch {
	case item.WasApprovedAt(*record, c.At):
		return nil
	case request == nil || record.Status != item.AwaitingApproval:
		return fmt.Errorf("%s is %s and has not asked for approval; an approval must follow the request",
			record.ID, record.Status)
	case c.At.Before(request.Asked):
		return fmt.Errorf("%s asked at %s, after this approval was given; look at the request and approve again",
			record.ID, request.Asked.Format(time.RFC3339))
	}
	return decide.ApplyEvent(t, record, item.Event{Kind: item.Approved, By: c.By, At: c.At})
}

func retry(t turn.Turn, record *spine.Record, c Command) error {
	decide.ClearRedBase(t)
	return decide.ApplyEvent(t, record, item.Event{Kind: item.Retried, By: c.By, At: c.At, Note: c.Text})
}

func skip(t turn.Turn, record *spine.Record, c Command) error {
	target := record.Target
	dropsWork := target.Live() && !target.WithoutPull && !hasPull(t, target.Series)
	if dropsWork {
		maps.DeleteFunc(t.Ledger().Stacks, func(_ string, stack spine.Target) bool {
			return stack.Commit == target.Commit
		})
	}
	skipped := item.Event{Kind: item.Skipped, By: c.By, At: c.At, Until: c.Until, DropsWork: dropsWork}
	return decide.ApplyEvent(t, record, skipped)
}

// hasPull asks every item of a series, since one that was stacked a moment ago has not recorded the number yet.
func hasPull(t turn.Turn, series string) bool {
	if t.Facts.Pulls[series].Number != 0 {
		return true
	}
	return slices.ContainsFunc(t.Ledger().Items, func(record spine.Record) bool {
		return record.Target.Series == series && record.Target.PullRequest != 0
	})
}

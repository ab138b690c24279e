package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

// Verb is a way of steering the loop.
type Verb string

// The verbs.
const (
	Add     Verb = "add"
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Approve Verb = "approve"
	Retry   Verb = "retry"
	Skip    Verb = "skip"
)

// Command is a person's instruction, wherever it was given.
type Command struct {
	Verb  Verb
	Item  string // an id, or words of a title
	Text  string // the new item, the reason for a pause, or a note for the retry
	Until time.Time
	By    string
	At    time.Time
}

// Done says in words what the command did.
func (c Command) Done(id string) string {
	text := strings.TrimSpace(map[Verb]string{
		Add: "Added", Pause: "Paused the loop", Resume: "Cleared the pause", Approve: "Approved", Retry: "Reopened", Skip: "Skipped",
	}[c.Verb] + " " + id)
	if !c.Until.IsZero() {
		text += " until " + c.Until.Format(time.RFC3339)
	}
	return text
}

// Apply carries out a command, and gives the id of the item that it concerned.
// Applying it again changes nothing.
func (t Turn) Apply(c Command) (id string, err error) {
	if !c.Until.IsZero() && !c.Until.After(t.Now) {
		return "", fmt.Errorf("%s has passed; give a time in the future", c.Until.Format(time.RFC3339))
	}
	switch {
	case c.Verb == Add:
		return t.add(c.Text)
	case c.Verb == Pause:
		t.ledger().Pause = &spine.Pause{Reason: spine.Plain(c.Text), By: c.By, At: c.At, Until: c.Until}
		return "", nil
	case c.Verb == Resume:
		t.ledger().Pause = nil
		t.ledger().Streak = 0
		for _, board := range t.Boards() {
			board.lower(selfPaused)
		}
		return "", nil
	case c.Verb == Retry && c.Item == "" && t.ledger().RedBase != nil:
		t.clearRedBase()
		return "", nil
	}
	t, entry, err := t.target(c)
	if err != nil {
		return "", err
	}
	if contract := t.contract(); contract != nil && contract.Ended != "" {
		return "", fmt.Errorf("the contract has ended as %s, which is final; scaffold a new one", contract.Ended)
	} else if contract != nil && c.Verb == Retry {
		contract.Reopen(entry.ID)
	}
	record := t.recordFor(entry.ID, entry.Title)
	if err := map[Verb]func(*spine.Record, Command) error{Approve: t.approve, Retry: t.retry, Skip: t.skip}[c.Verb](record, c); err != nil {
		return "", err
	}
	t.lower(about(record.ID))
	return record.ID, nil
}

func (t Turn) add(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", errors.New(`the item is empty; say what to do, like: loopbeat add "Document the retry flag"`)
	}
	if !t.Loop.HasQueue() {
		return "", fmt.Errorf("the loop %s has a mission or a goal, and no queue; name another with --loop, or see how to start one with loopbeat init --pattern queue", t.Loop.Name)
	}
	if t.contract() != nil {
		return "", errors.New("a contract's task needs a criterion and a verify command; add it to TASKS.json")
	}
	id := cmp.Or(spine.LeadingID(text), t.newID("add"))
	for _, item := range t.State().Items(spine.Queue) {
		if item.ID == id && !item.Done && gist(item.Text) == gist(text) {
			return id, nil
		} else if item.ID == id {
			return "", fmt.Errorf("%s:%d: an item already has the id %s; choose another", cmp.Or(t.Loop.State, t.Spine.Paths.State), item.Line, id)
		}
	}
	if t.record(id) != nil || t.Archived(id) {
		return "", fmt.Errorf("the id %s has been used before; choose another", id)
	}
	t.State().Add(spine.Queue, spine.Item{ID: id, Text: text})
	return id, nil
}

// target finds the item that a command names. Where only one can be meant, it need not be named.
func (t Turn) target(c Command) (_ Turn, entry QueueEntry, err error) {
	if c.Item == "" {
		c.Item, err = t.only(c.Verb)
		if err != nil {
			return t, entry, err
		}
	}
	t = t.Holding(c.Item)
	entry, err = t.find(t.Queue(), c.Item)
	if err == nil && entry.ID == "" {
		if c.Verb == Approve {
			return t, entry, fmt.Errorf("%q has not asked for approval; an approval must follow the request", titleOf(entry.Item))
		}
		entry.ID = t.idFor(c.Item)
		t.State().SetIDs(map[int]string{entry.Line: entry.ID})
	}
	return t, entry, err
}

func (t Turn) approve(record *spine.Record, c Command) error {
	request := record.Approval
	switch {
	case request != nil && request.Decision == "approved" && request.At.Equal(c.At) && record.Status == spine.Open:
		return nil
	case request == nil || record.Status != spine.Paused:
		return fmt.Errorf("%s is %s and has not asked for approval; an approval must follow the request", record.ID, record.Status)
	case c.At.Before(request.Asked):
		return fmt.Errorf("%s asked at %s, after this approval was given; look at the request and approve again", record.ID, request.Asked.Format(time.RFC3339))
	}
	request.Decision = "approved"
	request.By = c.By
	request.At = c.At
	request.Reason = request.Gate + "_accepted"
	record.Status = spine.Open
	if record.Checkpoint != nil {
		record.Checkpoint.Granted = append(record.Checkpoint.Granted, request.Gate)
	}
	return nil
}

func (t Turn) retry(record *spine.Record, c Command) error {
	if tip := t.Facts.Branches[record.Target.Branch]; record.Target.Live() && !t.stacks() && tip != record.Target.Commit {
		return fmt.Errorf("someone has committed to %s, so the loop keeps its hands off it; finish the work there, or close its pull request and retry", record.Target.Branch)
	}
	if record.Status == spine.Paused && record.Checkpoint != nil {
		// What was put up for approval is not wanted, so the next attempt starts afresh.
		record.Checkpoint.Phase = ""
	}
	decline(record, c, "retried")
	record.Status = spine.Open
	record.StopCondition = ""
	record.SkipUntil = time.Time{}
	record.Attempts = 0
	record.Repairs = 0
	record.Steps = 0
	if note := "A maintainer says: " + c.Text; c.Text != "" && !strings.HasPrefix(record.NextInput, note) {
		record.NextInput = strings.TrimSpace(note + "\n\n" + record.NextInput)
	}
	t.clearRedBase()
	return nil
}

func (t Turn) skip(record *spine.Record, c Command) error {
	decline(record, c, "skipped")
	if target := &record.Target; target.Live() && !target.WithoutPull && !t.hasPull(target.Series) {
		target.Ended = true // so that no pull request is opened for it, and nothing waits for one
		maps.DeleteFunc(t.ledger().Stacks, func(_ string, stack spine.Target) bool { return stack.Commit == target.Commit })
	}
	record.Status = spine.Skipped
	record.SkipUntil = c.Until
	record.StopCondition = "skipped by " + c.By
	return nil
}

// hasPull asks every item of a series: one that was stacked a moment ago has not noted the number yet.
func (t Turn) hasPull(series string) bool {
	return t.Facts.Pulls[series].Number != 0 || slices.ContainsFunc(t.ledger().Items, func(r spine.Record) bool {
		return r.Target.Series == series && r.Target.PullRequest != 0
	})
}

func decline(record *spine.Record, c Command, reason string) {
	if request := record.Approval; request != nil && request.Decision == "" {
		request.Decision = "declined"
		request.By = c.By
		request.At = c.At
		request.Reason = reason
	}
}

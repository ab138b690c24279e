// Package steer carries out people's commands, from a terminal or from a comment. Like package decide, it only edits
// a spine in memory.
package steer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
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

var pastTense = map[Verb]string{
	Add:     "Added",
	Pause:   "Paused the loop",
	Resume:  "Cleared the pause",
	Approve: "Approved",
	Retry:   "Gave new attempts to",
	Skip:    "Skipped",
}

// Done says in words what the command did.
func (c Command) Done(t turn.Turn, id string) string {
	if c.Verb == Retry && isProposed(t, id) {
		return "Asked for a follow-up on " + id
	}
	text := strings.TrimSpace(pastTense[c.Verb] + " " + id)
	if !c.Until.IsZero() {
		text += " until " + c.Until.Format(time.RFC3339)
	}
	return text
}

func isProposed(t turn.Turn, id string) bool {
	record := queue.LoopOf(t, id).Record(id)
	return record != nil && record.Target.Live()
}

// StillHeld gives a sentence to follow Done, where the item that was retried still cannot start. Otherwise it gives "".
func (c Command) StillHeld(t turn.Turn, id string) string {
	if c.Verb != Retry || id == "" {
		return ""
	}
	entry, err := queue.Find(queue.LoopOf(t, id), id)
	if err != nil || !entry.IsBlockedByItsFile() {
		return ""
	}
	return " " + inbox.Sentence("It cannot start while it "+entry.Blocked)
}

// Apply carries out a command, and gives the id of the item that it concerned. Applying it again changes nothing.
func Apply(t turn.Turn, c Command) (id string, err error) {
	if !c.Until.IsZero() && !c.Until.After(t.Now) {
		return "", fmt.Errorf("%s has passed; give a time in the future", c.Until.Format(time.RFC3339))
	}
	ledger := t.Ledger()
	switch {
	case c.Verb == Add:
		return add(t, c.Text)
	case c.Verb == Pause:
		ledger.Pause = &spine.Pause{Reason: spine.Plain(c.Text), By: c.By, At: c.At, Until: c.Until}
		return "", nil
	case c.Verb == Resume:
		ledger.Pause = nil
		decide.ForgetFailures(t)
		inbox.ClearEverywhere(t, inbox.SelfPaused)
		return "", nil
	case c.Verb == Retry && c.Item == "" && ledger.RedBase != nil:
		decide.ClearRedBase(t)
		return "", nil
	}
	return applyToItem(t, c)
}

func add(t turn.Turn, text string) (string, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
		return "", errors.New(`the item is empty; say what to do, like: loopbeat add "Document the retry flag"`)
	case !t.Loop.HasQueue():
		return "", fmt.Errorf("the loop %s has a mission or a goal, and no queue; "+
			"name another with --loop, or see how to start one with loopbeat init --pattern queue", t.Loop.Name)
	case t.Contract() != nil:
		return "", errors.New("a contract's task needs a criterion and a verify command; add it to TASKS.json")
	}
	id := cmp.Or(spine.LeadingID(text), t.NewID("add"))
	for _, existing := range t.State().Items(spine.Queue) {
		if existing.ID != id {
			continue
		}
		if !existing.Done && inbox.Gist(existing.Text) == inbox.Gist(text) {
			return id, nil
		}
		file := cmp.Or(t.Loop.State, t.Spine.Paths.State)
		return "", fmt.Errorf("%s:%d: an item already has the id %s; choose another", file, existing.Line, id)
	}
	if t.Record(id) != nil || t.Archived(id) {
		return "", fmt.Errorf("the id %s has been used before; choose another", id)
	}
	t.State().Add(spine.Queue, spine.Item{ID: id, Text: text})
	return id, nil
}

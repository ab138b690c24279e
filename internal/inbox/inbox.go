// Package inbox writes to people in a loop's state file: the program's own entries, an agent's notes,
// and the ties between entries and their issues.
package inbox

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// A Topic names one of the program's own reasons to write to the inbox. An entry's id
// is its topic and a random part, so a condition that returns gets a new entry and issue.
type Topic string

// The topics that are about the whole loop.
const (
	NothingToVerify Topic = "no-verify"
	RedBase         Topic = "red-base"
	ContractEnded   Topic = "ended"
	SelfPaused      Topic = "paused"
)

// About is the topic of an item that needs a person.
func About(id string) Topic { return Topic("item-" + spine.Slug(id)) }

// Matches reports whether an entry is on this topic.
func (topic Topic) Matches(entry spine.Item) bool {
	rest, found := strings.CutPrefix(entry.ID, string(topic)+"-")
	// Entries of earlier versions have no seal.
	isWhole := len(rest) == turn.IDLength+sealLength || len(rest) == turn.IDLength
	return found && isWhole && !strings.Contains(rest, "-")
}

// isProgramsOwn tells the entries that only the condition's end may clear from an agent's notes.
func isProgramsOwn(entry spine.Item) bool { return strings.Contains(entry.ID, "-") }

// Add puts text in the inbox, in place of what the topic had there.
func Add(t turn.Turn, topic Topic, text string) {
	Clear(t, topic)
	id := string(topic) + "-" + t.NewID(string(topic)+text) + seal(text)
	t.State().Add(spine.Inbox, spine.Item{ID: id, Text: text, ByLoop: true})
}

// Has reports whether the inbox has an entry on a topic.
func Has(t turn.Turn, topic Topic) bool {
	return slices.ContainsFunc(t.State().Items(spine.Inbox), func(entry spine.Item) bool {
		wasDismissed := entry.Done && isAnswered(entry)
		return topic.Matches(entry) && !wasDismissed
	})
}

// Clear removes a topic's entries. One that a person has answered is only ticked.
func Clear(t turn.Turn, topic Topic) {
	for _, entry := range t.State().Items(spine.Inbox) {
		if topic.Matches(entry) {
			dismiss(t, entry)
		}
	}
}

// ClearEverywhere removes a topic's entries from every loop's state file.
func ClearEverywhere(t turn.Turn, topic Topic) {
	for _, owner := range t.PerStateFile() {
		Clear(owner, topic)
	}
}

// Entries gives the entries of the loop's inbox that have an id. Of two with one id, an open one counts.
func Entries(t turn.Turn) map[string]spine.Item {
	entries := map[string]spine.Item{}
	for _, entry := range t.State().Items(spine.Inbox) {
		earlier, found := entries[entry.ID]
		if entry.ID != "" && (!found || earlier.Done) {
			entries[entry.ID] = entry
		}
	}
	return entries
}

// AskedAbout gives the item whose open question an entry holds, or the zero record.
func AskedAbout(t turn.Turn, entry spine.Item) spine.Record {
	for _, record := range t.Ledger().Items {
		if record.Question != nil && t.Shares(record.Key) && About(record.ID).Matches(entry) {
			return record
		}
	}
	return spine.Record{}
}

// AddForItem tells people why an item is blocked or awaits approval, and what they can do.
func AddForItem(t turn.Turn, record spine.Record, why string) {
	what := "is blocked: " + Sentence(why)
	if record.Status == item.AwaitingApproval {
		what = "needs approval: " + Sentence(why) + whereToLook(record.Checkpoint)
	}
	text := record.ID + " " + what + " " + NextStep(t, record)
	// The title leads, since an id says nothing in a list of notifications.
	if record.Title != "" && !strings.Contains(what, record.Title) {
		text = textfile.Cut(record.Title, 60) + " — " + text
	}
	Add(t, About(record.ID), text)
}

func whereToLook(kept *spine.Checkpoint) string {
	switch {
	case kept == nil:
		return ""
	case kept.Branch != "":
		return " The work is on the branch " + kept.Branch + "."
	case kept.Plan != "":
		return " The plan is in " + kept.Plan + "."
	}
	return ""
}

// NextStep says what a person can do for an item that waits for one, or gives "".
func NextStep(t turn.Turn, record spine.Record) string {
	switch record.Status {
	case item.AwaitingApproval:
		return "To go on: " + HowTo(t, "approve "+record.ID)
	case spine.Blocked:
		return "To try again: " + HowTo(t, "retry "+record.ID) + " (add --note TEXT to tell the agent more)"
	}
	return ""
}

// HowTo says where a person can give a command.
func HowTo(t turn.Turn, command string) string {
	if t.Facts.HasIssues {
		return "comment /loop " + command + ", or run loopbeat " + command
	}
	return "run loopbeat " + command
}

// Sentence ends a text with one full stop, unless it is a question or was cut.
func Sentence(text string) string {
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, "…") {
		return text
	}
	return strings.TrimRight(text, ". ") + "."
}

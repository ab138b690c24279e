package decide

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// A topic names one of the program's own reasons to write to the inbox. An entry's id
// is its topic and a random part, so a condition that returns gets a new entry and issue.
type topic string

const (
	nothingToVerify topic = "no-verify"
	redBase         topic = "red-base"
	contractEnded   topic = "ended"
	selfPaused      topic = "paused"
)

func about(id string) topic { return topic("item-" + spine.Slug(id)) }

func (topic topic) has(entry spine.Item) bool {
	rest, found := strings.CutPrefix(entry.ID, string(topic)+"-")
	return found && len(rest) == idLength
}

// isProgramsOwn tells the entries that only the condition's end may clear from an agent's notes.
func isProgramsOwn(entry spine.Item) bool { return strings.Contains(entry.ID, "-") }

// raise puts text in the inbox, in place of what the topic had there.
func (t Turn) raise(topic topic, text string) {
	t.lower(topic)
	t.State().Add(spine.Inbox, spine.Item{ID: string(topic) + "-" + t.newID(string(topic)+text), Text: text, ByLoop: true})
}

func (t Turn) raised(topic topic) bool {
	return slices.ContainsFunc(t.State().Items(spine.Inbox), topic.has)
}

func (t Turn) lower(topic topic) {
	for _, entry := range t.State().Items(spine.Inbox) {
		if topic.has(entry) {
			t.State().Remove(entry.ID)
		}
	}
}

// block hands an item to a person.
func (t Turn) block(record *spine.Record, why string) {
	record.Status, record.StopCondition = spine.Blocked, textfile.Cut(why, noteLength)
	t.escalate(record, "is blocked: "+sentence(record.StopCondition))
}

// ask parks an item until a person approves.
func (t Turn) ask(record *spine.Record, gate, covers, why string) {
	record.Status = spine.Paused
	record.Approval = &spine.Approval{Gate: gate, Covers: covers, Asked: t.Now}
	why = sentence(textfile.Cut(why, noteLength))
	if at := record.Checkpoint; at != nil && at.Branch != "" {
		why += " The work is on the branch " + at.Branch + "."
	} else if at != nil && at.Plan != "" {
		why += " The plan is in " + at.Plan + "."
	}
	t.escalate(record, "needs approval: "+why)
}

// escalate leads with the item's title, since an id says nothing in a list of notifications.
func (t Turn) escalate(record *spine.Record, what string) {
	text := record.ID + " " + what + " " + t.wayOn(*record)
	if record.Title != "" && !strings.Contains(what, record.Title) {
		text = textfile.Cut(record.Title, 60) + " — " + text
	}
	t.raise(about(record.ID), text)
}

// wayOn says what a person can do for an item that waits for one.
func (t Turn) wayOn(record spine.Record) string {
	return map[spine.Status]string{
		spine.Paused:  "To go on: " + t.howTo(Approve, record.ID),
		spine.Blocked: "To try again: " + t.howTo(Retry, record.ID) + " (add --note TEXT to tell the agent more)",
	}[record.Status]
}

// Advice says what a person can do after a beat, or gives "".
func (t Turn) Advice(outcome spine.Outcome, item string) string {
	t = t.Holding(item)
	record := t.record(item)
	pause := t.ledger().Pause
	switch {
	case pause != nil && (pause.Until.IsZero() || t.Now.Before(pause.Until)):
		return "To end the pause: " + t.howTo(Resume, "")
	case outcome == spine.OverBudget && item == "":
		return "To go on: raise that cap, or wait. A day ends at 00:00 UTC, and a week is the last seven days"
	case record == nil:
		return ""
	case outcome == spine.Proposed && record.Target.WithoutPull:
		return "To take the work: review and merge the branch " + record.Target.Branch
	}
	return t.wayOn(*record)
}

func (t Turn) howTo(verb Verb, id string) string {
	command := strings.TrimSpace(string(verb) + " " + id)
	if t.Facts.HasIssues {
		return "comment /loop " + command + ", or run loopbeat " + command
	}
	return "run loopbeat " + command
}

func sentence(text string) string {
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, "…") {
		return text
	}
	return strings.TrimRight(text, ". ") + "."
}

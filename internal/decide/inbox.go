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
	t.raise(about(record.ID), record.ID+" is blocked: "+sentence(record.StopCondition)+" To try again: "+t.howTo(Retry, record.ID))
}

// ask parks an item until a person approves.
func (t Turn) ask(record *spine.Record, gate, covers, why string) {
	record.Status, record.Approval = spine.Paused, &spine.Approval{Gate: gate, Covers: covers, Asked: t.Now}
	t.raise(about(record.ID), record.ID+" needs approval: "+sentence(textfile.Cut(why, noteLength))+" To go on: "+t.howTo(Approve, record.ID))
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

package decide

import (
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Notes are what an agent wants remembered. They are its only way into the spine.
type Notes = handoff.Notes

const (
	noteLength    = 400 // characters
	notesAtOnce   = 30  // unfinished, in each section
	proposedItems = "item"
)

// remember takes in notes as plain text, deduplicated and bounded.
func (t Turn) remember(notes Notes, from string) {
	for _, section := range []spine.Section{spine.Inbox, spine.Watch} {
		for _, entry := range t.State().Items(section) {
			if MayResolve(entry) && slices.Contains(notes.Resolved, entry.ID) {
				t.State().Remove(entry.ID)
			}
		}
	}
	t.note(spine.Lessons, notes.Lessons)
	t.note(spine.Inbox, notes.Escalations)
	if t.Spine.Contract != nil { // its tasks are policy, so only a person adds one
		notes.Watch = slices.Concat(notes.Watch, notes.Queue)
		notes.Queue = nil
	}
	t.note(spine.Watch, notes.Watch)
	if !t.Loop.HasQueue() {
		t = t.As(t.Loops[0].Name)
	}
	for _, item := range t.note(spine.Queue, notes.Queue) {
		record := t.recordFor(item.ID, item.Text)
		record.Trigger = "agent"
		t.ask(record, proposedItems, item.ID, "the agent proposed it while working on "+from+": "+item.Text)
	}
}

// notesPerBeat bounds each section. Findings are a recurring loop's whole purpose, so it may add more.
func (t Turn) notesPerBeat() int {
	if t.Loop.Recurs() {
		return 15
	}
	return 5
}

// MayResolve reports whether an agent may clear an entry: only one that an agent wrote.
func MayResolve(entry spine.Item) bool { return entry.ByLoop && !entry.Done && !isProgramsOwn(entry) }

// note adds the texts that the section does not have, and gives them. When it is full,
// the oldest lesson makes way; elsewhere people have to act first.
func (t Turn) note(section spine.Section, texts []string) (added []spine.Item) {
	var own, known []spine.Item
	seen := map[string]bool{"": true}
	for _, entry := range t.State().Items(section) {
		// A finding that a person has ticked is not raised again by the next run.
		if !entry.Done || section == spine.Queue || t.Loop.Recurs() {
			seen[gist(entry.Text)] = true
		}
		if MayResolve(entry) {
			own = append(own, entry)
		}
		if entry.ByLoop && !isProgramsOwn(entry) {
			known = append(known, entry)
		}
	}
	if t.Loop.Recurs() {
		texts = news(texts, known)
	}
	for _, text := range texts {
		text = spine.Plain(textfile.Cut(strings.TrimSpace(text), noteLength))
		if seen[gist(text)] || len(added) == t.notesPerBeat() || len(own) >= notesAtOnce && section != spine.Lessons {
			continue
		}
		if len(own) >= notesAtOnce {
			t.State().Remove(own[0].ID)
			own = own[1:]
		}
		item := spine.Item{ID: t.newID(string(section) + text), Text: text, ByLoop: true}
		t.State().Add(section, item)
		seen[gist(text)] = true
		own = append(own, item)
		added = append(added, item)
	}
	return added
}

// gist is the same for texts that differ only in case, spacing and punctuation.
func gist(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

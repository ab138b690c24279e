package inbox

import (
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// MostOpenNotes bounds the unfinished notes of agents in each section.
const MostOpenNotes = 30

// MayResolve reports whether an agent may clear an entry: only one that an agent wrote.
func MayResolve(entry spine.Item) bool { return isAgentsNote(entry) && !entry.Done }

func isAgentsNote(entry spine.Item) bool { return entry.ByLoop && !isProgramsOwn(entry) }

// Resolve removes the entries with these ids, where an agent may.
func Resolve(t turn.Turn, ids []string) {
	for _, section := range []spine.Section{spine.Inbox, spine.Watch} {
		for _, entry := range t.State().Items(section) {
			if MayResolve(entry) && slices.Contains(ids, entry.ID) {
				dismiss(t, entry)
			}
		}
	}
}

// AddNotes adds, as plain text, the notes that a section does not have yet, and gives them.
// When the section is full, the oldest lesson makes way. Elsewhere people have to act first.
func AddNotes(t turn.Turn, section spine.Section, texts []string) []spine.Item {
	var open, earlier, added []spine.Item
	seen := map[string]bool{"": true}
	for _, entry := range t.State().Items(section) {
		// A finding that a person has ticked is not added again by a mission's next run.
		if !entry.Done || section == spine.Queue || t.Loop.IsRecurring() {
			seen[Gist(entry.Text)] = true
		}
		if MayResolve(entry) {
			open = append(open, entry)
		}
		if isAgentsNote(entry) {
			earlier = append(earlier, entry)
		}
	}
	if t.Loop.IsRecurring() {
		texts = dropRepeats(texts, earlier)
	}
	for _, text := range texts {
		text = spine.Plain(turn.Shorten(strings.TrimSpace(text)))
		isFull := len(open) >= MostOpenNotes
		if len(added) == notesPerBeat(t) || isFull && section != spine.Lessons {
			break
		}
		if seen[Gist(text)] {
			continue
		}
		if isFull {
			dismiss(t, open[0])
			open = open[1:]
		}
		note := spine.Item{ID: t.NewID(string(section) + text), Text: text, ByLoop: true}
		t.State().Add(section, note)
		seen[Gist(text)] = true
		open = append(open, note)
		added = append(added, note)
	}
	return added
}

// notesPerBeat bounds each section. Findings are a mission's whole purpose, so it may add more.
func notesPerBeat(t turn.Turn) int {
	if t.Loop.IsRecurring() {
		return 15
	}
	return 5
}

// Gist is the same for texts that differ only in case, spacing and punctuation.
func Gist(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

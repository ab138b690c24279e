package inbox

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// People answer a question by writing in or under its entry. Such an entry is theirs from then on:
// the loop ticks it instead of removing it, and shows it to the agent.

// sealLength is the length of the digest of an entry's text that ends its id, and shows whether the text was edited.
const sealLength = 4

// seal goes by letters and digits alone, so that a formatter's changes are no edit.
func seal(text string) string { return turn.Digest(Gist(spine.Plain(text)))[:sealLength] }

// isAnswered reports whether a person has added to an entry that the loop wrote on one line.
func isAnswered(entry spine.Item) bool {
	suffix := entry.ID[strings.LastIndex(entry.ID, "-")+1:]
	if isProgramsOwn(entry) && len(suffix) == turn.IDLength+sealLength {
		return turn.Digest(Gist(entry.Text))[:sealLength] != suffix[turn.IDLength:]
	}
	return strings.Contains(entry.Text, "\n")
}

// dismiss removes an entry of the loop's, or only ticks it if that would delete a person's words.
func dismiss(t turn.Turn, entry spine.Item) {
	if isAnswered(entry) {
		t.State().Tick(entry.ID)
	} else {
		t.State().Remove(entry.ID)
	}
}

// Answers gives the entries about an item that a person has added to, each with its question, or "".
func Answers(t turn.Turn, itemID string) string {
	var texts []string
	for _, entry := range t.State().Items(spine.Inbox) {
		if About(itemID).Matches(entry) && isAnswered(entry) {
			texts = append(texts, entry.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

package queue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// LoopOf narrows a turn to the loop that has an item. If none has, the turn stays as it is.
func LoopOf(t turn.Turn, name string) turn.Turn {
	idForWords := IDForWords(t, name)
	byID := func(item Wanted) bool { return item.ID == name || item.ID == idForWords }
	byWords := func(item Wanted) bool { return item.ID == "" && !item.Done && hasWords(item.Title, name) }
	for _, isMeant := range []func(Wanted) bool{byID, byWords} {
		for _, candidate := range t.Candidates() {
			if slices.ContainsFunc(Items(candidate), isMeant) {
				return candidate
			}
		}
	}
	return t
}

// IDForWords is the id that a command gives to an item which it named by words, and by which it knows it again.
func IDForWords(t turn.Turn, words string) string { return t.NewID("named " + words) }

// Find gives the item that a person means: by its id or, while it has none, by words that only its title has.
func Find(t turn.Turn, name string) (Entry, error) {
	idForWords := IDForWords(t, name)
	var byWords, byWholeTitle []Entry
	for _, entry := range List(t) {
		if entry.ID == name || entry.ID == idForWords {
			return entry, nil
		}
		if entry.ID != "" || !hasWords(entry.Title, name) {
			continue
		}
		byWords = append(byWords, entry)
		if hasWords(name, entry.Title) {
			byWholeTitle = append(byWholeTitle, entry)
		}
	}
	record := t.Record(name)
	if record != nil && record.Status == spine.Done || t.Archived(name) {
		return Entry{}, fmt.Errorf("%s is done; add a new item for more work", name)
	}
	meant := byWords
	if len(byWholeTitle) > 0 {
		meant = byWholeTitle
	}
	switch len(meant) {
	case 0:
		return Entry{}, fmt.Errorf("no unfinished item has the id %q; %s", name, suggest(t, name))
	case 1:
		return meant[0], nil
	}
	return Entry{}, fmt.Errorf("%d items have the words %q, such as %q and %q; give more of the title",
		len(meant), name, turn.Shorten(meant[0].Title), turn.Shorten(meant[1].Title))
}

// suggest knows an item by a slip in its id, the number of its issue or pull request, or words of its title.
func suggest(t turn.Turn, name string) string {
	var ids, meant []string
	someLackID := false
	for _, candidate := range t.Candidates() {
		for _, entry := range List(candidate) {
			if entry.ID == "" {
				someLackID = true
			} else {
				ids = append(ids, entry.ID)
			}
			if hasNumber(entry, strings.TrimPrefix(name, "#")) || hasWords(entry.Title, name) {
				meant = append(meant, entry.ID)
			}
		}
	}
	id := spine.Nearest(name, ids)
	if len(meant) == 1 && meant[0] != "" {
		id = meant[0]
	}
	switch {
	case id != "":
		return fmt.Sprintf("did you mean %q?", id)
	case someLackID:
		return "loopbeat status lists them, and one that has no id yet goes by words of its title"
	}
	return "loopbeat status lists them"
}

func hasNumber(entry Entry, number string) bool {
	pull := entry.Record.Target.PullRequest
	return entry.ID == turn.IssuePrefix+number || pull != 0 && strconv.Itoa(pull) == number
}

// hasWords reports whether a title has these whole words in a row, whatever their case and punctuation.
func hasWords(title, words string) bool {
	wanted := onlyWords(words)
	return wanted != "" && strings.Contains(" "+onlyWords(title)+" ", " "+wanted+" ")
}

func onlyWords(text string) string {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), isSeparator), " ")
}

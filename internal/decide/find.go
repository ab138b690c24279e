package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/spine"
)

// Holding narrows the turn to the loop that has an item. If none has, it stays as it is.
func (t Turn) Holding(name string) Turn {
	byID := func(item spine.Item) bool { return item.ID == name || item.ID == t.idFor(name) }
	byWords := func(item spine.Item) bool { return item.ID == "" && !item.Done && hasWords(item.Title, name) }
	for _, named := range []func(spine.Item) bool{byID, byWords} {
		for _, turn := range t.Rota() {
			if slices.ContainsFunc(turn.items(), named) {
				return turn
			}
		}
	}
	return t
}

// idFor is the id that a command gives to an item which it named by words, and by which it knows it again.
func (t Turn) idFor(words string) string { return t.newID("named " + words) }

// find gives the item that a person means: by its id or, while it has none, by words that only its title has.
func (t Turn) find(queue []QueueEntry, name string) (QueueEntry, error) {
	if i := slices.IndexFunc(queue, func(e QueueEntry) bool { return e.ID == name || e.ID == t.idFor(name) }); i >= 0 {
		return queue[i], nil
	}
	if record := t.record(name); record != nil && record.Status == spine.Done || t.Archived(name) {
		return QueueEntry{}, fmt.Errorf("%s is done; add a new item for more work", name)
	}
	meant := slices.DeleteFunc(slices.Clone(queue), func(e QueueEntry) bool { return e.ID != "" || !hasWords(e.Title, name) })
	if whole := slices.DeleteFunc(slices.Clone(meant), func(e QueueEntry) bool { return !hasWords(name, e.Title) }); len(whole) > 0 {
		meant = whole
	}
	switch len(meant) {
	case 0:
		return QueueEntry{}, fmt.Errorf("no unfinished item has the id %q; %s", name, t.suggest(name))
	case 1:
		return meant[0], nil
	}
	return QueueEntry{}, fmt.Errorf("%d items have the words %q, such as %q and %q; give more of the title",
		len(meant), name, titleOf(meant[0].Item), titleOf(meant[1].Item))
}

// suggest knows an item by a slip in its id, the number of its issue or pull request, or words of its title.
func (t Turn) suggest(name string) string {
	var ids, meant []string
	number := strings.TrimPrefix(name, "#")
	for _, turn := range t.Rota() {
		for _, e := range turn.Queue() {
			ids = append(ids, e.ID)
			pull := e.Record.Target.PullRequest
			if e.ID == issuePrefix+number || pull != 0 && fmt.Sprint(pull) == number || hasWords(e.Title, name) {
				meant = append(meant, e.ID)
			}
		}
	}
	if len(meant) != 1 {
		meant = nil
	}
	if id := cmp.Or(append(meant, spine.Nearest(name, slices.DeleteFunc(slices.Clone(ids), isEmpty)))...); id != "" {
		return fmt.Sprintf("did you mean %q?", id)
	}
	if slices.ContainsFunc(ids, isEmpty) {
		return "loopbeat status lists them, and one that has no id yet goes by words of its title"
	}
	return "loopbeat status lists them"
}

func isEmpty(text string) bool { return text == "" }

// hasWords reports whether a title has these whole words in a row, whatever their case and punctuation.
func hasWords(title, words string) bool {
	plain := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), " ") + " "
	}
	return plain(words) != "  " && strings.Contains(plain(title), plain(words))
}

// only gives the one item that a command with no id can mean.
func (t Turn) only(verb Verb) (string, error) {
	status, implied := map[Verb]spine.Status{Approve: spine.Paused, Retry: spine.Blocked}[verb]
	var ids []string
	for _, turn := range t.Rota() {
		for _, entry := range turn.Queue() {
			if entry.Status == status {
				ids = append(ids, entry.ID)
			}
		}
	}
	switch {
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) > 1:
		return "", fmt.Errorf("more than one item %s; name one, like: loopbeat %s %s", standing(status), verb, ids[0])
	case implied:
		return "", fmt.Errorf("no item %s; loopbeat status says where each stands", standing(status))
	}
	return "", fmt.Errorf("name the item, like: loopbeat %s ID; loopbeat status lists them", verb)
}

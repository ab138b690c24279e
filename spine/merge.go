package spine

import (
	"bytes"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/merge"
)

// MergeState joins two versions of a state file item by item, by splicing theirs into ours.
// Where both changed one text it keeps both, and gives the conflict as an entry for the inbox.
func MergeState(ancestor, ours, theirs []byte) (merged []byte, conflicts []Item) {
	return Encoding("").mergeState(ancestor, ours, theirs)
}

// MergeState is the function MergeState for files that may be in this encoding. It puts the conflicts in the inbox.
func (e Encoding) MergeState(ancestor, ours, theirs []byte) []byte {
	return e.escalate(e.mergeState(ancestor, ours, theirs))
}

// MergeAncestors is MergeState for two versions whose conflicts nobody needs to hear of.
func (e Encoding) MergeAncestors(ancestor, ours, theirs []byte) []byte {
	merged, _ := e.mergeState(ancestor, ours, theirs)
	return merged
}

func (e Encoding) mergeState(ancestor, ours, theirs []byte) (merged []byte, conflicts []Item) {
	switch {
	case bytes.Equal(theirs, ancestor), bytes.Equal(theirs, ours):
		return ours, nil
	case bytes.Equal(ours, ancestor):
		return theirs, nil
	}
	merged, found := merge.Versions(e.mergeSource(ancestor), e.mergeSource(ours), e.mergeSource(theirs), markItem)
	for _, conflict := range found {
		conflicts = append(conflicts, Item{ID: conflict.ID, Text: conflict.Text, ByLoop: true})
	}
	return merged, conflicts
}

func (e Encoding) mergeSource(raw []byte) merge.Source {
	codec := e.codec().KeepingInvalid() // lines are copied from one version to another
	lines := markdown.Scan(codec.Decode(raw))
	state := &State{source: &source{}, layout: DotLoop}
	state.parse(codec.Open(raw), lines)
	return merge.Source{
		File:  state.file,
		Lines: lines,
		Item: func(line markdown.Line) (merge.Item, bool) {
			item := state.byLine[line.Number]
			if item == nil {
				return merge.Item{}, false
			}
			return merge.Item{ID: item.ID, Section: string(item.Section), Done: item.Done, Last: item.last}, true
		},
		Header: func(line markdown.Line) string { return string(fieldOf(line)) },
	}
}

// Escalate adds to a state file's inbox those of the entries that it does not have.
func Escalate(file []byte, entries []Item) []byte { return Encoding("").escalate(file, entries) }

func (e Encoding) escalate(file []byte, entries []Item) []byte {
	state := newState(newSource("", file, e), DotLoop)
	for _, entry := range entries {
		if state.byID[entry.ID] == nil {
			state.Add(Inbox, entry)
		}
	}
	return state.file.Bytes()
}

// markItem is a merge.Marker.
func markItem(text string, isRow bool, id string, done bool) string {
	// With a byte-order mark in front, the text is taken as it is, whatever it starts with.
	file := textfile.Encoding{}.KeepingInvalid().Open([]byte("\ufeff" + text + "\n"))
	s := State{file: file}
	e := &entry{first: file.Next(nil), last: file.Last(), row: isRow}
	s.reread(e)
	if e.ID == "" && id != "" {
		s.setID(e, id)
	}
	if done {
		s.tick(e, s.scan(e)[0])
	} else if e.Done {
		return unticked(e.first.Text())
	}
	return e.first.Text()
}

func unticked(line string) string {
	for _, tick := range [][2]string{{"[x]", "[ ]"}, {"[X]", "[ ]"}, {"☑", "☐"}, {"✅", "☐"}} {
		if strings.Contains(line, tick[0]) {
			return strings.Replace(line, tick[0], tick[1], 1)
		}
	}
	return strings.Replace(line, "~~", "", 2)
}

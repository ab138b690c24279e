// Package merge joins two versions of a state file item by item, given the version that both came from.
package merge

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// Source is one version of a state file, as its reader found it.
type Source struct {
	File   *textfile.File
	Lines  []markdown.Line
	Item   func(line markdown.Line) (Item, bool) // the item that starts on a line
	Header func(line markdown.Line) string       // the name of the header field that a line is, or ""
}

// Item is as much of an item as a merge needs.
type Item struct {
	ID      string
	Section string
	Done    bool
	Last    *textfile.Line
}

// Conflict tells a person of a text that both sides changed.
type Conflict struct{ ID, Text string }

// Marker gives the first line of an item's text with its tick as told, and with the id if it had none.
type Marker func(text string, isRow bool, id string, done bool) string

// Versions splices theirs into the file of ours. Where both changed one text it keeps both, and gives a conflict.
func Versions(ancestor, ours, theirs Source, mark Marker) ([]byte, []Conflict) {
	m := merger{ancestor: splitVersion(ancestor), ours: splitVersion(ours), theirs: splitVersion(theirs), mark: mark}
	m.join()
	for _, t := range m.matches {
		m.resolve(t)
	}
	return m.ours.rewrite(m.arrange()), m.conflicts
}

type merger struct {
	ancestor, ours, theirs *version
	matches                []*match
	conflicts              []Conflict
	mark                   Marker
}

// match is one block through the three versions. It is nil in those that lack it.
type match struct {
	ancestor, ours, theirs *block

	kept  []*block // none if it was removed, and two after a conflict
	under *match   // the heading that it ends up under
}

func (m *merger) resolve(t *match) {
	switch {
	case t.ours != nil && t.theirs != nil:
		t.kept = m.both(t.ancestor, t.ours, t.theirs)
	case t.ancestor == nil:
		t.kept = []*block{t.some()}
	case t.some() != t.ancestor && t.some().words != t.ancestor.words && t.some().field == "":
		t.kept = []*block{t.some()}
		m.conflict(t.some(),
			"was removed on one branch and changed on the other. It is kept; remove it again if it is not wanted.")
	}
	t.under = pick(t.ancestor, t.ours, t.theirs, func(b *block) *match { return b.heading.match }).heading.match
}

func (t *match) some() *block { return cmp.Or(t.ours, t.theirs, t.ancestor) }

// pick gives theirs if only that has changed in some respect, and otherwise the first version that there is.
func pick[T comparable](ancestor, ours, theirs *block, respect func(*block) T) *block {
	inAll := ancestor != nil && ours != nil && theirs != nil
	if inAll && respect(ours) == respect(ancestor) && respect(theirs) != respect(ancestor) {
		return theirs
	}
	return cmp.Or(ours, theirs, ancestor)
}

// both merges a block that neither side removed.
// Its first line, its other lines, its tick and its id change independently.
func (m *merger) both(ancestor, ours, theirs *block) []*block {
	clash := func(part func(*block) string) bool {
		bothChanged := ancestor == nil || part(ours) != part(ancestor) && part(theirs) != part(ancestor)
		return bothChanged && part(ours) != part(theirs)
	}
	if ours.field == "" && (clash((*block).lead) || clash((*block).details)) {
		// With one id between them, the loop works on neither until a person has chosen.
		id := cmp.Or(ours.ID, theirs.ID, "both-"+digest(ours.words))
		m.conflict(ours, "was changed on both branches. Both texts are kept; remove the one that is not wanted.")
		return []*block{m.marked(ours, id, ours.Done), m.marked(theirs, id, theirs.Done)}
	}
	done := pick(ancestor, ours, theirs, func(b *block) bool { return b.Done }).Done || ancestor == nil && theirs.Done
	merged := *pick(ancestor, ours, theirs, func(b *block) string { return b.lines[0] })
	if worded := pick(ancestor, ours, theirs, (*block).lead); worded.lead() != merged.lead() {
		merged = *worded
	}
	details := pick(ancestor, ours, theirs, func(b *block) string { return strings.Join(b.lines[1:], "\n") })
	if worded := pick(ancestor, ours, theirs, (*block).details); worded.details() != details.details() {
		details = worded
	}
	merged.lines = slices.Concat(merged.lines[:1], details.lines[1:])
	spaced := pick(ancestor, ours, theirs, func(b *block) int { return len(b.gap) })
	merged.gap = spaced.gap
	merged.afterItem = spaced.afterItem
	return []*block{m.marked(&merged, cmp.Or(ours.ID, theirs.ID), done)}
}

func (m *merger) conflict(b *block, what string) {
	name := cmp.Or(b.ID, "“"+textfile.Cut(b.lead(), 60)+"”")
	m.conflicts = append(m.conflicts, Conflict{
		ID:   "conflict-" + digest(b.match.ours.text()+"\x00"+b.match.theirs.text()),
		Text: "In the state file, " + name + " " + what,
	})
}

func digest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }

// marked gives a block with its tick as told, and with an id if it had none. Only an item has either.
func (m *merger) marked(b *block, id string, done bool) *block {
	if b.Section == "" {
		return b
	}
	first := m.mark(b.text(), b.kind == markdown.Row, id, done)
	marked := *b
	marked.lines = slices.Concat([]string{first}, b.lines[1:])
	return &marked
}

package spine

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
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
	m := merger{ancestor: splitVersion(ancestor, e), ours: splitVersion(ours, e), theirs: splitVersion(theirs, e)}
	m.join()
	for _, t := range m.threads {
		m.resolve(t)
	}
	return m.ours.rewrite(m.arrange()), m.conflicts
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

type merger struct {
	ancestor, ours, theirs *version
	threads                []*thread
	conflicts              []Item
}

// thread is one block through the three versions. It is nil in those that lack it.
type thread struct {
	ancestor, ours, theirs *block

	kept  []*block // none if it was removed, and two after a conflict
	under *thread  // the heading that it ends up under
}

func (m *merger) resolve(t *thread) {
	switch {
	case t.ours != nil && t.theirs != nil:
		t.kept = m.both(t.ancestor, t.ours, t.theirs)
	case t.ancestor == nil:
		t.kept = []*block{t.some()}
	case t.some() != t.ancestor && t.some().words != t.ancestor.words && t.some().field == noField:
		t.kept = []*block{t.some()}
		m.conflict(t.some(), "was removed on one branch and changed on the other. It is kept; remove it again if it is not wanted.")
	}
	t.under = pick(t.ancestor, t.ours, t.theirs, func(b *block) *thread { return b.heading.thread }).heading.thread
}

func (t *thread) some() *block { return cmp.Or(t.ours, t.theirs, t.ancestor) }

// pick gives theirs if only that has changed in some respect, and otherwise the first version that there is.
func pick[T comparable](ancestor, ours, theirs *block, respect func(*block) T) *block {
	if ancestor != nil && ours != nil && theirs != nil && respect(ours) == respect(ancestor) && respect(theirs) != respect(ancestor) {
		return theirs
	}
	return cmp.Or(ours, theirs, ancestor)
}

// both merges a block that neither side removed. Its first line, its other lines, its tick and its id change independently.
func (m *merger) both(ancestor, ours, theirs *block) []*block {
	clash := func(part func(*block) string) bool {
		return part(ours) != part(theirs) && (ancestor == nil || part(ours) != part(ancestor) && part(theirs) != part(ancestor))
	}
	if ours.field == noField && (clash((*block).lead) || clash((*block).details)) {
		// With one id between them, the loop works on neither until a person has chosen.
		id := cmp.Or(ours.ID, theirs.ID, "both-"+digest(ours.words))
		m.conflict(ours, "was changed on both branches. Both texts are kept; remove the one that is not wanted.")
		return []*block{ours.marked(id, ours.Done), theirs.marked(id, theirs.Done)}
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
	return []*block{merged.marked(cmp.Or(ours.ID, theirs.ID), done)}
}

func (m *merger) conflict(b *block, what string) {
	name := cmp.Or(b.ID, "“"+textfile.Cut(b.lead(), 60)+"”")
	m.conflicts = append(m.conflicts, Item{
		ID: "conflict-" + digest(b.thread.ours.text()+"\x00"+b.thread.theirs.text()), ByLoop: true,
		Text: "In the state file, " + name + " " + what,
	})
}

func digest(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }

// marked gives an item with its tick as told, and with an id if it had none.
func (b *block) marked(id string, done bool) *block {
	if b.Section == "" {
		return b
	}
	s := State{file: textfile.Encoding{}.KeepingInvalid().Open([]byte("\ufeff" + b.text() + "\n"))}
	e := &entry{first: s.file.Next(nil), last: s.file.Last(), row: b.kind == markdown.Row}
	s.reread(e)
	if e.ID == "" && id != "" {
		s.setID(e, id)
	}
	if done {
		s.tick(e, s.scan(e)[0])
	} else if e.Done {
		e.first.Splice(0, len(e.first.Text()), unticked(e.first.Text()))
	}
	marked := *b
	marked.lines = slices.Concat([]string{e.first.Text()}, b.lines[1:])
	return &marked
}

func unticked(line string) string {
	for _, tick := range [][2]string{{"[x]", "[ ]"}, {"[X]", "[ ]"}, {"☑", "☐"}, {"✅", "☐"}} {
		if strings.Contains(line, tick[0]) {
			return strings.Replace(line, tick[0], tick[1], 1)
		}
	}
	return strings.Replace(line, "~~", "", 2)
}

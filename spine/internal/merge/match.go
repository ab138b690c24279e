package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
)

// join finds which blocks of the three versions are the same one.
func (m *merger) join() {
	top := &match{}
	m.ancestor.top.match = top
	m.ours.top.match = top
	m.theirs.top.match = top
	m.begin(m.ancestor)
	for _, side := range []*version{m.ours, m.theirs} {
		same := pairing{}
		same.exactly(m.ancestor.blocks, side.blocks)
		same.reworded(m.ancestor.blocks, side.blocks)
	}
	// What both sides added is added once.
	added := m.begin(m.ours)
	unpaired := slices.DeleteFunc(slices.Clone(m.theirs.blocks), func(b *block) bool { return b.match != nil })
	pairing{}.exactly(added, unpaired)
	m.begin(m.theirs)
	for _, b := range m.ancestor.blocks {
		b.match.ancestor = b
	}
	for _, b := range m.ours.blocks {
		b.match.ours = b
	}
	for _, b := range m.theirs.blocks {
		b.match.theirs = b
	}
}

// begin starts a match for each block that has none, and gives those blocks.
func (m *merger) begin(v *version) (added []*block) {
	for _, b := range v.blocks {
		if b.match == nil {
			b.match = &match{}
			m.matches = append(m.matches, b.match)
			added = append(added, b)
		}
	}
	return added
}

// pairing holds the earlier blocks that have been found in a later version.
type pairing map[*block]bool

func (p pairing) pair(earlier, later *block) {
	p[earlier] = true
	later.match = earlier.match
}

// identities are the ways to know a block again, the surest first. An empty one says nothing.
func (b *block) identities() [5]string {
	what := fmt.Sprint(b.Section != "", b.level > 0, b.words)
	ids := [5]string{2: b.heading.words + "\n" + what, 3: what}
	switch {
	case b.ID != "":
		ids[0] = b.ID + "\n" + b.words
		ids[1] = b.ID
	case b.field != "":
		ids[4] = "field " + b.field
	case b.level > 0:
		ids[4] = string(b.names)
	}
	return ids
}

func (p pairing) exactly(earlier, later []*block) {
	for way := range len((&block{heading: &block{}}).identities()) {
		waiting := map[string][]*block{}
		for _, b := range earlier {
			if key := b.identities()[way]; key != "" && !p[b] {
				waiting[key] = append(waiting[key], b)
			}
		}
		for _, b := range later {
			if key := b.identities()[way]; b.match == nil {
				if i := slices.IndexFunc(waiting[key], b.mayBe); i >= 0 {
					p.pair(waiting[key][i], b)
					waiting[key] = slices.Delete(waiting[key], i, i+1)
				}
			}
		}
	}
}

func (b *block) mayBe(other *block) bool { return b.ID == other.ID || b.ID == "" || other.ID == "" }

// mostCompared bounds the search for one rewording, so that a file that was rewritten whole merges in linear time.
const mostCompared = 200

// reworded pairs what is left by likeness, under the same heading.
// An unlike text is a new item, so that it inherits no tick or id.
func (p pairing) reworded(earlier, later []*block) {
	gone := map[*match][]*block{}
	for _, b := range earlier {
		if !p[b] {
			gone[b.heading.match] = append(gone[b.heading.match], b)
		}
	}
	for _, b := range later {
		candidates := gone[b.heading.match]
		if b.match != nil || len(candidates) == 0 {
			continue
		}
		best := -1
		most := 0.49
		for i, candidate := range candidates[:min(len(candidates), mostCompared)] {
			if like := likeness(candidate, b); like > most {
				best = i
				most = like
			}
		}
		if best >= 0 {
			p.pair(candidates[best], b)
			gone[b.heading.match] = slices.Delete(candidates, best, best+1)
		}
	}
}

// likeness is the share of their words that two blocks' first lines have in common.
func likeness(a, b *block) float64 {
	sameSort := a.kind == b.kind && a.Section == b.Section && a.names == b.names
	if !sameSort || !a.mayBe(b) {
		return 0
	}
	ofA := strings.Fields(markdown.Words(a.lead()))
	ofB := strings.Fields(markdown.Words(b.lead()))
	total := len(ofA) + len(ofB)
	shared := 0
	for _, word := range ofA {
		if i := slices.Index(ofB, word); i >= 0 {
			ofB = slices.Delete(ofB, i, i+1)
			shared += 2
		}
	}
	return float64(shared) / float64(max(1, total))
}

package merge

import (
	"slices"
	"sort"
)

// arrange gives the merged file's blocks: the headings in order, each with what is under it.
func (m *merger) arrange() (blocks []*block) {
	for _, t := range m.matches {
		if heading := t.under; t.kept != nil && heading.kept == nil && heading.some() != nil {
			heading.kept = []*block{heading.some()} // one side removed it, but the other has put something under it
		}
	}
	top := m.ours.top.match
	ancestor := m.ancestor.groups()
	ours := m.ours.groups()
	theirs := m.theirs.groups()
	for _, heading := range slices.Concat([]*match{top}, order(ancestor[nil], ours[nil], theirs[nil])) {
		blocks = append(blocks, heading.kept...)
		for _, t := range order(ancestor[heading], ours[heading], theirs[heading]) {
			blocks = append(blocks, t.kept...)
		}
	}
	return blocks
}

// groups lists, by heading, the blocks that stay under it. The headings themselves are under nil.
func (v *version) groups() map[*match][]*match {
	groups := map[*match][]*match{}
	for _, b := range v.blocks {
		switch t := b.match; {
		case t.kept == nil:
		case b.level > 0:
			groups[nil] = append(groups[nil], t)
		case b.heading.match == t.under:
			groups[t.under] = append(groups[t.under], t)
		}
	}
	return groups
}

// order gives our order with their moves and additions, each after the last block that neither side moved.
func order(ancestor, ours, theirs []*match) (merged []*match) {
	weMoved := moved(ancestor, ours)
	theyMoved := moved(ancestor, theirs)
	inOurs := positions(ours)
	var anchor *match
	after := map[*match][]*match{}
	for _, t := range theirs {
		if inOurs[t] == 0 || theyMoved[t] {
			after[anchor] = append(after[anchor], t)
		} else if !weMoved[t] {
			anchor = t
		}
	}
	waiting := after[nil]
	for _, t := range ours {
		if theyMoved[t] {
			continue
		}
		if len(waiting) > 0 && !t.goesBefore(waiting[0]) {
			merged = append(merged, waiting...)
			waiting = nil
		}
		merged = append(merged, t)
		waiting = append(waiting, after[t]...)
	}
	return append(merged, waiting...)
}

// goesBefore puts our addition before theirs at the same place, unless that would part
// theirs from its table or section.
func (t *match) goesBefore(theirs *match) bool {
	a := t.some()
	b := theirs.some()
	return t.ancestor == nil && t.theirs == nil && theirs.ancestor == nil && a.kind == b.kind && a.level >= b.level
}

// positions counts from 1.
func positions(matches []*match) map[*match]int {
	at := map[*match]int{}
	for i, t := range matches {
		at[t] = i + 1
	}
	return at
}

// moved gives the fewest blocks whose moves explain a side's order.
func moved(ancestor, side []*match) map[*match]bool {
	was := positions(ancestor)
	from := make([]int, len(side))
	for i, t := range side {
		from[i] = was[t] - 1
	}
	found := map[*match]bool{}
	for i, stays := range inOrder(from) {
		found[side[i]] = !stays && from[i] >= 0
	}
	return found
}

// inOrder marks a longest rising subsequence of the numbers that are not negative.
func inOrder(numbers []int) []bool {
	ends := []int{-1}
	before := make([]int, len(numbers)) // ends[n] is where the best subsequence of length n ends
	for i, number := range numbers {
		if number < 0 {
			continue
		}
		n := sort.Search(len(ends)-1, func(k int) bool { return numbers[ends[k+1]] >= number })
		before[i] = ends[n]
		if n+1 == len(ends) {
			ends = append(ends, i)
		}
		ends[n+1] = i
	}
	marked := make([]bool, len(numbers))
	for i := ends[len(ends)-1]; i >= 0; i = before[i] {
		marked[i] = true
	}
	return marked
}

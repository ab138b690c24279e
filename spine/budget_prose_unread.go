package spine

import (
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// warnOfUnread names each line that looks like a cap and gave none, so that none is dropped in silence.
func (r *proseBudget) warnOfUnread(lines []markdown.Line) {
	var titles row
	known := r.figures()
	for _, line := range lines {
		unread := false
		switch {
		case line.Kind == markdown.Header:
			titles = rowOf(line)
		case r.read[line.Number]:
		case line.Kind == markdown.Row:
			unread = rowOf(line).looksLikeCap(titles, known)
		case isSentences(line), line.Kind == markdown.Heading:
			unread = looksLikeCap("", line.Content(), known)
		}
		if unread {
			r.problems = append(r.problems, warningAt(r.file, line.Number, "unread_cap",
				`this line is not read as a cap, so nothing enforces it; if it is one, write it like "Max tokens per day: 100k"`))
		}
	}
}

// looksLikeCap reads each cell with its title and the row's name. A dated row is a record of use.
func (r row) looksLikeCap(titles row, known knownFigures) bool {
	if _, dated := leadingTime(r.cell(0)); dated {
		return false
	}
	for i := 1; i < min(len(r.cells), len(titles.cells), widestTable); i++ {
		if looksLikeCap(r.cell(0)+" "+titles.cell(i), r.cell(i), known) {
			return true
		}
	}
	return false
}

const widestTable = 32

type knownFigures map[budget.Key]map[int64]bool

// figures gives every value that some cap has.
func (l *limits) figures() knownFigures {
	known := knownFigures{}
	for _, key := range budget.Keys() {
		known[key] = map[int64]bool{}
	}
	for _, caps := range append(slices.Collect(maps.Values(l.loops)), l.shared) {
		for key, limit := range caps {
			known[key][limit.Value] = true
		}
	}
	return known
}

// looksLikeCap reports whether a text has a word for a cap, a unit and a figure, and does more than repeat a known cap.
func looksLikeCap(label, text string, known knownFigures) bool {
	figures := figuresIn(text)
	whole := measureOf(label + " " + text)
	if figures == nil || !whole.isMetered() || !capWord().MatchString(markdown.Words(label+" "+text)) {
		return false
	}
	return slices.ContainsFunc(figures, func(f figure) bool {
		m := f.measure().or(whole)
		key, _ := m.key()
		if f.isRough() && len(figures) > 1 {
			return false
		}
		if key == "" {
			return m.isMetered()
		}
		value, err := f.value(key, label)
		return err != nil || !known[key][value]
	})
}

package prosebudget

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

const unreadMessage = `this line is not read as a cap, so nothing enforces it; ` +
	`if it is one, write it like "Max tokens per day: 100k"`

// warnOfUnread names each line that looks like a cap and gave none, so that none is dropped in silence.
func (r *reader) warnOfUnread(lines []markdown.Line) {
	var titles row
	known := r.Known()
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
			r.Warn(diag.At(r.file, line.Number), "unread_cap", unreadMessage)
		}
	}
}

// looksLikeCap reads each cell with its title and the row's name. A dated row is a record of use.
func (r row) looksLikeCap(titles row, known limits.Known) bool {
	if _, dated := timetext.Leading(r.cell(0)); dated {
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

// looksLikeCap reports whether a text has a word for a cap, a unit and a figure, and does more than repeat a known cap.
func looksLikeCap(label, text string, known limits.Known) bool {
	amounts := figures.In(text)
	whole := measureOf(label + " " + text)
	if amounts == nil || !whole.isMetered() || !capWord().MatchString(markdown.Words(label+" "+text)) {
		return false
	}
	return slices.ContainsFunc(amounts, func(f figures.Figure) bool {
		m := measureAfter(f).or(whole)
		key, _ := m.key()
		if f.IsRough() && len(amounts) > 1 {
			return false
		}
		if key == "" {
			return m.isMetered()
		}
		value, err := f.Value(key, label)
		return err != nil || !known[key][value]
	})
}

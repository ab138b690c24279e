package limits

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
)

// Rows holds the figures of a table with a row for each loop, for loops that have no row.
type Rows struct {
	loops   map[string]bool // that have a row
	figures map[budget.Key][]Stated
}

// AddRow notes that a loop has a row.
func (l *Set) AddRow(loop string) { l.rows.loops[loop] = true }

// AddColumn notes the figures that loops' rows give for a cap.
func (l *Set) AddColumn(key budget.Key, figures ...Stated) {
	l.rows.figures[key] = append(l.rows.figures[key], figures...)
}

// FirstInColumn gives the first figure that a file's rows have for a cap.
func (l *Set) FirstInColumn(file string, key budget.Key) (budget.Cap, bool) {
	for _, figure := range l.rows.figures[key] {
		if figure.File == file {
			return figure.cap(), true
		}
	}
	return budget.Cap{}, false
}

// CapUnlisted gives a loop that has no row the lowest figure of each column that has no total, and warns of it.
func (r Rows) CapUnlisted(caps budget.Policy, loop string) []diag.Problem {
	if r.loops[loop] {
		return nil
	}
	var taken []string
	var first diag.Place
	set := &Set{loops: caps.Loops}
	for _, key := range budget.Keys() {
		_, shared := caps.Caps[key]
		_, own := caps.Loops[loop][key]
		figures := r.figures[key]
		if shared || own || figures == nil {
			continue
		}
		figure := Lowest(figures)
		set.CapLoop(loop, key, figure)
		taken = append(taken, fmt.Sprintf("%s %s from line %d", key, key.Format(figure.Value), figure.Line))
		first = figures[0].Place
	}
	if taken == nil {
		return nil
	}
	listed := slices.Sorted(maps.Keys(r.loops))
	set.Warn(first, "ambiguous_cap", fmt.Sprintf("no row is for the loop %q, so it gets the lowest figures (%s); "+
		"add a row for it or a Total row, or pass --loop with one of: %s",
		loop, strings.Join(taken, ", "), strings.Join(listed, ", ")))
	return set.Problems
}

package prosebudget

import (
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
)

// statement is a cap that is stated outside any table.
type statement struct {
	key     budget.Key
	label   string
	title   string // of the heading above it
	figure  limits.Stated
	isPlain bool // it is a label and a value, with nothing guessed, and not a sentence
	isTotal bool // it says that it is for all loops together
}

var totalWord = lazy.Regexp(`\b(?:total|aggregate|together|combined|overall|global|shared|across|` +
	`all(?: \w+)? loops|` +
	`gesamt\w*|insgesamt)\b|总|合计|合計|全体`)

// takeStatements sets the caps that waited for the tables. A sentence gives way to a table's figure.
func (r *reader) takeStatements() {
	var kept []statement
	for _, s := range r.pending {
		tabled, found := r.tabledFor(s)
		if s.isPlain || !found {
			kept = append(kept, s)
			continue
		}
		r.read[s.figure.Line] = true
		if tabled.Value != s.figure.Value {
			r.Warn(s.figure.Place, "ambiguous_cap", fmt.Sprintf(
				"this sentence gives %s as %s, but the %s at %s holds; to change the cap, change it there",
				s.key, s.key.Format(s.figure.Value), s.key.Format(tabled.Value), tabled.Source))
		}
	}
	for _, s := range kept {
		r.take(s.key, s.label, s.title, s.figure)
	}
}

// tabledFor gives the figure of this file's tables or YAML that a statement would displace.
// A total displaces no loop's row, but binds beside it.
func (r *reader) tabledFor(s statement) (budget.Cap, bool) {
	loop := loopNamedIn(s.label)
	tabled, found := r.CapIn(r.file, loop, s.key)
	if found || loop != "" || s.isTotal {
		return tabled, found
	}
	return r.FirstInColumn(r.file, s.key)
}

// Package limits gathers the caps and switches that a spine's files state.
package limits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
)

// Set gathers caps and switches from the files that state them. Of two figures for one cap, the lower holds.
type Set struct {
	Switches []budget.Switch
	Problems []diag.Problem
	shared   budget.Caps
	loops    map[string]budget.Caps
	rows     Rows
}

// Stated is a figure and where it stands.
type Stated struct {
	Value int64
	diag.Place
}

// StatedAt gives a figure at a place.
func StatedAt(value int64, at diag.Place) Stated { return Stated{Value: value, Place: at} }

func (s Stated) cap() budget.Cap { return budget.Cap{Value: s.Value, Source: s.String()} }

// New gives an empty Set.
func New() *Set {
	return &Set{
		shared: budget.Caps{},
		loops:  map[string]budget.Caps{},
		rows:   Rows{loops: map[string]bool{}, figures: map[budget.Key][]Stated{}},
	}
}

// IsEmpty reports whether no cap and no switch has been stated.
func (l *Set) IsEmpty() bool { return len(l.shared)+len(l.loops)+len(l.Switches) == 0 }

// Warn adds a warning.
func (l *Set) Warn(at diag.Place, code, message string) {
	l.Problems = append(l.Problems, diag.Warning(at.File, at.Line, code, message))
}

// Refuse adds an error.
func (l *Set) Refuse(at diag.Place, code, message string) {
	l.Problems = append(l.Problems, diag.Error(at.File, at.Line, code, message))
}

// CapAll sets a cap that all loops share.
func (l *Set) CapAll(key budget.Key, figure Stated) {
	old, set := l.shared[key]
	if set && old.Value != figure.Value {
		message := fmt.Sprintf("%s is %s here and %s at %s, so the lower holds; state it once",
			key, key.Format(figure.Value), key.Format(old.Value), old.Source)
		l.Warn(figure.Place, "ambiguous_cap", message)
	}
	if !set || figure.Value < old.Value {
		l.shared[key] = figure.cap()
	}
}

// CapLoop sets a cap of one loop.
func (l *Set) CapLoop(loop string, key budget.Key, figure Stated) {
	if l.loops[loop] == nil {
		l.loops[loop] = budget.Caps{}
	}
	if old, set := l.loops[loop][key]; !set || figure.Value < old.Value {
		l.loops[loop][key] = figure.cap()
	}
}

// CapIn gives the cap that a file has set so far for a loop, or with no loop for all of them.
func (l *Set) CapIn(file, loop string, key budget.Key) (budget.Cap, bool) {
	caps := l.shared
	if loop != "" {
		caps = l.loops[loop]
	}
	limit := caps[key]
	return limit, strings.HasPrefix(limit.Source, file+":")
}

// Policy gives all that was stated, and the rows from which a loop that has none takes its caps.
func (l *Set) Policy() (budget.Policy, Rows) {
	return budget.Policy{Caps: l.shared, Loops: l.loops, Switches: l.Switches}, l.rows
}

// Lowest passes over zeros while there are other figures: a 0 in one row turns off only that row.
func Lowest(figures []Stated) Stated {
	return slices.MinFunc(figures, func(a, b Stated) int { return cmp.Compare(uint64(a.Value-1), uint64(b.Value-1)) })
}

// Known holds the values of caps, by key.
type Known map[budget.Key]map[int64]bool

// Known gives every value that some cap has.
func (l *Set) Known() Known {
	known := Known{}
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

// UnclearSwitch pauses the loop, and warns of a value that may or may not set the kill switch.
func (l *Set) UnclearSwitch(source diag.Place, value, fix string) {
	message := fmt.Sprintf("cannot tell whether %q sets the kill switch, so the loop pauses; %s", value, fix)
	l.Switches = append(l.Switches, budget.Switch{On: true, Source: source.String(), Reason: message})
	l.Warn(source, "unclear_switch", message)
}

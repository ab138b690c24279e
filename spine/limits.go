package spine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
)

// limits gathers caps and switches from the files that state them. Of two figures for one cap, the lower holds.
type limits struct {
	shared   budget.Caps
	loops    map[string]budget.Caps
	rows     unlisted
	switches []budget.Switch
	problems Problems
}

// stated is a figure and where it stands.
type stated struct {
	value int64
	place
}

func (s stated) cap() budget.Cap { return budget.Cap{Value: s.value, Source: s.String()} }

// unlisted holds the figures of a table with a row for each loop, for loops that have no row.
type unlisted struct {
	loops   map[string]bool // that have a row
	figures map[budget.Key][]stated
}

func newLimits() *limits {
	return &limits{shared: budget.Caps{}, loops: map[string]budget.Caps{}, rows: unlisted{loops: map[string]bool{}, figures: map[budget.Key][]stated{}}}
}

func (l *limits) read(file *source, constraints *Constraints) {
	if !file.exists || file.problems != nil {
		return
	}
	before := len(l.problems)
	prose := l.readYAML(file, constraints)
	l.readProse(file.path, prose)
	l.readFlags(file.path, prose, inBudget)
	constraints.readDenylist(file.path, prose)
	if l.problems[before:].Err() != nil || len(l.shared)+len(l.loops)+len(l.switches) > 0 || len(prose) < len(file.lines()) {
		return
	}
	const fix = `; write a line such as "Max tokens per day: 100k"`
	if inLoopDir(file.path) {
		l.problems = append(l.problems, errorAt(file.path, 1, "invalid_budget", "no cap can be read from this file"+fix))
	} else {
		l.problems = append(l.problems, warningAt(file.path, 1, "no_caps", "this file states no cap that can be enforced, so the defaults apply"+fix))
	}
}

func (l *limits) capAll(key budget.Key, figure stated) {
	old, set := l.shared[key]
	if set && old.Value != figure.value {
		l.problems = append(l.problems, warningAt(figure.file, figure.line, "ambiguous_cap", fmt.Sprintf(
			"%s is %s here and %s at %s, so the lower holds; state it once", key, key.Format(figure.value), key.Format(old.Value), old.Source)))
	}
	if !set || figure.value < old.Value {
		l.shared[key] = figure.cap()
	}
}

func (l *limits) capLoop(loop string, key budget.Key, figure stated) {
	if l.loops[loop] == nil {
		l.loops[loop] = budget.Caps{}
	}
	if old, set := l.loops[loop][key]; !set || figure.value < old.Value {
		l.loops[loop][key] = figure.cap()
	}
}

func (l *limits) policy() (budget.Policy, unlisted) {
	return budget.Policy{Caps: l.shared, Loops: l.loops, Switches: l.switches}, l.rows
}

// lowest passes over zeros while there are other figures: a 0 in one row turns off only that row.
func lowest(figures []stated) stated {
	return slices.MinFunc(figures, func(a, b stated) int { return cmp.Compare(uint64(a.value-1), uint64(b.value-1)) })
}

// capLoop gives a loop that has no row in the budget's table the lowest figure of each
// column that has no total, and warns of it. Read does this for the loop named "default".
func (s *Spine) capLoop(loop string) Problems {
	var taken []string
	var first place
	listed := s.unlisted.loops[loop]
	for _, key := range budget.Keys() {
		_, shared := s.Budget.Caps[key]
		_, own := s.Budget.Loops[loop][key]
		if figures := s.unlisted.figures[key]; !listed && !shared && !own && figures != nil {
			figure := lowest(figures)
			(&limits{loops: s.Budget.Loops}).capLoop(loop, key, figure)
			taken = append(taken, fmt.Sprintf("%s %s from line %d", key, key.Format(figure.value), figure.line))
			first = figures[0].place
		}
	}
	if taken == nil {
		return nil
	}
	problem := warningAt(first.file, first.line, "ambiguous_cap", fmt.Sprintf(
		"no row is for the loop %q, so it gets the lowest figures (%s); add a row for it or a Total row, or pass --loop with one of: %s",
		loop, strings.Join(taken, ", "), strings.Join(slices.Sorted(maps.Keys(s.unlisted.loops)), ", ")))
	problem.Loop = loop
	return Problems{problem}
}

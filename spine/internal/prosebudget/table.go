package prosebudget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

// row is a line of a table.
type row struct {
	cells []string
	line  int
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func rowOf(line markdown.Line) row { return row{cells: line.CellTexts(), line: line.Number} }

// rowsOf gives the rows from a header up to the next heading or table. Blank lines do not end them.
func rowsOf(lines []markdown.Line) (rows []row) {
	for _, line := range lines {
		if line.Kind == markdown.Heading || line.Kind == markdown.Header {
			break
		}
		if line.Kind == markdown.Row && markdown.Words(line.Content()) != "" {
			rows = append(rows, rowOf(line))
		}
	}
	return rows
}

var (
	levelRow    = lazy.Regexp(`^(?:l|level )[0-4]\b`)
	periodRow   = lazy.Regexp(`^(?:per |each )?(?:run|pass|day|daily|week|weekly|month|monthly)$`)
	periodTitle = lazy.Regexp(`^(?:period|per|window|scope)$`)
	loopTitle   = lazy.Regexp(`^(?:loop|pattern|name|workflow|job|automation|循环|ループ)`)
)

// table reads a table whose columns are caps, or else one whose rows are.
func (r *reader) table(header markdown.Line, rows []row) {
	titles := rowOf(header).cells
	needed := 0
	name := max(0, slices.IndexFunc(titles, func(title string) bool {
		return loopTitle().MatchString(markdown.Words(title)) && measureOf(title).unit == ""
	}))
	for i, title := range titles {
		m := measureOf(title)
		onlyNames := i == name && m.period == ""
		if m.unit != "" && !onlyNames && r.mayCap(title) {
			needed = i + 1
			r.column(title, i, name, rows)
		}
	}
	if needed > 0 || len(titles) < 2 {
		r.checkWidths(needed, len(titles), rows)
		return
	}
	columns := valueColumns(titles)
	for _, row := range rows {
		for _, i := range columns {
			if label := row.cell(0) + " " + row.period() + " " + titles[i]; r.mayCap(label) {
				r.single(label, row.cell(i), diag.At(r.file, row.line))
			}
		}
	}
}

func (r *reader) mayCap(label string) bool {
	return !rulesOutCap(label) && (!r.aside || isFirm(label))
}

// valueColumns gives each column that is titled as a period or a cap, or else the first that may hold one.
func valueColumns(titles []string) (columns []int) {
	var others []int
	for i := 1; i < len(titles); i++ {
		switch words := markdown.Words(titles[i]); {
		case rulesOutCap(titles[i]):
		case measureOf(titles[i]).period != "", capWord().MatchString(words), words == "hard":
			columns = append(columns, i)
		case !periodTitle().MatchString(words):
			others = append(others, i)
		}
	}
	if columns == nil {
		return others[:min(1, len(others))]
	}
	return columns
}

// period gives a later cell that holds nothing but the row's period, or "".
func (r row) period() string {
	for _, cell := range r.cells[1:] {
		if words := markdown.Words(cell); periodRow().MatchString(words) {
			return "per " + words
		}
	}
	return ""
}

// checkWidths refuses a row whose figures may stand under the wrong titles.
func (r *reader) checkWidths(needed, titles int, rows []row) {
	for _, row := range rows {
		short := len(row.cells) < needed && figures.In(strings.Join(row.cells, " | ")) != nil
		spare := row.cell(titles)
		long := needed > 0 && spare != "" && plaintext.IsDigit(spare[0])
		if short || long {
			r.Refuse(diag.At(r.file, row.line), "ambiguous_cap", fmt.Sprintf(
				`this row has %d cells and its header %d; give it one for each column, and write a pipe inside a cell as \|`, len(row.cells), titles))
		}
	}
}

// column reads one cap for each row: a total, a period, a level or a loop.
func (r *reader) column(title string, column, name int, rows []row) {
	var loops []row
	for _, row := range rows {
		switch words := markdown.Words(row.cell(name)); {
		case periodRow().MatchString(words) && measureOf(title).period == "":
			r.single("per "+words+" "+title, row.cell(column), diag.At(r.file, row.line))
		case plaintext.IsTotal(words):
			r.single(title, row.cell(column), diag.At(r.file, row.line))
		default:
			loops = append(loops, row)
		}
	}
	if len(loops) == 0 {
		return
	}
	if key := r.keyFor(measureOf(title).or(r.heading), diag.At(r.file, loops[0].line)); key != "" {
		r.perLoop(key, title, column, name, loops)
	}
}

func (r *reader) perLoop(key budget.Key, title string, column, name int, rows []row) {
	var amounts []limits.Stated
	var vague []row
	shared := len(rows) == 1 || levelRow().MatchString(markdown.Words(rows[0].cell(name)))
	for _, row := range rows {
		figure, kind := r.cell(key, title, row.cell(column), diag.At(r.file, row.line))
		loop := plaintext.LoopName(row.cell(name))
		if !shared {
			r.AddRow(loop)
		}
		switch kind {
		case onlyWords:
			vague = append(vague, row)
		case aFigure:
			amounts = append(amounts, figure)
			r.read[row.line] = true
			r.ownPeriod(key, title, row.cell(column), loop, shared, figure)
			if !shared {
				r.CapLoop(loop, key, figure)
			}
		}
	}
	var least *limits.Stated
	if amounts != nil {
		least = new(limits.Lowest(amounts))
	}
	for _, row := range vague {
		r.vague(key, plaintext.LoopName(row.cell(name)), row.cell(column), diag.At(r.file, row.line), least)
	}
	switch {
	case amounts == nil:
	case !shared:
		r.AddColumn(key, amounts...)
	default:
		r.perLevel(key, amounts)
	}
}

// ownPeriod adds the cap that a cell such as "50k/week" states under a title with another period.
func (r *reader) ownPeriod(column budget.Key, title, cell, loop string, shared bool, figure limits.Stated) {
	amounts := figures.In(cell)
	if len(amounts) != 1 || measureAfter(amounts[0]).period == "" {
		return
	}
	switch key := r.keyFor(measure{measureOf(title).unit, measureAfter(amounts[0]).period}, figure.Place); {
	case key == "", key == column:
	case shared:
		r.CapAll(key, figure)
	default:
		r.CapLoop(loop, key, figure)
	}
}

func (r *reader) perLevel(key budget.Key, amounts []limits.Stated) {
	least := limits.Lowest(amounts)
	r.CapAll(key, least)
	if slices.ContainsFunc(amounts, func(f limits.Stated) bool { return f.Value != least.Value }) {
		r.Warn(diag.At(r.file, least.Line), "ambiguous_cap", fmt.Sprintf(
			"lines %d to %d give %s by level, and the lowest holds at every level; keep the row that you use",
			amounts[0].Line, amounts[len(amounts)-1].Line, key))
	}
}

// vague gives a row that has words for a figure the lowest figure of its column, if it has one.
func (r *reader) vague(key budget.Key, loop, text string, at diag.Place, least *limits.Stated) {
	outcome := "it sets no cap"
	if least != nil {
		r.CapLoop(loop, key, *least)
		outcome = fmt.Sprintf("the lowest of the column holds (line %d)", least.Line)
	}
	r.Warn(at, "ambiguous_cap",
		fmt.Sprintf("%q is no figure for %s, so %s; write a number, or unlimited", text, key, outcome))
}

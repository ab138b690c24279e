package render

import (
	"bytes"
	"cmp"
	_ "embed" // the page's template
	"fmt"
	"html/template"
	"slices"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

var (
	//go:embed report.html.tmpl
	pageTemplate string
	//go:embed report.css
	pageStyle string
)

// These bound the page's size, however long the history.
const (
	daysOnPage       = 366
	beatsOnPage      = 200
	beatsUnfolded    = 15
	phasesOnPage     = 24
	falseBeatsOnPage = 3
)

// page is what the template shows.
type page struct {
	Report
	Style            template.CSS
	Subtitle, Advice string
	Figures          []figure
	Charts           []chart
	Gauges           []usedCap
	ProofRows        []proofRow
	Notes            []string
	Key              [][2]string
	Scale            int64 // the timelines' full width, in milliseconds

	ShownDays                  []audit.DayTotal
	Costliest                  []audit.ItemTotal
	FalseBeats, Recent, Folded []audit.Beat
	ShownBeats, FalseBeatCount int
}

// chart is a series as columns.
type chart struct {
	series
	Full     int64
	Columns  []column
	CapLines []capLine
	Ticks    []string
	Reached  int // days
}

type column struct {
	Date    string
	Value   int64
	Reached bool
}

// capLine is a cap over some days in a row.
type capLine struct {
	Cap         int64
	First, Days int
}

// capLines runs each day's cap on through the quiet days after it. It leaves out caps that are off the scale.
func capLines(s series, days []audit.DayTotal) (lines []capLine) {
	for i, day := range days {
		isQuiet := day.Total == (budget.Total{}) && day.Caps == (budget.Total{})
		if last := len(lines) - 1; last >= 0 && (isQuiet || s.capOn(day) == lines[last].Cap) {
			lines[last].Days++
		} else {
			lines = append(lines, capLine{Cap: s.capOn(day), First: i, Days: 1})
		}
	}
	return slices.DeleteFunc(lines, func(line capLine) bool { return line.Cap == 0 || line.Cap > s.full() })
}

// HTML is the report as one page that needs no script and asks for nothing outside itself.
func (r Report) HTML() ([]byte, error) {
	days := r.Days[max(0, len(r.Days)-daysOnPage):]
	beats := latest(r.Beats, beatsOnPage)
	falseOnes := r.falseBeats()
	p := page{
		Report:         r,
		Style:          template.CSS(pageStyle),
		Subtitle:       r.subtitle(),
		Advice:         r.advice(),
		Figures:        r.figures(),
		Gauges:         r.gauges(),
		ProofRows:      r.proofRows(),
		Notes:          r.notes(),
		Key:            keyFor(beats),
		Scale:          longest(beats),
		ShownDays:      latest(days, daysOnPage),
		Costliest:      r.Items[:min(len(r.Items), maxItems)],
		FalseBeats:     latest(falseOnes, falseBeatsOnPage),
		FalseBeatCount: len(falseOnes),
		ShownBeats:     len(beats),
		Recent:         beats[:min(len(beats), beatsUnfolded)],
		Folded:         beats[min(len(beats), beatsUnfolded):],
	}
	for i, s := range r.series(days) {
		if s.Peak > 0 || i == 0 {
			p.Charts = append(p.Charts, chartOf(s, days))
		}
	}
	var out bytes.Buffer
	parsed, err := template.New("page").Funcs(p.functions()).Parse(pageTemplate)
	if err == nil {
		err = parsed.Execute(&out, p)
	}
	return out.Bytes(), err
}

func chartOf(s series, days []audit.DayTotal) chart {
	c := chart{series: s, Full: s.full(), CapLines: capLines(s, days)}
	for _, day := range days {
		c.Columns = append(c.Columns, column{day.Date, s.of(day), s.reached(day)})
		if s.reached(day) {
			c.Reached++
		}
	}
	layout := "2 Jan"
	if len(days) > 180 {
		layout = "2 Jan 2006"
	}
	for _, at := range slices.Compact([]int{0, len(days) / 2, len(days) - 1}) {
		c.Ticks = append(c.Ticks, dateAs(days[at].Date, layout))
	}
	return c
}

func (p page) functions() template.FuncMap {
	key, weigh := p.spendMeasure()
	return template.FuncMap{
		"text":          plainText,
		"share":         func(part, whole int64) string { return fmt.Sprintf("%.1f", 100*share(part, whole)) },
		"int64":         func(n int) int64 { return int64(n) },
		"weight":        weigh,
		"spend":         func(s budget.Spend) string { return amount(key, weigh(s)) },
		"tokens":        func(n budget.Tokens) string { return brief(int64(n)) },
		"runs":          func(n int64) string { return counted(int(n), "run") },
		"phases":        func(b audit.Beat) []spine.Step { return b.Phases[:min(len(b.Phases), phasesOnPage)] },
		"status":        statusWords,
		"letter":        letterOf,
		"scale":         func() int64 { return p.Scale },
		"name":          func(b audit.Beat) string { return cmp.Or(b.Item, b.Loop) },
		"mark":          markOf,
		"amount":        amount,
		"cost":          cost,
		"counted":       counted,
		"date":          dateAs,
		"grouped":       grouped,
		"shortDuration": shortDuration,
		"partOf":        partOf,
		"percent":       percent,
		"tone":          toneOf,
	}
}

// plainText takes out what would reorder or flood the text around it. The template escapes markup.
func plainText(most int, text any) string {
	return textfile.Cut(safetext.OneLine(fmt.Sprint(text)), most)
}

// markOf repeats an outcome's tone as a shape.
func markOf(outcome spine.Outcome) string {
	return map[string]string{"good": "✓", "warn": "!", "bad": "✕", "plain": "–"}[toneOf(outcome)]
}

package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	daysInText  = 31
	itemsInText = 5
	beatsInText = 10
)

// reportText is a report being written for a terminal.
type reportText struct {
	Report
	Style
	strings.Builder
}

// Text is the report for a terminal. It takes 80 columns, or down to 64 where there are fewer.
func (r Report) Text(style Style) string {
	style.Width = max(64, min(80, cmp.Or(style.Width, 80)))
	t := &reportText{Report: r, Style: style}
	t.WriteString(t.Bold(cutTo(r.Project+": "+r.subtitle(), t.Width)) + "\n\n")
	if advice := r.advice(); advice != "" {
		t.paragraph("", advice)
	} else {
		t.headlines()
		t.days()
		t.caps()
		t.outcomes()
		t.proofs()
		t.falseCompletions()
		t.items()
		t.timelines()
	}
	if notes := r.notes(); len(notes) > 0 {
		t.heading("Notes")
		for _, note := range notes {
			t.paragraph("  - ", note)
		}
	}
	return t.String()
}

func (t *reportText) row(format string, args ...any) {
	t.WriteString(strings.TrimRight("  "+fmt.Sprintf(format, args...), " ") + "\n")
}

func (t *reportText) heading(title string, asides ...string) {
	aside := strings.Join(slices.DeleteFunc(asides, func(s string) bool { return s == "" }), ", ")
	t.WriteString("\n" + strings.TrimSpace(t.Bold(title)+"  "+t.Faint(cutTo(aside, t.Width-len(title)-2))) + "\n")
}

// paragraph wraps text, with a lead on its first line.
func (t *reportText) paragraph(lead, text string) {
	line := ""
	room := t.Width - len(lead) - 1
	flush := func() {
		t.WriteString(lead + safetext.Terminal(line) + "\n")
		line = ""
		lead = strings.Repeat(" ", len(lead))
	}
	for word := range strings.FieldsSeq(safetext.Terminal(safetext.OneLine(text))) {
		word = cutTo(word, room)
		if line != "" && columnsOf(line+" "+word) > room {
			flush()
		}
		line = strings.TrimSpace(line + " " + word)
	}
	flush()
}

func (t *reportText) headlines() {
	for _, f := range t.figures() {
		paint := t.Bold
		if f.Bad {
			paint = t.Bad
		}
		t.row("%-18s %s  %s", f.Name, paint(fmt.Sprintf("%7s", f.Value)), t.Faint(cutTo(f.Detail, t.Width-30)))
	}
}

// bar draws what is used plainly, and the rest faintly.
func (t *reportText) bar(part, whole int64, cells int, paint func(string) string) string {
	drawn := bar(part, whole, cells)
	filled := strings.TrimRight(drawn, "░")
	return paint(filled) + t.Faint(drawn[len(filled):])
}

func asIs(text string) string { return text }

func (t *reportText) days() {
	days := t.Days[max(0, len(t.Days)-daysInText):]
	all := t.series(days)
	lead := all[0]
	scale := "a full bar is " + amount(all[0].Key, all[0].full())
	if lead.Cap > 0 && lead.full() == lead.Cap {
		scale = "a full bar is today's cap, " + amount(lead.Key, lead.Cap)
	} else if lead.Cap > 0 {
		scale += ", today's cap " + amount(lead.Key, lead.Cap)
	}
	t.heading(lead.Name+" by day", scale, partOf("last", len(days), len(t.Days)))
	for len(days) > 0 {
		day := days[0]
		quiet := slices.IndexFunc(days, func(d audit.DayTotal) bool { return d.Runs > 0 || d.Tokens > 0 || d.Cost > 0 })
		if quiet < 0 {
			quiet = len(days)
		}
		days = days[max(1, quiet):]
		if quiet > 0 {
			t.row("%s", t.Faint(dateAs(day.Date, "Mon 02 Jan")+"  nothing for "+Count(quiet, "day")))
			continue
		}
		paint := asIs
		mark := ""
		if at := slices.IndexFunc(all, func(s series) bool { return s.reached(day) }); at >= 0 {
			paint = t.Warn
			mark = t.Warn("! " + strings.ToLower(all[at].Name) + " cap")
		} else if then := lead.capOn(day); then > 0 && then != lead.Cap {
			mark = t.Faint("cap " + amount(lead.Key, then))
		}
		drawn := t.bar(lead.of(day), lead.full(), t.Width-58, paint)
		_, runs, _ := strings.Cut(Count(int(day.Runs), "run"), " ")
		t.row("%s  %s %7s %5s tokens %4s %-4s %s", dateAs(day.Date, "Mon 02 Jan"), drawn,
			cost(day.Cost), brief(int64(day.Tokens)), brief(day.Runs), runs, mark)
	}
}

func (t *reportText) caps() {
	gauges := t.gauges()
	if len(gauges) > 0 {
		t.heading("Caps now")
	}
	for _, g := range gauges {
		paint := asIs
		if g.Used >= g.Cap {
			paint = t.Warn
		}
		drawn := t.bar(g.Used, g.Cap, t.Width-62, paint)
		t.row("%-14s  %s  %-18s  %s", g.Name, drawn, g.Text, t.Faint(cutTo(g.Source, 22)))
	}
}

func (t *reportText) paintFor(outcome spine.Outcome) func(string) string {
	return map[string]func(string) string{"good": t.Good, "warn": t.Warn, "bad": t.Bad, "plain": asIs}[toneOf(outcome)]
}

func toneOf(outcome spine.Outcome) string {
	switch outcome {
	case spine.Proposed, spine.Reported:
		return "good"
	case spine.Waiting, spine.OverBudget, spine.Halted:
		return "warn"
	case spine.Failed, spine.Unsafe:
		return "bad"
	}
	return "plain"
}

func (t *reportText) outcomes() {
	if len(t.Beats) > 0 {
		t.heading("Outcomes", counted(len(t.Beats), "beat"))
	}
	key, weigh := t.spendMeasure()
	for _, s := range t.Outcomes {
		drawn := t.bar(int64(s.Beats), int64(len(t.Beats)), t.Width-62, t.paintFor(s.Outcome))
		t.row("%-14s  %s %7s %4s %8s", s.Outcome, drawn,
			grouped(s.Beats), percent(s.Beats, len(t.Beats)), amount(key, weigh(s.Spend)))
	}
}

func (t *reportText) falseCompletions() {
	falseOnes := t.falseBeats()
	beats := latest(falseOnes, itemsInText)
	if len(beats) > 0 {
		t.heading("False completions", partOf("last", len(beats), len(falseOnes)))
	}
	for _, b := range beats {
		t.row("%s  %s  %s", fitted(b.Item, 14), b.Time.Format("02 Jan"), fitted(b.Reason, t.Width-26))
	}
}

func (t *reportText) items() {
	items := t.Items[:min(len(t.Items), itemsInText)]
	if len(items) > 0 {
		t.heading("Dearest items", partOf("top", len(items), len(t.Items)))
	}
	key, weigh := t.spendMeasure()
	for _, item := range items {
		t.row("%s  %s %7s  %s %s", fitted(item.ID, 14), t.bar(weigh(item.Spend), weigh(items[0].Spend), 8, asIs),
			amount(key, weigh(item.Spend)), fitted(statusWords(item.Status), 8), fitted(item.Title, t.Width-45))
	}
}

func (t *reportText) timelines() {
	beats := latest(t.Beats, beatsInText)
	if len(beats) == 0 {
		return
	}
	t.heading("Beats", "newest first", partOf("last", len(beats), len(t.Beats)), "a failed phase in capitals")
	key, weigh := t.spendMeasure()
	scale := longest(beats)
	for _, b := range beats {
		outcome := string(b.Outcome)
		if b.FalseCompletion {
			outcome = "false claim"
			b.Outcome = spine.Failed
		}
		name := fitted(cmp.Or(b.Item, b.Loop), 10)
		painted := t.paintFor(b.Outcome)(fitted(outcome, 11))
		t.row("%s  %s %s %7s %6s  %s", b.Time.Format("02 Jan 15:04"), name, painted,
			amount(key, weigh(b.Spend)), shortDuration(b.Millis), t.timeline(b, scale, t.Width-55))
	}
	var letters []string
	for _, pair := range keyFor(beats) {
		letters = append(letters, pair[1]+"="+pair[0])
	}
	if letters != nil {
		t.paragraph("  ", strings.Join(letters, " "))
	}
}

// timeline gives each phase a letter, and shares out the other cells by time.
func (t *reportText) timeline(b audit.Beat, scale int64, cells int) (line string) {
	if len(b.Phases) == 0 {
		return t.Faint("no phases")
	}
	phases := b.Phases[:min(len(b.Phases), cells)]
	spare := max(0, int(share(b.Millis, scale)*float64(cells))-len(phases))
	drawn := 0
	for _, step := range phases {
		upTo := max(drawn, int(share(step.Offset+step.Millis, b.Millis)*float64(spare)+0.5))
		text := letterOf(step.Phase) + strings.Repeat("─", upTo-drawn)
		drawn = upTo
		if step.Status != "ok" {
			text = t.Bad(strings.ToUpper(text))
		}
		line += text
	}
	return line
}

// Package runlog reads the entries of a run log, whichever tool wrote it and in whatever shape.
package runlog

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// parser finds entries of every shape: under a heading, as JSON or YAML, in a table and as dated lines.
type parser struct {
	lines   []markdown.Line
	records []*record
	heading *record  // the entry that the lines go to, if its heading opened one
	block   keyBlock // the entry that is being read from "key: value" lines
	format  int      // the line of the heading, if this section shows the format
	sample  bool     // the text above calls what follows an example
	body    int      // the last line that opens a place for entries
	columns []string // of the latest table
	listing bool     // under an entry's list of artifacts
}

// Read gives a log's entries in the file's order. Those of other tools count toward the caps
// from the start of the week, so it reports any of them whose spend is missing or cannot be read.
func Read(file string, lines []markdown.Line, week time.Time) (entries []*Entry, problems []diag.Problem) {
	p := parser{lines: lines}
	for i := 0; i < len(p.lines); {
		i = p.step(i)
	}
	var silent []int // the lines of entries that state no spend
	for _, r := range p.entries() {
		counts := r.Beat == "" && !r.At.Before(week)
		switch {
		case r.At.IsZero():
			problems = append(problems, diag.Warning(file, r.line, "undated_entry", undatedMessage))
			continue
		case counts && r.unreadable != "":
			message := fmt.Sprintf(unreadableMessage, r.unreadable)
			problems = append(problems, diag.Error(file, r.line, "unreadable_spend", message))
		case counts && !r.hasSpend:
			silent = append(silent, r.line)
		}
		if r.unnamed {
			r.Loop = ""
		} else if r.Beat == "" {
			r.Loop = plaintext.LoopName(r.Loop)
		}
		entries = append(entries, &r.Entry)
	}
	if silent != nil {
		message := fmt.Sprintf(unstatedMessage, len(silent))
		problems = append(problems, diag.Warning(file, silent[0], "unstated_spend", message))
	}
	return entries, problems
}

const (
	undatedMessage = "this entry has no date, so its spend does not count toward the caps; " +
		"give it one such as 2027-01-15T09:00:00Z"
	unreadableMessage = "the spend of this entry, %q, cannot be read and counts toward this week's caps; " +
		"write a figure such as 52000 or $0.40"
	unstatedMessage = "this week's entries that state no spend (%d, from here) count as runs only; " +
		"have their tool log tokens_estimate"
)

// step reads what starts at line i, and gives the line after it.
func (p *parser) step(i int) int {
	line := p.lines[i]
	content := line.Content()
	switch {
	case line.Kind == markdown.Hidden:
		p.body = line.Number
		p.format = 0
		p.sample = false
	case line.Kind == markdown.Blank:
	case line.Kind == markdown.Markup, line.Kind == markdown.Rule:
		p.block = keyBlock{}
	case line.Kind == markdown.Heading:
		p.enter(line)
	case p.listing && line.Indent > 0:
		artifact := strings.TrimPrefix(strings.TrimSpace(line.Shown), "- ")
		p.heading.Artifacts = append(p.heading.Artifacts, strings.TrimSpace(artifact))
	case strings.HasPrefix(strings.TrimLeft(content, "`["), "{"):
		return p.object(i)
	case line.Kind == markdown.Header:
		p.columns = line.CellTexts()
	case line.Kind == markdown.Row:
		p.row(line)
	default:
		p.text(line)
	}
	return i + 1
}

var (
	formatHeading = lazy.Regexp(`\b(?:format|schema|template|examples?|sample)\b|格式|模板|示例|形式|フォーマット`)
	exampleWord   = lazy.Regexp(`(?i)\b(?:examples?|e\.g|sample|template)\b|示例|模板`)
	runHeading    = lazy.Regexp(`^(?:run|beat|iteration|pass|cycle|lauf|exécution|ejecución) \d|^第 ?\d+ ?[次轮回]`)
)

func (p *parser) enter(line markdown.Line) {
	text := line.Content()
	found, dated := timetext.Find(text)
	for p.heading != nil && p.heading.level >= line.Level {
		p.heading = p.heading.parent
	}
	p.listing = false
	p.block = (keyBlock{})
	if !dated && p.heading != nil {
		if at, timed := p.clock(text); timed || runHeading().MatchString(markdown.Words(text)) {
			run := &record{line: line.Number, level: line.Level, Entry: Entry{At: at}, ifSpent: !p.heading.day}
			p.heading = p.add(run)
			p.heading.findSpend(text)
		}
		return
	}
	p.format = 0
	p.sample = false
	switch words := markdown.Words(text); {
	case dated && (line.Level > 1 || found.Start == 0):
		p.heading = p.add(&record{line: line.Number, level: line.Level, Entry: Entry{At: found.At}})
		if rest, led := strings.CutPrefix(text[found.End():], " — "); led {
			p.heading.Item = rest
		} else {
			p.heading.Item = strings.Trim(text[:found.Start]+text[found.End():], " —–-:|()[]")
		}
		onlyDate := found.At.Equal(found.At.Truncate(24*time.Hour)) && !strings.Contains(found.Text, ":")
		p.heading.day = onlyDate && p.heading.Item == ""
	case runHeading().MatchString(words):
		p.heading = p.add(&record{line: line.Number, level: line.Level})
	case line.Level > 1 && formatHeading().MatchString(words):
		p.format = line.Number
		p.sample = exampleWord().MatchString(text)
		return
	}
	p.body = line.Number
}

func (p *parser) add(r *record) *record {
	r.format = p.format
	r.example = r.example || p.sample
	p.sample = false
	p.listing = false
	r.parent = p.heading
	if r.parent != nil && r.At.IsZero() {
		r.At = r.parent.At
	}
	p.records = append(p.records, r)
	return r
}

func (p *parser) row(line markdown.Line) {
	r := &record{line: line.Number}
	cells := line.CellTexts()
	for i, cell := range cells {
		if at, dated := timetext.Leading(cell); dated && r.At.IsZero() {
			r.At = at
		} else if i < len(p.columns) {
			r.set(markdown.Words(p.columns[i]), cell)
		}
	}
	switch label, value := line.Field(); {
	case p.heading != nil && !r.hasSpend && isFieldRow(cells, label):
		p.heading.set(label, value.Text)
	case !r.At.IsZero() || r.hasSpend && !plaintext.IsTotal(label):
		r.findSpend(line.Content())
		p.add(r)
	}
}

func (p *parser) text(line markdown.Line) {
	content := line.Content()
	at, dated := timetext.Leading(content)
	numbered := line.Kind == markdown.Bullet && plaintext.IsDigit(strings.TrimSpace(line.Shown)[0])
	if !dated && numbered && p.heading == nil {
		found, _ := timetext.Find(content[:min(len(content), 80)])
		at = found.At
		dated = found.Text != ""
	}
	timed := false
	if !dated && p.heading != nil && line.Kind != markdown.Code {
		at, timed = p.clock(content)
	}
	last := len(p.records) - 1
	switch label, value := line.Field(); {
	case (dated || timed) && mayStartEntry(line):
		r := &record{line: line.Number, Entry: Entry{At: at, Reason: content}, dated: true}
		r.ifSpent = timed && !p.heading.day
		r.findSpend(content)
		p.add(r)
	case line.Indent >= 2 && last >= 0 && p.records[last].dated:
		if !p.records[last].set(label, value.Text) {
			p.records[last].findSpend(content)
		}
	case p.heading != nil && line.Kind != markdown.Code:
		p.underHeading(line, label, value.Text)
	case p.field(line, label, value.Text):
	case line.Kind == markdown.Bullet:
		if said := spendSaid(content); said.Spend != (budget.Spend{}) && !plaintext.IsTotal(markdown.Words(content)) {
			said.line = line.Number
			p.add(&said)
		}
	case line.Kind == markdown.Text:
		p.sample = p.sample || introducesExample(content, label)
	}
}

// entries leaves out format examples, and whatever else is no run.
func (p *parser) entries() []*record {
	lastWithID := map[string]*record{}
	shown := map[int]bool{}
	for _, r := range p.records {
		if r.id != "" {
			lastWithID[r.id] = r
		}
	}
	for _, r := range p.records {
		repeatedLater := r.id != "" && lastWithID[r.id] != r
		looksLikeExample := r.example || r.At.IsZero() || repeatedLater
		if r.format > 0 && looksLikeExample {
			r.example = true
			shown[r.format] = true
		}
	}
	runs := slices.DeleteFunc(p.records, func(r *record) bool {
		// With nothing else to tell by, a format section's first entry is its example if entries
		// have a place further down.
		if r.format > 0 && !shown[r.format] {
			r.example = p.body > r.line
			shown[r.format] = true
		}
		return r.Beat == "" && (r.example || (r.ifSpent || r.At.IsZero()) && !r.hasSpend)
	})
	return withoutGroups(runs)
}

// isFieldRow recognises a row such as "| Status | completed |".
func isFieldRow(cells []string, label string) bool {
	return len(cells) == 2 && (label == "" || !plaintext.IsDigit(label[0]))
}

func mayStartEntry(line markdown.Line) bool { return line.Indent < 2 && line.Kind != markdown.Quote }

func introducesExample(content, label string) bool {
	return strings.HasSuffix(content, ":") && (exampleWord().MatchString(content) || formatHeading().MatchString(label))
}

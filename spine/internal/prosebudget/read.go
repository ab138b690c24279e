// Package prosebudget reads the caps that a budget file states in tables, bullets and sentences.
package prosebudget

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
	"github.com/loopbeat/loopbeat/spine/internal/limits"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
)

// reader reads caps from tables, bullets and sentences.
type reader struct {
	*limits.Set
	surroundings
	file    string
	section surroundings   // of the latest heading of level 1 or 2
	outer   []surroundings // what held before each line that introduces a list
	read    map[int]bool   // the lines that gave a cap
	pending []statement    // caps from outside tables, which wait until every table has been read
}

// surroundings are what a heading, or a line such as "Per run:", says about the lines under it.
type surroundings struct {
	heading measure
	title   string // the heading's words
	listed  bool   // what follows are caps
	aside   bool   // what follows is about something else, so only what calls itself a cap is one
	intro   markdown.Line
}

var aboutOtherThings = lazy.Regexp(`\b(?:on (?:budget )?exceed|exceeded|kill switch(?:es)?|usage|log|notes)\b|` +
	`\d{4} \d\d \d\d`)

func surroundingsOf(text string) surroundings {
	words := markdown.Words(text)
	listed := capWord().MatchString(words)
	offTopic := notCap().MatchString(words) || aboutOtherThings().MatchString(words)
	aside := offTopic && (!listed || strings.Contains(words, "exceed"))
	return surroundings{heading: measureOf(text), title: words, listed: listed, aside: aside}
}

// Read adds to a set the caps that the lines state, and warns of each line that looks like a cap but gave none.
func Read(set *limits.Set, file string, lines []markdown.Line) {
	r := reader{Set: set, file: file, read: map[int]bool{}}
	before := len(set.Problems)
	lines = unwrapped(lines)
	for i, line := range lines {
		r.leave(line)
		switch {
		case line.Kind == markdown.Heading:
			r.enterSection(line)
		case line.Kind == markdown.Header && (!r.aside || !notCap().MatchString(r.title)):
			r.table(line, rowsOf(lines[i+1:]))
		case isSentences(line):
			if label, _ := line.Field(); !r.aside || capWord().MatchString(label) && measureOf(label).period != "" {
				r.sentences(line)
			}
			r.enter(line)
		}
	}
	r.takeStatements()
	for _, problem := range set.Problems[before:] {
		r.read[problem.Line] = true
	}
	r.warnOfUnread(lines)
}

func isSentences(line markdown.Line) bool {
	return isParagraphOrBullet(line) || line.Kind == markdown.Quote || line.IsEnclosed()
}

// enterSection takes a heading. One that is only a period lists caps, unless its section is about something else.
func (r *reader) enterSection(line markdown.Line) {
	r.surroundings = surroundingsOf(line.Content())
	if line.Level == 1 {
		r.heading = measure{}
		r.aside = false
	}
	if line.Level <= 2 {
		r.section = r.surroundings
	}
	if periodRow().MatchString(r.title) {
		r.listed = !r.section.aside
		r.aside = r.section.aside
	}
}

// enter lends the unit and period of a label that has no value to the list under it.
func (r *reader) enter(line markdown.Line) {
	label, value := line.Field()
	if words := markdown.Words(line.Content()); periodRow().MatchString(words) {
		label = words
	}
	if label == "" || strings.Trim(value.Text, "{*") != "" || strings.Count(label, " ") > 5 {
		return
	}
	own := surroundingsOf(line.Content())
	r.outer = append(r.outer, r.surroundings)
	r.heading = own.heading.or(r.heading)
	r.listed = r.listed || own.listed
	r.aside = r.aside || own.aside
	r.intro = line
}

func (r *reader) leave(line markdown.Line) {
	for len(r.outer) > 0 && (line.Kind == markdown.Heading || !switches.StandsUnder(line, r.intro)) {
		r.surroundings = r.outer[len(r.outer)-1]
		r.outer = r.outer[:len(r.outer)-1]
	}
}

// unwrapped joins a figure to its words where a line break parts them, drops what is struck
// out, and spells out maxTokens.
func unwrapped(lines []markdown.Line) (joined []markdown.Line) {
	for _, line := range lines {
		if isSentences(line) {
			text := camelCase().ReplaceAllString(figures.WithoutStruckOut(line.Content()), "$1 $2")
			line.Shown = line.Shown[:line.Start] + text
		}
		if last := len(joined) - 1; last >= 0 && isWrapOf(line, joined[last]) {
			joined[last].Shown += " " + line.Content()
		} else {
			joined = append(joined, line)
		}
	}
	return joined
}

var (
	midSentence = lazy.Regexp("^[*_`~≈≤]*[a-z$\\d]")
	restOfCap   = lazy.Regexp(`^(?:per|a|each|tokens|runs) `)
)

func isWrapOf(line, above markdown.Line) bool {
	continuesText := line.Kind == markdown.Text && isParagraphOrBullet(above)
	continuesQuote := line.Kind == markdown.Quote && above.Kind == markdown.Quote
	if !continuesText && !continuesQuote {
		return false
	}
	label, _ := line.Field()
	if label != "" || line.Number > above.Number+3 || !midSentence().MatchString(line.Content()) {
		return false
	}
	figureAbove := figures.In(above.Content()) != nil
	if figures.In(line.Content()) == nil || figureAbove && restOfCap().MatchString(line.Content()) {
		return figureAbove && measureOf(above.Content()).period == "" && !strings.HasSuffix(above.Content(), ".")
	}
	_, value := above.Field()
	return figures.In(above.Content()) == nil && (value.Text == "" || strings.Count(value.Text, " ") >= 2)
}

func isParagraphOrBullet(line markdown.Line) bool {
	return line.Kind == markdown.Text || line.Kind == markdown.Bullet
}

package spine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

var (
	sentenceEnd = lazy.Regexp(`[;；。，·]|\.\s| [—–] \D`)
	conditional = lazy.Regexp(`^(?:if|when|once (?:the|it|we|you|a loop|daily|tokens|spend|\d+)|at \d|after|on exceed)\b|如果|达到`)
	smallNumber = lazy.Regexp(`(?i)\b(?:one|two|three|four)\b`)
	lastWords   = lazy.Regexp(`(?i)[,(（]|\b(?:and|or|with|across|for|then)\b`)
)

func (r *proseBudget) sentences(line markdown.Line) {
	at := place{r.file, line.Number}
	label, value := line.Field()
	if label != "" && value.Text != "" && !strings.ContainsAny(value.Text, "0123456789") {
		if capWord().MatchString(label) && !rulesOutCap(label) && strings.Count(value.Text, " ") < 2 {
			r.single(line.Shown[line.Start:value.Start], value.Text, at)
		}
		return
	}
	text := smallNumber().ReplaceAllStringFunc(line.Content(), func(word string) string {
		return fmt.Sprint(1 + slices.Index([]string{"one", "two", "three", "four"}, strings.ToLower(word)))
	})
	for _, sentence := range sentenceEnd().Split(remarks().ReplaceAllString(text, " "), -1) {
		if !conditional().MatchString(markdown.Words(sentence)) {
			r.sentence(sentence, r.listed && line.Kind != markdown.Quote, label != "", at)
		}
	}
}

// sentence reads each figure by the words after it, then by those before the first, then by the heading.
func (r *proseBudget) sentence(text string, listed, labelled bool, at place) {
	figures := figuresIn(text)
	if len(figures) == 0 {
		return
	}
	label := figures[0].before
	whole := measureOf(text)
	capped := capWord().MatchString(markdown.Words(text))
	for i, f := range figures {
		own, mayCap := f.inSentence(i)
		if !mayCap {
			continue
		}
		m := own.or(measureOf(label)).or(measure{period: whole.period})
		if m.unit == "" && strings.ContainsAny(f.text, "kKM万") {
			m.unit = unitTokens
		}
		alone := markdown.Words(label) == "" && len(f.after) < 24 // as in "100k tokens", under "Daily cap"
		if labelled || alone {
			m = m.or(r.heading)
		}
		if capped && (labelled || m.period != "") || (listed || alone && r.heading.period != "") && m.period != "" {
			r.state(m, f, strings.TrimSuffix(text, f.after), at)
		}
	}
}

// inSentence gives what the words around a sentence's i-th figure say, and whether they leave it a cap.
func (f figure) inSentence(i int) (own measure, mayCap bool) {
	own = f.measure()
	lead := f.before
	if i > 0 {
		if joins := lastWords().FindAllStringIndex(lead, -1); joins != nil {
			lead = lead[joins[len(joins)-1][1]:]
		}
		own = own.or(measureOf(lead))
		if own == (measure{}) && !isRange(f.before) {
			return own, false
		}
	}
	return own, !rulesOutCap(lead) && (!f.isRough() || isFirm(lead) || strings.Contains(markdown.Words(lead), "budget"))
}

func (f figure) isRough() bool {
	return strings.HasSuffix(f.before, "~") || strings.HasSuffix(f.before, "≈")
}

func isRange(between string) bool {
	return slices.Contains([]string{"-", "–", "~", "/", "to"}, strings.TrimSpace(between))
}

// measure reads what the figure's sign and the words straight after it say.
func (f figure) measure() measure {
	after := f.after
	if at := lastWords().FindStringIndex(after); at != nil {
		after = after[:at[0]]
	}
	m := measureOf(after)
	if strings.ContainsAny(f.text, "$€£¥") {
		m.unit = unitCost
	}
	return m
}

func (r *proseBudget) state(m measure, f figure, label string, at place) {
	if key := r.keyFor(m, at); key != "" {
		if value, err := f.value(key, label); err != nil {
			r.problems = append(r.problems, errorAt(at.file, at.line, "invalid_value", err.Error()))
		} else {
			r.take(key, label, stated{value, at})
		}
	}
}

func (r *proseBudget) take(key budget.Key, label string, figure stated) {
	if figure.value == 0 && qualifier().MatchString(markdown.Words(label)+" "+r.title) {
		r.problems = append(r.problems, warningAt(figure.file, figure.line, "ambiguous_cap",
			"this 0 is for one kind of work and is not enforced; to stop the loop, set the kill switch"))
		return
	}
	r.read[figure.line] = true
	loop := loopNamedIn(label)
	if loop == "" {
		r.capAll(key, figure)
		return
	}
	r.capLoop(loop, key, figure)
	r.rows.loops[loop] = true
	if figure.value > 0 {
		r.rows.figures[key] = append(r.rows.figures[key], figure)
	}
}

var forLoop = lazy.Regexp("(?i)\\bfor (?:the )?(?:`([\\w -]+)`|(\\w+(?:-\\w+)+))(?: loop)?[*_ ]*(?:[:：=(]|$)")

// loopNamedIn gives the loop of a label such as "Max tokens per day for link-check", or "".
func loopNamedIn(label string) string {
	found := forLoop().FindStringSubmatch(label)
	if found == nil || measureOf(found[1]+found[2]).unit != "" {
		return ""
	}
	return loopName(found[1] + found[2])
}

func (r *proseBudget) keyFor(m measure, at place) budget.Key {
	key, doubt := m.key()
	if doubt != "" {
		r.problems = append(r.problems, warningAt(at.file, at.line, "ambiguous_cap", doubt))
	}
	return key
}

// single reads a label and a value that is one cap for the whole file.
func (r *proseBudget) single(label, value string, at place) {
	m := measureOf(label)
	if figures := figuresIn(value); figures != nil {
		m = figures[0].measure().or(m).or(measure{period: measureOf(value).period})
	} else if m.period == "" || unlimited().MatchString(markdown.Words(value)) {
		return
	}
	if key := r.keyFor(m.or(r.heading), at); key != "" {
		if figure, kind := r.cell(key, label, value, at); kind == aFigure {
			r.take(key, label, figure)
		} else if kind == onlyWords {
			_, err := key.Parse(value)
			r.problems = append(r.problems, errorAt(at.file, at.line, "invalid_value", err.Error()+", or unlimited"))
		}
	}
}

type cellKind int

const (
	noCap cellKind = iota
	aFigure
	onlyWords
)

// cell reads the value of one cap. Of several figures it takes the lowest.
func (r *proseBudget) cell(key budget.Key, label, text string, at place) (stated, cellKind) {
	head, _, _ := strings.Cut(strings.ReplaceAll(text, "（", "("), "(")
	figures := figuresIn(text)
	switch said := markdown.Words(head); {
	case disabled().MatchString(said):
		return stated{0, at}, aFigure
	case unlimited().MatchString(said) && (said != "" || figures == nil):
		return stated{}, noCap
	case figures == nil:
		return stated{}, onlyWords
	}
	var values []int64
	for i, f := range figures {
		if own := f.measure(); i > 0 && !isRange(f.before) && (own != measure{} || strings.ContainsFunc(f.before, isWordRune)) {
			continue
		}
		value, err := f.value(key, label)
		if err != nil {
			r.problems = append(r.problems, errorAt(at.file, at.line, "invalid_value", err.Error()))
			return stated{}, noCap
		}
		values = append(values, value)
	}
	if len(values) > 1 {
		r.problems = append(r.problems, warningAt(at.file, at.line, "ambiguous_cap", fmt.Sprintf("%q gives %s several values, so the lowest holds; state one", text, key)))
	}
	return stated{slices.MinFunc(values, cmp.Compare), at}, aFigure
}

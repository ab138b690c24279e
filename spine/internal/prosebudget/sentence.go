package prosebudget

import (
	"cmp"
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

var (
	sentenceEnd = lazy.Regexp(`[;；。，·]|\.\s| [—–] \D`)
	conditional = lazy.Regexp(`^(?:if|when|once (?:the|it|we|you|a loop|daily|tokens|spend|\d+)|at \d|after|` +
		`on exceed)\b|如果|达到`)
	smallNumber = lazy.Regexp(`(?i)\b(?:one|two|three|four)\b`)
	lastWords   = lazy.Regexp(`(?i)[,(（]|\b(?:and|or|with|across|for|then)\b`)
)

func (r *reader) sentences(line markdown.Line) {
	at := diag.At(r.file, line.Number)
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
	for _, sentence := range sentenceEnd().Split(figures.WithoutRemarks(text), -1) {
		if !conditional().MatchString(markdown.Words(sentence)) {
			r.sentence(sentence, r.listed && line.Kind != markdown.Quote, label != "", at)
		}
	}
}

// sentence reads each figure by the words after it, then by those before the first, then by the heading.
func (r *reader) sentence(text string, listed, labelled bool, at diag.Place) {
	text = withDayAsLength("", text)
	amounts := figures.In(text)
	if len(amounts) == 0 {
		return
	}
	label := amounts[0].Before
	whole := measureOf(text)
	capWordSoFar := false
	for i, f := range amounts {
		capWordSoFar = capWordSoFar || capWord().MatchString(markdown.Words(f.Before))
		capped := capWordSoFar || isNamedCap(f)
		own, mayCap := measureInSentence(f, i)
		if !mayCap {
			continue
		}
		alone := markdown.Words(label) == "" && len(f.After) < 24 // as in "100k tokens", under "Daily cap"
		var heading measure
		if labelled || alone {
			heading = r.heading
		}
		m := completed(own.or(measureOf(label)).or(measure{period: whole.period}), f, heading)
		labelledAsCap := capped && labelled
		amongCaps := capped || listed || alone && heading.period != ""
		if !labelledAsCap && (!amongCaps || m.period == "") {
			continue
		}
		inField := isFieldValue(amounts[0]) && (i == 0 || isAnnounced(f))
		r.stateUnlessInPassing(text, f, m, inField, at)
	}
}

func (r *reader) stateUnlessInPassing(text string, f figures.Figure, m measure, inField bool, at diag.Place) {
	switch {
	case inField, isAnnounced(f) && !onlyHoldsSometimes(text):
		r.state(m, f, strings.TrimSuffix(text, f.After), inField, at)
	case m.isMetered() && !capWord().MatchString(markdown.Words(text)): // warnOfUnread names those with such a word
		r.Warn(at, "unread_cap", unreadMessage)
	}
}

// completed fills in what a sentence leaves unsaid, from the figure's suffix and from the heading.
func completed(m measure, f figures.Figure, heading measure) measure {
	if m.unit == "" && strings.ContainsAny(f.Text, "kKM万") {
		m.unit = unitTokens
	}
	m = m.or(heading)
	if m == (measure{period: perRun}) && strings.HasSuffix(f.Text, "m") {
		m.unit = unitSeconds
	}
	return m
}

// measureInSentence gives what the words around a sentence's i-th figure say, and whether they leave it a cap.
func measureInSentence(f figures.Figure, i int) (own measure, mayCap bool) {
	own = measureAfter(f)
	lead := f.Before
	if i > 0 {
		lead = afterLastJoin(lead)
		own = own.or(measureOf(lead))
		if own == (measure{}) && !figures.IsRange(f.Before) {
			return own, false
		}
	}
	return own, !rulesOutCap(lead) && (!f.IsRough() || isFirm(lead) || strings.Contains(markdown.Words(lead), "budget"))
}

// measureAfter reads what a figure's sign and the words straight after it say.
func measureAfter(f figures.Figure) measure {
	m := measureOf(ownWords(f))
	if strings.ContainsAny(f.Text, "$€£¥") {
		m.unit = unitCost
	}
	return m
}

// state notes a cap from outside a table.
func (r *reader) state(m measure, f figures.Figure, label string, inField bool, at diag.Place) {
	key := r.keyFor(m, at)
	if key == "" {
		return
	}
	value, err := f.Value(key, label)
	if err != nil {
		r.Refuse(at, "invalid_value", err.Error())
		return
	}
	_, doubt := m.key()
	namesCap := capWord().MatchString(markdown.Words(label)) || measureOf(label) != measure{}
	r.pending = append(r.pending, statement{
		key: key, label: label, figure: limits.StatedAt(value, at), title: r.title,
		isPlain: inField && namesCap && doubt == "",
		isTotal: totalWord().MatchString(markdown.Words(label + " " + f.After + " " + r.title)),
	})
}

// take sets a cap that was stated under the heading with that title.
func (r *reader) take(key budget.Key, label, title string, figure limits.Stated) {
	if figure.Value == 0 && qualifier().MatchString(markdown.Words(label)+" "+title) {
		r.Warn(figure.Place, "ambiguous_cap",
			"this 0 is for one kind of work and is not enforced; to stop the loop, set the kill switch")
		return
	}
	r.read[figure.Line] = true
	loop := loopNamedIn(label)
	if loop == "" {
		r.CapAll(key, figure)
		return
	}
	r.CapLoop(loop, key, figure)
	r.AddRow(loop)
	if figure.Value > 0 {
		r.AddColumn(key, figure)
	}
}

var forLoop = lazy.Regexp("(?i)\\bfor (?:the )?(?:`([\\w -]+)`|(\\w+(?:-\\w+)+))(?: loop)?[*_ ]*(?:[:：=(]|$)")

// loopNamedIn gives the loop of a label such as "Max tokens per day for link-check", or "".
func loopNamedIn(label string) string {
	found := forLoop().FindStringSubmatch(label)
	if found == nil || measureOf(found[1]+found[2]).unit != "" {
		return ""
	}
	return plaintext.LoopName(found[1] + found[2])
}

func (r *reader) keyFor(m measure, at diag.Place) budget.Key {
	key, doubt := m.key()
	if doubt != "" {
		r.Warn(at, "ambiguous_cap", doubt)
	}
	return key
}

// single reads a label and a value that is one cap for the whole file.
func (r *reader) single(label, value string, at diag.Place) {
	value = withDayAsLength(label, value)
	m := measureOf(label)
	if amounts := figures.In(value); amounts != nil {
		m = measureAfter(amounts[0]).or(m).or(measure{period: measureOf(value).period})
	} else if m.period == "" || unlimited().MatchString(markdown.Words(value)) {
		return
	}
	if key := r.keyFor(m.or(r.heading), at); key != "" {
		if figure, kind := r.cell(key, label, value, at); kind == aFigure {
			r.take(key, label, r.title, figure)
		} else if kind == onlyWords {
			_, err := key.Parse(value)
			r.Refuse(at, "invalid_value", err.Error()+", or unlimited")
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
func (r *reader) cell(key budget.Key, label, text string, at diag.Place) (limits.Stated, cellKind) {
	text = withDayAsLength(label, text)
	head, _, _ := strings.Cut(strings.ReplaceAll(text, "（", "("), "(")
	amounts := figures.In(text)
	switch said := markdown.Words(head); {
	case disabled().MatchString(said):
		return limits.StatedAt(0, at), aFigure
	case unlimited().MatchString(said) && (said != "" || amounts == nil):
		return limits.Stated{}, noCap
	case amounts == nil:
		return limits.Stated{}, onlyWords
	}
	var values []int64
	for i, f := range amounts {
		hasOwnWords := measureAfter(f) != measure{} || strings.ContainsFunc(f.Before, plaintext.IsWordRune)
		if i > 0 && !figures.IsRange(f.Before) && hasOwnWords {
			continue
		}
		value, err := f.Value(key, label)
		if err != nil {
			r.Refuse(at, "invalid_value", err.Error())
			return limits.Stated{}, noCap
		}
		values = append(values, value)
	}
	if len(values) > 1 {
		message := fmt.Sprintf("%q gives %s several values, so the lowest holds; state one", text, key)
		r.Warn(at, "ambiguous_cap", message)
	}
	return limits.StatedAt(slices.MinFunc(values, cmp.Compare), at), aFigure
}

package prosebudget

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/figures"
)

// This file tells a figure that is given as a cap from one that a sentence mentions in passing.
// Only the words next to the figure decide: a word for a cap elsewhere in the sentence is not enough.

var (
	condition  = lazy.Regexp(`\b(?:if|unless|when|whenever)\b|如果`)
	forbidding = lazy.Regexp(`\b(?:at most|more than|exceed|capped|limited)\b`)
	hedge      = lazy.Regexp(`^(?:about|around|approx|roughly|currently|now|only|under|below)$`)
	clauseEnd  = lazy.Regexp(`(?i)[,(（]|\b(?:and|or|with|across|for|then|` +
		`to|so|because|before|after|if|when|while|until|which|that)\b`)
	fieldEnd  = lazy.Regexp(`(?:[:：=|—–→]| -)([^:：=|—–→]*)$`)
	linkWord  = lazy.Regexp(`(?:^| )(is|are|be|of|to|at|de|von|ist|est|es)(?: (?:about|now|only))?$`)
	allowance = lazy.Regexp(`\b(?:(?:may|can) (?:use|spend|take)|allow(?:ed)?|gets|stops?)$`)
	namedCap  = lazy.Regexp(`^((?:\S+ ){1,4}?)` +
		`(?:max|maximum|cap|limit|budget|ceiling|quota|at most|or less|(?:in )?total)\b`)
)

// ownWords gives the words after a figure, up to the end of their clause.
func ownWords(f figures.Figure) string {
	if at := clauseEnd().FindStringIndex(f.After); at != nil {
		return f.After[:at[0]]
	}
	return f.After
}

// isFieldValue reports whether a figure is the value of a label, as in "Max tokens per day: 100k".
// After a label that names a cap, one word such as "about" may come first.
func isFieldValue(f figures.Figure) bool {
	at := fieldEnd().FindStringSubmatchIndex(f.Before)
	if at == nil {
		return false
	}
	label := f.Before[:at[0]]
	between := strings.Fields(markdown.Words(f.Before[at[2]:]))
	namesCap := capWord().MatchString(markdown.Words(label)) && measureOf(label) != measure{}
	if len(between) != 1 || !namesCap {
		return len(between) == 0
	}
	// A bare number after any other word belongs to that word, as in "exit 1" and "step 2".
	return !isBareNumber(f) || hedge().MatchString(between[0]) || capWord().MatchString(between[0])
}

func isBareNumber(f figures.Figure) bool {
	return !strings.ContainsAny(f.Text, "kKmM万") && measureAfter(f).unit == ""
}

// onlyHoldsSometimes recognises "takes up to 5k tokens if idle". A firm word keeps a cap whatever the condition.
func onlyHoldsSometimes(sentence string) bool {
	words := markdown.Words(sentence)
	return condition().MatchString(words) && !isFirm(sentence) && !forbidding().MatchString(words)
}

// isNamedCap recognises "100k tokens a day at most" and "a 100k daily token cap".
func isNamedCap(f figures.Figure) bool {
	found := namedCap().FindStringSubmatch(markdown.Words(spelledOut.Replace(ownWords(f))))
	return found != nil && areMeasureWords(found[1])
}

// isAnnounced reports whether the words straight before or after a figure present it as a cap.
func isAnnounced(f figures.Figure) bool {
	if isFieldValue(f) || isNamedCap(f) || figures.IsRange(f.Before) {
		return true
	}
	if countsSomethingElse(f) {
		return false
	}
	if hedge().MatchString(markdown.Words(f.Before)) {
		return true
	}
	lead := markdown.Words(afterLastJoin(f.Before))
	if endsInCapWords(lead) {
		return true
	}
	link := linkWord().FindStringSubmatch(lead)
	if link == nil {
		return false
	}
	if endsInCapWords(strings.TrimSuffix(lead, link[0])) {
		return true
	}
	// As in "the cap for all loops is 100k", and "limit the loop to 100k tokens".
	equates := link[1] == "is" || link[1] == "are"
	return capWord().MatchString(markdown.Words(f.Before)) && (equates || measureAfter(f).unit != "")
}

// countsSomethingElse recognises a bare number with a noun of its own, as in "at most 3 times".
func countsSomethingElse(f figures.Figure) bool {
	next, _, _ := strings.Cut(markdown.Words(ownWords(f)), " ")
	return isBareNumber(f) && next != "" && !isMeasureWord(next)
}

// endsInCapWords reports whether some words end in the name of a cap, or name nothing but a unit and a period.
func endsInCapWords(words string) bool {
	if areMeasureWords(words) || allowance().MatchString(words) {
		return true
	}
	lastWord := strings.LastIndex(words, " ") + 1
	found := capWord().FindAllStringIndex(words, -1)
	return found != nil && (found[len(found)-1][1] > lastWord || isMeasureWord(words[lastWord:]))
}

func areMeasureWords(words string) bool {
	for word := range strings.FieldsSeq(words) {
		if !isMeasureWord(word) {
			return false
		}
	}
	return true
}

func isMeasureWord(word string) bool {
	m := measureOf("per " + word)
	namesPeriod := m.period != "" && m.period != perOther
	return m.isMetered() || namesPeriod || word == "per" || word == "a" || word == "each"
}

// afterLastJoin gives what follows the last comma, "and" or the like.
func afterLastJoin(text string) string {
	if joins := lastWords().FindAllStringIndex(text, -1); joins != nil {
		return text[joins[len(joins)-1][1]:]
	}
	return text
}

package switches

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/diag"
)

// This file keeps a sentence about the switch from setting it, wherever its lines break.
// A line that can stand alone still counts, since people put a flag straight under a note.

// longestSentence is the most lines that are looked at on either side of a flag.
const longestSentence = 12

var (
	// No sentence ends in one of these words.
	openEnd = lazy.Regexp(`(?i)(?:,|\b(?:the|a|an|is|are|be|says?|reads?|shows?|contains?|has|holds|` +
		`of|to|with|and|or|if|when|whenever|while|unless|whether|that|as|like|add|put|write))[*_]*$`)
	closedEnd    = lazy.Regexp("[.!?:。：][*_`\")]*$")
	fullStop     = lazy.Regexp("[.!?。][*_`\")]*(?:\\s|$)")
	lowerStart   = lazy.Regexp(`^[*_(]*\p{Ll}`)
	quotedStart  = lazy.Regexp("^[*_]*[`\"']")
	boldLine     = lazy.Regexp(`^\*\*[^*]+\*\*$`)
	flagLabelEnd = lazy.Regexp(`(?i)(?:switch|paused?|pause[-_]all)[*_]*:$`)
	copula       = lazy.Regexp(`^(?:is|are)\b`)

	quotedThenWords = lazy.Regexp("^[*_]*(?:`[^`]*[:=] *[^` ][^`]*`|\"[^\"]*[:=] *[^\" ][^\"]*\")[*_]* +(\\pL.*)")
	valueThenVerb   = lazy.Regexp(`(?i)^[^:=]*[:=]\W*(?:on|true|yes)[*_]* ` +
		`(?:means|stops|pauses|halts|disables|will (?:stop|pause|halt))\b`)
	remarkOnSetting = lazy.Regexp(`(?i)^(?:(?:set|added) )?` +
		`(?:until|since|while|because|by|for|as of|due|pending|today|now)\b`)
)

// isSubjectOfSentence recognises a flag that a sentence goes on from, as in "`Kill switch: on` keeps it idle".
func isSubjectOfSentence(content string) bool {
	if !strings.ContainsAny(content, ":=") || !mentionsSwitch(content) {
		return false
	}
	if found := quotedThenWords().FindStringSubmatch(content); found != nil {
		return !remarkOnSetting().MatchString(found[1])
	}
	return valueThenVerb().MatchString(content)
}

// mentionsSwitch is a cheap test that spares most lines the regular expressions.
func mentionsSwitch(content string) bool {
	head := strings.ToLower(content[:min(len(content), 60)])
	return strings.Contains(head, "switch") || strings.Contains(head, "paus") || strings.Contains(head, "stop")
}

// flagInParagraph gives the flag on line i, unless the lines around it make it part of a sentence.
func (r *flagReader) flagInParagraph(lines []markdown.Line, i int) (pauseFlag, bool) {
	line := lines[i]
	f, found := r.flagIn(line)
	if !found {
		return f, false
	}
	rest := restOfSentence(lines, i)
	if continuesSentence(f, lines, i, rest) {
		r.warnIfMeant(f, line)
		return pauseFlag{}, false
	}
	if !describesFlag(f, line, rest) {
		return f, true
	}
	whole := line
	whole.Shown = line.Shown[:line.End()] + " " + rest
	inSentence, found := r.flagIn(whole)
	if !found || r.settingOf(inSentence, whole) == off {
		r.warnIfMeant(f, line)
	}
	return inSentence, found
}

// withWholeFlags joins a flag's value to its label, where a line breaks between them.
func withWholeFlags(lines []markdown.Line) []markdown.Line {
	joined := make([]markdown.Line, 0, len(lines))
	for _, line := range lines {
		if last := len(joined) - 1; last >= 0 && holdsValueOf(line, joined[last]) {
			joined[last].Shown = joined[last].Shown[:joined[last].End()] + " " + line.Content()
		} else {
			joined = append(joined, line)
		}
	}
	return joined
}

func holdsValueOf(line, above markdown.Line) bool {
	if !inOneParagraph(above, line) || !strings.HasSuffix(above.Content(), ":") {
		return false
	}
	first, _, _ := strings.Cut(markdown.Words(line.Content()), " ")
	label, _ := line.Field()
	isValue := label == "" && IsOn(first) && lowerStart().MatchString(line.Content())
	return isValue && flagLabelEnd().MatchString(above.Content())
}

func inOneParagraph(above, line markdown.Line) bool {
	inText := line.Kind == markdown.Text && (above.Kind == markdown.Text || above.Kind == markdown.Bullet)
	inQuote := line.Kind == markdown.Quote && above.Kind == markdown.Quote
	return (inText || inQuote) && above.Content() != ""
}

// wraps reports whether line i is in the same paragraph as the line above, with no full stop or hard break between.
func wraps(lines []markdown.Line, i int) bool {
	if i == 0 || i >= len(lines) {
		return false
	}
	above := lines[i-1]
	if !inOneParagraph(above, lines[i]) {
		return false
	}
	hardBreak := strings.HasSuffix(above.Shown, "  ") || strings.HasSuffix(above.Shown, `\`)
	return !hardBreak && !closedEnd().MatchString(above.Content())
}

// sentenceEndingAt joins line i to the lines above that wrap into it.
func sentenceEndingAt(lines []markdown.Line, i int) string {
	text := lines[i].Content()
	for at := i; at > i-longestSentence && wraps(lines, at) && lowerStart().MatchString(lines[at].Content()); at-- {
		text = lines[at-1].Content() + " " + text
	}
	return text
}

// restOfSentence gives the words with which line i goes on below, or "".
func restOfSentence(lines []markdown.Line, i int) string {
	var parts []string
	for at := i + 1; at <= i+longestSentence && wraps(lines, at); at++ {
		label, _ := lines[at].Field()
		startsAfresh := label != "" || !lowerStart().MatchString(lines[at].Content()) || IsFlag(lines[at])
		if parts == nil && startsAfresh && !openEnd().MatchString(lines[i].Content()) {
			break
		}
		parts = append(parts, lines[at].Content())
	}
	return strings.Join(parts, " ")
}

// continuesSentence reports whether the flag on line i is part of a sentence that began above and goes on with rest.
func continuesSentence(f pauseFlag, lines []markdown.Line, i int, rest string) bool {
	if !wraps(lines, i) {
		return false
	}
	above := lines[i-1]
	content := lines[i].Content()
	isHeading := boldLine().MatchString(above.Content()) && !wraps(lines, i-1)
	aboveLabel, aboveValue := above.Field()
	label, _ := lines[i].Field()
	isWords := label == "" && lowerStart().MatchString(content)
	isQuoted := quotedStart().MatchString(content)
	endsAsSentence := fullStop().MatchString(content + " " + rest)
	mayBeWords := endsAsSentence || isQuoted || aboveLabel == ""
	switch {
	case isHeading, label != "" && IsFlag(above) && !wraps(lines, i-1):
		return false
	case openEnd().MatchString(above.Content()) && mayBeWords:
		return true
	case isWords, isQuoted:
		return endsAsSentence
	}
	// What is left looks like a plain flag, so it takes running words on both sides to make it part of a sentence.
	before := sentenceEndingAt(lines, i-1)
	aboveIsWords := aboveLabel == "" || strings.Count(aboveValue.Text, " ") >= 2
	if !endsAsSentence || !aboveIsWords || occasion().MatchString(content) {
		return false
	}
	goesOn := rest != "" || !f.isComplete()
	return goesOn || describing().MatchString(before) || instruction().MatchString(before)
}

// isComplete reports whether the value is a word for on, with no more words running on from it.
func (f pauseFlag) isComplete() bool {
	value, _ := f.head()
	return IsOn(markdown.Words(value)) && !strings.EqualFold(value, "set")
}

// describesFlag reports whether the words below a flag make one sentence with it, and are no separate note.
func describesFlag(f pauseFlag, line markdown.Line, rest string) bool {
	switch {
	case rest == "":
		return false
	case explanation().MatchString(rest), copula().MatchString(rest):
		return true
	case !fullStop().MatchString(rest):
		return false
	}
	return !f.isComplete() || quotedStart().MatchString(line.Content()) || f.bare && describing().MatchString(rest)
}

// warnIfMeant names a line that is taken for part of a sentence, but alone would be a plain flag that is on.
func (r *flagReader) warnIfMeant(f pauseFlag, line markdown.Line) {
	label, _ := line.Field()
	if label != "" && !quotedStart().MatchString(line.Content()) && r.settingOf(f, line) == on {
		r.Warn(diag.At(r.file, line.Number), "unread_switch",
			"this line is part of a sentence, so it does not pause the loop; "+
				"if it should, put an empty line above it and below it")
	}
}

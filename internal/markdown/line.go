package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// kind tells what a line is from the line alone, and moves Start past its markers.
func (l *Line) kind() Kind {
	rest := l.Shown[l.Start:]
	switch {
	case rest == "":
		return Blank
	case isRule(rest):
		return Rule
	case rest[0] == '|':
		return Row
	case rest[0] == '>':
		l.skip(len(rest) - len(strings.TrimLeft(rest, "> ")))
		return Quote
	}
	l.Level = headingLevel(rest)
	if l.Level > 0 {
		l.skip(l.Level)
		return Heading
	}
	marker := bulletOf(rest)
	if marker == 0 {
		return Text
	}
	l.skip(marker)
	if size, _ := Checkbox(l.Shown[l.Start:]); size > 0 {
		l.Box = l.Start
		l.skip(size)
	}
	return Bullet
}

func (l *Line) skip(size int) {
	_, spaces := indentOf(l.Shown[l.Start+size:])
	l.Start += size + spaces
}

func indentOf(text string) (columns, size int) {
	for i, r := range text {
		switch {
		case r == '\t':
			columns += 4 - columns%4
		case r == '\u3000':
			columns += 2
		case unicode.IsSpace(r):
			columns++
		default:
			return columns, i
		}
	}
	return columns, len(text)
}

func isRule(text string) bool {
	mark := text[:1]
	return strings.ContainsAny(mark, "-*_") && strings.Trim(text, mark+" \t") == "" && strings.Count(text, mark) >= 3
}

// headingLevel also takes "##Queue", but not "#6" or "#tag".
func headingLevel(text string) int {
	level := len(text) - len(strings.TrimLeft(text, "#"))
	if level > 6 || level == 1 && !spaceOrEnd(text[1:]) {
		return 0
	}
	return level
}

// bulletOf gives the length of the list marker that text starts with, or 0.
func bulletOf(text string) int {
	marker, size := utf8.DecodeRuneInString(text)
	if digits := len(text) - len(strings.TrimLeft(text, "0123456789")); digits > 0 {
		endsNumber := digits < len(text) && (text[digits] == '.' || text[digits] == ')')
		if digits > 6 || !endsNumber {
			return 0
		}
		size = digits + 1
	} else if !strings.ContainsRune("-*+•", marker) {
		return 0
	}
	if box, _ := Checkbox(text[size:]); box == 0 && !spaceOrEnd(text[size:]) {
		return 0
	}
	return size
}

func spaceOrEnd(text string) bool {
	r, size := utf8.DecodeRuneInString(text)
	return size == 0 || unicode.IsSpace(r)
}

// Checkbox gives the length of the checkbox that text starts with, or 0. One that is cancelled, [-], counts as ticked.
func Checkbox(text string) (size int, ticked bool) {
	first, size := utf8.DecodeRuneInString(text)
	if strings.ContainsRune("☐⬜☑☒", first) {
		return len(text) - len(strings.TrimPrefix(text[size:], "\ufe0f")), first == '☑' || first == '☒'
	}
	end := strings.IndexByte(text[:min(len(text), 9)], ']')
	if first != '[' || end < 0 {
		return 0, false
	}
	switch mark := strings.TrimSpace(strings.TrimSuffix(text[1:end], "\ufe0f")); {
	case mark == "", mark == "~", mark == "/":
		return end + 1, false
	case strings.HasPrefix(text[end+1:], "("): // a link
	case utf8.RuneCountInString(mark) == 1 && strings.ContainsAny(mark, "xX-✓✔✅×"):
		return end + 1, true
	}
	return 0, false
}

// Span is a part of a line.
type Span struct {
	Text  string
	Start int
}

// End is the offset after the span.
func (s Span) End() int { return s.Start + len(s.Text) }

func trimmed(line string, from, to int) Span {
	_, spaces := indentOf(line[from:to])
	return Span{Text: strings.TrimSpace(line[from:to]), Start: from + spaces}
}

// Cells splits a table row at the pipes that are not escaped.
func (l Line) Cells() (cells []Span) {
	from := l.Start
	end := l.End()
	for i := from; i < end; i++ {
		switch l.Shown[i] {
		case '\\':
			i++
		case '|':
			if i > l.Start {
				cells = append(cells, trimmed(l.Shown, from, i))
			}
			from = i + 1
		}
	}
	if from < end {
		cells = append(cells, trimmed(l.Shown, from, end))
	}
	return cells
}

// longestLabel keeps a sentence that happens to hold a colon from being taken for a field.
const longestLabel = 120

// Field reads "Label: value", with any emphasis around the label, or the first two cells of a row.
// The label comes as Words gives it, and is "" if the line is no field.
func (l Line) Field() (label string, value Span) {
	if l.Kind == Row {
		if cells := l.Cells(); len(cells) >= 2 && len(cells[0].Text) <= longestLabel {
			return Words(cells[0].Text), cells[1]
		}
		return "", Span{}
	}
	content := l.Shown[l.Start:l.End()]
	colon := strings.IndexAny(content[:min(len(content), longestLabel)], ":：=")
	if colon < 0 {
		return "", Span{}
	}
	_, size := utf8.DecodeRuneInString(content[colon:])
	rest := content[colon+size:]
	for _, emphasis := range []string{"**", "__"} {
		if strings.Count(content[:colon], emphasis)%2 == 1 {
			rest = strings.TrimPrefix(rest, emphasis)
		}
	}
	return Words(content[:colon]), trimmed(l.Shown, l.End()-len(rest), l.End())
}

// Words gives the letters and digits of a text in lower case, with one space between words.
func Words(text string) string {
	var words strings.Builder
	words.Grow(len(text))
	gap := false
	for _, r := range text {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			gap = words.Len() > 0
			continue
		}
		if gap {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(r))
		gap = false
	}
	return words.String()
}

// CellTexts gives the text of each of a row's cells.
func (l Line) CellTexts() (texts []string) {
	for _, cell := range l.Cells() {
		texts = append(texts, cell.Text)
	}
	return texts
}

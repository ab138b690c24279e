// Package markdown says what each line of a Markdown file is, and where its parts
// lie. It goes by what the writer meant where CommonMark would not: a fence or
// comment that is never closed hides nothing, and comments nest.
package markdown

import (
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// Kind is what a line is.
type Kind uint8

// The kinds of line.
const (
	Blank   Kind = iota
	Hidden       // nothing but comment
	Text         // part of a paragraph
	Heading      // with # or underlined
	Bullet       // the first line of a list item, numbered or not
	Quote        // starts with >
	Header       // the first row of a table
	Row          // a later row
	Rule         // ---
	Markup       // opens or closes a fence or front matter, or underlines a heading or table header
	Code         // inside a fence
	Front        // inside front matter
)

// Line is one line. Offsets count bytes from its start.
type Line struct {
	Shown     string   // the line, with spaces in place of comments and colour codes
	Comments  []string // what is inside the comments that begin and end on it
	Number    int
	Indent    int // in columns
	Level     int // of a heading
	Box       int // the offset of a bullet's checkbox, or 0
	Start     int // the offset of the content, after any #, >, bullet and checkbox
	Kind      Kind
	InComment bool // it starts inside a comment
}

// Content is the line without its indent, markers and comments.
func (l Line) Content() string { return strings.TrimSpace(l.Shown[l.Start:]) }

// End is the offset at which the content ends.
func (l Line) End() int { return max(l.Start, len(strings.TrimRightFunc(l.Shown, unicode.IsSpace))) }

// IsEnclosed reports whether the line is inside a fence or front matter.
func (l Line) IsEnclosed() bool { return l.Kind == Code || l.Kind == Front }

// Ticked reports whether the line has a checkbox that is ticked or cancelled.
func (l Line) Ticked() bool {
	if l.Box == 0 {
		return false
	}
	_, ticked := Checkbox(l.Shown[l.Box:])
	return ticked
}

// colourCode is what text pasted from a terminal brings with it.
var colourCode = lazy.Regexp(`\x1b\[[0-9;]*m`)

// Scan classifies the lines of LF-ended text, in time proportional to its length.
func Scan(text string) []Line {
	if strings.Contains(text, "\x1b[") {
		blank := func(code string) string { return strings.Repeat(" ", len(code)) }
		text = colourCode().ReplaceAllStringFunc(text, blank)
	}
	s := scanner{comments: comments{text: text}, lines: make([]Line, 0, strings.Count(text, "\n")+1)}
	for line := range strings.Lines(text) {
		s.lines = append(s.lines, Line{Shown: strings.TrimSuffix(line, "\n"), Number: len(s.lines) + 1})
	}
	s.frontMatter()
	offset := 0
	for i := range s.lines {
		if s.lines[i].Kind == Blank {
			s.classify(i, offset)
		}
		offset += len(s.lines[i].Shown) + 1
	}
	return s.lines
}

type scanner struct {
	lines    []Line
	comments comments
	unclosed []string // fences that nothing further on closes
}

func (s *scanner) frontMatter() {
	if len(s.lines) < 3 || strings.TrimSpace(s.lines[0].Shown) != "---" || !strings.Contains(s.lines[1].Shown, ":") {
		return
	}
	for end := 2; end < len(s.lines) && !strings.HasPrefix(s.lines[end].Shown, "## "); end++ {
		if strings.TrimSpace(s.lines[end].Shown) == "---" {
			s.block(0, end, Front)
			s.lines[end].Kind = Markup
			return
		}
	}
}

// block marks an opening line and the lines from there to end, which is left out.
func (s *scanner) block(opening, end int, kind Kind) {
	s.lines[opening].Kind = Markup
	for i := opening + 1; i < end; i++ {
		s.lines[i].Kind = kind
		s.lines[i].Indent, s.lines[i].Start = indentOf(s.lines[i].Shown)
	}
}

func (s *scanner) classify(i, offset int) {
	line := &s.lines[i]
	line.Indent, _ = indentOf(line.Shown)
	if offset >= s.comments.until && s.fence(i) {
		return
	}
	hidden := s.comments.hide(line, offset)
	_, line.Start = indentOf(line.Shown)
	line.Kind = line.kind()
	if line.Kind == Blank && hidden {
		line.Kind = Hidden
	}
	if i > 0 {
		s.join(i)
	}
}

// fence marks a whole fenced block, if one opens at line i. A second opening fence ends the first.
func (s *scanner) fence(i int) bool {
	marks, _ := fenceOf(s.lines[i].Shown)
	for _, unclosed := range s.unclosed {
		if strings.HasPrefix(marks, unclosed) {
			return false
		}
	}
	if marks == "" {
		return false
	}
	for end := i + 1; end < len(s.lines); end++ {
		if closing, info := fenceOf(s.lines[end].Shown); strings.HasPrefix(closing, marks) {
			s.block(i, end, Code)
			if info == "" {
				s.lines[end].Kind = Markup
				s.lines[end].Indent, _ = indentOf(s.lines[end].Shown)
			}
			return true
		}
	}
	s.unclosed = append(s.unclosed, marks)
	return false
}

func fenceOf(line string) (marks, info string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if strings.Contains(info, line[:1]) {
		return "", ""
	}
	return line[:len(line)-len(info)], info
}

// join finds what takes two lines to tell: tables and underlined headings.
func (s *scanner) join(i int) {
	line := &s.lines[i]
	above := &s.lines[i-1]
	content := line.Content()
	piped := line.Kind != Heading && strings.Contains(content, "|")
	underlinesHeader := piped && strings.Trim(content, "|-: \t") == "" && strings.Contains(content, "--")
	inTable := above.Kind == Row || i > 1 && s.lines[i-2].Kind == Header
	switch {
	case underlinesHeader && (above.Kind == Row || above.Kind == Text):
		above.Kind = Header
		line.Kind = Markup
	case piped && line.Kind == Text && inTable:
		line.Kind = Row
	case len(content) < 3 || !s.startsParagraph(i-1):
	case strings.Contains(above.Shown, ":") || !strings.ContainsFunc(above.Shown, unicode.IsLetter):
	case strings.Trim(content, "=") == "":
		above.Kind = Heading
		above.Level = 1
		line.Kind = Markup
	case line.Kind == Rule && strings.Trim(content, "-") == "":
		above.Kind = Heading
		above.Level = 2
		line.Kind = Markup
	}
}

// startsParagraph reports whether line i is text at the margin, with a blank line or nothing above it.
func (s *scanner) startsParagraph(i int) bool {
	afterBlank := i == 0 || s.lines[i-1].Kind == Blank
	return afterBlank && s.lines[i].Kind == Text && s.lines[i].Indent == 0
}

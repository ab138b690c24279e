package markdown

import "strings"

const (
	opener = "<!--"
	closer = "-->"
)

// comments finds the HTML comments of a text as its lines go by.
type comments struct {
	text  string
	ends  map[int]int // from the offset of an opener to the offset after its closer
	until int         // where the latest comment ends
}

// pair matches openers and closers as brackets, so that a comment can hold items that carry comments.
func (c *comments) pair() {
	c.ends = map[int]int{}
	var open []int
	for i := 0; i < len(c.text); i++ {
		if c.text[i] == '<' && strings.HasPrefix(c.text[i:], opener) {
			open = append(open, i)
			i += len(opener) - 1
		} else if c.text[i] == '-' && len(open) > 0 && strings.HasPrefix(c.text[i:], closer) {
			c.ends[open[len(open)-1]] = i + len(closer)
			open = open[:len(open)-1]
		}
	}
}

// hide blanks the comments in the line at an offset of the text, and reports whether there were any.
func (c *comments) hide(line *Line, offset int) bool {
	hidden := offset < c.until
	line.InComment = hidden
	if !hidden && !strings.Contains(line.Shown, opener) {
		return false
	}
	if c.ends == nil {
		c.pair()
	}
	shown := []byte(line.Shown)
	for i := 0; i < len(shown); i++ {
		if offset+i >= c.until && shown[i] == '`' {
			i += codeSpan(line.Shown[i:]) - 1
		} else if offset+i >= c.until && shown[i] == '<' && c.ends[offset+i] > 0 {
			c.until = c.ends[offset+i]
			hidden = true
			if c.until <= offset+len(shown) {
				line.Comments = append(line.Comments, c.text[offset+i+len(opener):c.until-len(closer)])
			}
		}
		if offset+i < c.until {
			shown[i] = ' '
		}
	}
	line.Shown = string(shown)
	return hidden
}

// codeSpan gives the length of the code span that text starts with, or of its backticks if nothing closes them.
func codeSpan(text string) int {
	ticks := len(text) - len(strings.TrimLeft(text, "`"))
	if end := strings.Index(text[ticks:], text[:ticks]); end >= 0 {
		return end + 2*ticks
	}
	return ticks
}

// CodeSpans splits a text into what is inside backticks and what is left.
func CodeSpans(text string) (spans []string, rest string) {
	var prose strings.Builder
	for {
		start := strings.IndexByte(text, '`')
		if start < 0 {
			return spans, prose.String() + text
		}
		end := start + codeSpan(text[start:])
		if span := strings.TrimSpace(strings.Trim(text[start:end], "`")); span != "" {
			spans = append(spans, span)
		}
		prose.WriteString(text[:start] + " ")
		text = text[end:]
	}
}

// Uncommented escapes whatever in a text could open or close a comment. It renders the same.
func Uncommented(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, opener, `<\!--`), closer, `--\>`)
}

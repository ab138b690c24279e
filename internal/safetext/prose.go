package safetext

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

var (
	markup     = lazy.Regexp("[\\\\`*_\\[\\]>|~$&]|://")
	webPrefix  = lazy.Regexp(`(?i)(www)\.`)
	blockStart = lazy.Regexp(`(?m)^[ \t]*([#=:]|-{2,}|-$)`)
	address    = lazy.Regexp(`https?://[\w-][\w.~:/?#@!$&+,;=%-]*[\w/=#-]`)
	issuePage  = lazy.Regexp(`(?i)/(?:issues|pull)/[\d%]`)
)

// Prose shows text as it was written: no images, HTML, headings or tables, and no link under other words.
// Lists stay lists, and a bare address is a link to itself.
func Prose(text string) string {
	return blockStart().ReplaceAllString(literal(Printable(strings.TrimSpace(text))), `\$1`)
}

// Inline is prose that fits in a table's cell or a list's entry.
func Inline(text string) string { return Prose(OneLine(text)) }

// literal gives Markdown that shows text as it is. It marks where each address ends, since GitHub's own search
// for addresses would take in the backslash or backtick that follows one, and so undo the escaping.
func literal(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range address().FindAllStringIndex(text, -1) {
		out.WriteString(escape(text[done:span[0]]))
		found := text[span[0]:span[1]]
		if issuePage().MatchString(found) {
			out.WriteString(codeSpan(found)) // As a link it could close the issue.
		} else {
			out.WriteString("<" + found + ">")
		}
		done = span[1]
	}
	return out.String() + escape(text[done:])
}

func escape(text string) string {
	text = markup().ReplaceAllString(Inert(text), `\$0`)
	text = webPrefix().ReplaceAllString(text, `$1\.`)
	return strings.ReplaceAll(text, "<", "&lt;")
}

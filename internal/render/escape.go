// Package render turns records into text for a terminal, a log or GitHub. All escaping is here:
// what people and agents wrote must stay text wherever it is shown.
package render

import (
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// joiner is invisible, and breaks up what a machine would otherwise act on.
const joiner = "\u2060"

// printable drops control characters and the marks that reorder text. Newlines and tabs stay.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\u2028' || r == '\u2029' || r == '\u0085':
			return '\n'
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ToValidUTF8(text, "\ufffd"))
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(printable(strings.ReplaceAll(text, "\r", " "))), " ")
}

var commandStart = lazy.Regexp(`(?m)^([\s\p{Z}]*):(:)`)

// Terminal makes text safe for a terminal and for a runner's log, where
// "::" at the start of a line, and "##[" anywhere, would issue a command.
func Terminal(text string) string {
	return strings.ReplaceAll(commandStart().ReplaceAllString(printable(text), "$1: $2"), "##[", "## [")
}

var actedOn = lazy.Regexp(`(?i)@\w|#\d|\bgh-\d|/(?:issues|pull)/\d|\[(?:skip|no|ci|actions)\b|skip-checks:|\*\*\*no_ci`)

// inert keeps text from mentioning people, closing issues or skipping CI,
// in a title, a body or a commit message.
func inert(text string) string {
	return actedOn().ReplaceAllStringFunc(printable(text), func(found string) string {
		return found[:len(found)-1] + joiner + found[len(found)-1:]
	})
}

// Title is inert on one line of at most the given length.
func Title(text string, runes int) string { return inert(textfile.Cut(oneLine(text), runes)) }

var (
	markup     = lazy.Regexp("[\\\\`*_\\[\\]<>|~$&]")
	blockStart = lazy.Regexp(`(?m)^[ \t]*([#=]|-{2,}|-$)`)
)

// prose shows text as it was written: no links, images, HTML, headings or tables. Lists stay lists.
func prose(text string) string {
	return blockStart().ReplaceAllString(markup().ReplaceAllString(inert(strings.TrimSpace(text)), `\$0`), `\$1`)
}

// inline is prose that fits in a table's cell or a list's entry.
func inline(text string) string { return prose(oneLine(text)) }

// code shows a path or a command.
func code(text string) string {
	text = inert(oneLine(text))
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func cell(markdown string) string { return strings.ReplaceAll(markdown, "|", `\|`) }

// Chat makes text safe for Slack and Discord: no mention, no link under other words.
func Chat(text string) string {
	return strings.NewReplacer("<", "‹", ">", "›", "@", "@"+joiner, "](", "] (").Replace(textfile.Cut(oneLine(text), 500))
}

// Package safetext holds all escaping. What people and agents wrote must stay text wherever it is shown.
package safetext

import (
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// joiner is invisible, and breaks up what a machine would otherwise act on.
const joiner = "\u2060"

// Printable drops control characters and the marks that reorder text. Newlines and tabs stay.
func Printable(text string) string {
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

// OneLine is Printable with all white space folded to single spaces.
func OneLine(text string) string {
	return strings.Join(strings.Fields(Printable(strings.ReplaceAll(text, "\r", " "))), " ")
}

var commandStart = lazy.Regexp(`(?m)^([\s\p{Z}]*):(:)`)

// Terminal makes text safe for a terminal and for a runner's log, where
// "::" at the start of a line, and "##[" anywhere, would issue a command.
func Terminal(text string) string {
	return strings.ReplaceAll(commandStart().ReplaceAllString(Printable(text), "$1: $2"), "##[", "## [")
}

var actedOn = lazy.Regexp(`(?i)@\w|#\d|\bgh-\d|/(?:issues|pull)/\d|\[(?:skip|no|ci|actions)\b|skip-checks:|\*\*\*no_ci`)

// Inert keeps text from mentioning people, closing issues or skipping CI,
// in a title, a body or a commit message.
func Inert(text string) string {
	return actedOn().ReplaceAllStringFunc(Printable(text), func(found string) string {
		return found[:len(found)-1] + joiner + found[len(found)-1:]
	})
}

// Title is inert on one line of at most the given length.
func Title(text string, runes int) string { return Inert(textfile.Cut(OneLine(text), runes)) }

// Chat makes text safe for Slack and Discord: no mention, no link under other words.
func Chat(text string) string {
	escape := strings.NewReplacer("<", "‹", ">", "›", "@", "@"+joiner, "](", "] (")
	return escape.Replace(textfile.Cut(OneLine(text), 500))
}

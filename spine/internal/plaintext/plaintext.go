// Package plaintext holds the small operations on text that the readers of spine files share.
package plaintext

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// ContainsAny reports whether a text holds any of the parts.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// IsWordRune reports whether a rune is a letter or a digit.
func IsWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// IsDigit reports whether a byte is an ASCII digit.
func IsDigit(b byte) bool { return '0' <= b && b <= '9' }

// Number is for digits that a pattern has matched. It gives 0 for none, and for too many.
func Number(digits string) int {
	if digits == "" || len(digits) > 9 {
		return 0
	}
	n, _ := strconv.Atoi(digits)
	return n
}

// OneLine drops line breaks, control characters and marks that reorder or hide text, and escapes comments.
func OneLine(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r), r == '\ufeff', r == '\u200b':
			return -1
		}
		return r
	}, text)
	return markdown.Uncommented(strings.Join(strings.Fields(text), " "))
}

// LoopName gives the name under which a loop's caps and spend are kept: "Daily Triage (CI)" is daily-triage.
func LoopName(text string) string {
	name, _, _ := strings.Cut(text, "(")
	return strings.ReplaceAll(cmp.Or(markdown.Words(name), markdown.Words(text)), " ", "-")
}

var totalLabel = lazy.Regexp(`^(?:(?:grand |daily )?total|all(?: loops)?$|overall|aggregate|combined|global|sum$|` +
	`gesamt|summe|合计|总计|合計)`)

// IsTotal reports whether the words of a row or line, as markdown.Words gives them, call it the sum of the others.
func IsTotal(words string) bool { return totalLabel().MatchString(words) }

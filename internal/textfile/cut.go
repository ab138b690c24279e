package textfile

import (
	"strings"
	"unicode/utf8"
)

// Head gives at most the first so many bytes of text, as valid UTF-8.
func Head(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}

// Cut shortens text to at most the given number of characters, the last of them an ellipsis.
func Cut(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters-1]) + "…"
}

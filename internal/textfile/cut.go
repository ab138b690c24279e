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

// LastLines gives the whole lines among the last so many characters of text, after a line that says what is missing.
func LastLines(text string, characters int) string {
	runes := []rune(text)
	if len(runes) <= characters {
		return text
	}
	_, lines, _ := strings.Cut(string(runes[len(runes)-characters-1:]), "\n")
	return "[Older lines are left out.]\n" + lines
}

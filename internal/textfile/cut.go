package textfile

import "unicode/utf8"

// Cut shortens text to at most the given number of characters, the last of them an ellipsis.
func Cut(text string, characters int) string {
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters-1]) + "…"
}

package textfile

import (
	"sort"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// form is how one file is saved. A character that its encoding cannot hold is written as a
// reference such as "&#8212;", which Markdown shows as that character and decode reads back.
type form struct {
	encoding encoding.Encoding // Nop if the bytes are the text
	mark     string            // the byte-order mark, if any
	tail     string            // half a UTF-16 unit at the end
}

// reference also matches one whose own ampersand is escaped, which stands for no character.
var reference = lazy.Regexp(`&#(38;#)?(\d{3,7});`)

// decode cannot fail: the decoders give U+FFFD for what they cannot read.
func (f *form) decode(raw string) string {
	if f.encoding == encoding.Nop {
		return raw
	}
	text, _ := f.encoding.NewDecoder().String(raw)
	return reference().ReplaceAllStringFunc(text, func(match string) string {
		character, escaped := f.referredTo(match)
		switch {
		case character == "":
			return match
		case escaped:
			return strings.Replace(match, "&#38;", "&", 1)
		}
		return character
	})
}

// encode cannot fail: what the encoding lacks becomes a reference.
func (f *form) encode(text string) string {
	if f.encoding == encoding.Nop {
		return text
	}
	// Text that only looks like a reference must not be read back as the character.
	text = reference().ReplaceAllStringFunc(text, func(match string) string {
		if character, escaped := f.referredTo(match); character == "" || escaped {
			return match
		}
		return "&#38;" + match[1:]
	})
	raw, _ := encoding.HTMLEscapeUnsupported(f.encoding.NewEncoder()).String(text)
	return raw
}

// referredTo gives the character of a reference, or "" unless it is visible and the encoding lacks it.
func (f *form) referredTo(match string) (character string, escaped bool) {
	parts := reference().FindStringSubmatch(match)
	code, _ := strconv.ParseInt(parts[2], 10, 32)
	character = string(rune(code))
	if _, err := f.encoding.NewEncoder().String(character); err == nil || !unicode.IsPrint(rune(code)) {
		return "", false
	}
	return character, parts[1] != ""
}

// rawOffset gives the place in raw that answers to an offset in its text.
func (f *form) rawOffset(raw, text string, offset int) int {
	if f.encoding == encoding.Nop {
		return offset
	}
	// Part of a character may decode to more than the whole does, so the search can stop a few bytes short.
	at := sort.Search(len(raw), func(end int) bool { return len(f.decode(raw[:end])) >= offset })
	for ; at < len(raw); at++ {
		if f.decode(raw[:at]) == text[:offset] && f.decode(raw[at:]) == text[offset:] {
			break
		}
	}
	return at
}

// cutUnit is strings.Cut for a separator of one code unit, which in UTF-16 stands only at even offsets.
func cutUnit(raw, unit string) (before, after string, found bool) {
	if len(unit) == 1 {
		return strings.Cut(raw, unit)
	}
	for at := 0; at < len(raw); at += len(unit) {
		if strings.HasPrefix(raw[at:], unit) {
			return raw[:at], raw[at+len(unit):], true
		}
	}
	return raw, "", false
}

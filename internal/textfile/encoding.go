// Package textfile reads text however it was saved, and edits it so that every
// byte that was not meant to change survives.
package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// Decode gives a file's text as UTF-8 with LF line ends and no byte-order mark.
// Bytes that are not UTF-8 are read as Windows-1252, which is where most come from.
func Decode(raw []byte) string {
	_, text := unpack(raw)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return valid(strings.ReplaceAll(text, "\r\n", "\n"))
}

// Conflict gives the number of the first line that is a merge-conflict marker, or 0.
func Conflict(text string) int {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> ") || line == "<<<<<<<\n" {
			return number
		}
	}
	return 0
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// encoding is what it takes to turn text back into the bytes it came from.
type encoding struct {
	mark  string
	order byteOrder // nil for UTF-8
	odd   string    // half a UTF-16 unit at the end
}

func detect(raw []byte) encoding {
	for _, e := range []encoding{
		{mark: "\xef\xbb\xbf"}, {mark: "\xff\xfe", order: binary.LittleEndian}, {mark: "\xfe\xff", order: binary.BigEndian},
	} {
		if bytes.HasPrefix(raw, []byte(e.mark)) {
			return e
		}
	}
	// Without a mark, UTF-16 shows in the zero halves of its ASCII characters.
	var zeros [2]int
	sample := raw[:min(len(raw), 4096)]
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[1] > 4*zeros[0]+len(sample)/32:
		return encoding{order: binary.LittleEndian}
	case zeros[0] > 4*zeros[1]+len(sample)/32:
		return encoding{order: binary.BigEndian}
	}
	return encoding{}
}

// unpack loses nothing: stray bytes stay, and a lone surrogate becomes the three bytes it would have in UTF-8.
func unpack(raw []byte) (encoding, string) {
	e := detect(raw)
	raw = raw[len(e.mark):]
	if e.order == nil {
		return e, string(raw)
	}
	text := make([]byte, 0, len(raw)/2)
	for ; len(raw) >= 2; raw = raw[2:] {
		r := rune(e.order.Uint16(raw))
		if utf16.IsSurrogate(r) && len(raw) >= 4 {
			if pair := utf16.DecodeRune(r, rune(e.order.Uint16(raw[2:]))); pair != utf8.RuneError {
				r = pair
				raw = raw[2:]
			}
		}
		if utf16.IsSurrogate(r) {
			text = append(text, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
		} else {
			text = utf8.AppendRune(text, r)
		}
	}
	e.odd = string(raw)
	return e, string(text)
}

func (e encoding) pack(text []byte) []byte {
	raw := append(make([]byte, 0, len(e.mark)+len(text)), e.mark...)
	if e.order == nil {
		return append(raw, text...)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 && text[0] == 0xed && len(text) >= 3 {
			r = 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f)
			size = 3
		}
		if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			raw = e.order.AppendUint16(raw, uint16(high))
			r = low
		}
		raw = e.order.AppendUint16(raw, uint16(r))
		text = text[size:]
	}
	return append(raw, e.odd...)
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		r, size := firstRune(text)
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}

func firstRune(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		r = charmap.Windows1252.DecodeByte(text[0])
	}
	return r, size
}

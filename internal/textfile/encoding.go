// Package textfile turns a file's bytes into text, and edits the file so that every
// byte that was not meant to change survives.
package textfile

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

// Encoding says how to read a file that is not UTF-8 and has no byte-order mark.
// The zero value reads it as UTF-8, with U+FFFD for each byte that is not valid.
type Encoding struct {
	named       encoding.Encoding
	keepInvalid bool
}

// Named gives the encoding with a name of the WHATWG Encoding Standard, or the zero Encoding for "".
func Named(name string) (Encoding, error) {
	if name == "" {
		return Encoding{}, nil
	}
	named, err := htmlindex.Get(name)
	switch {
	case err != nil:
		return Encoding{}, fmt.Errorf("unknown encoding %q; write a name such as windows-1252, shift_jis or gbk", name)
	case named == japanese.ISO2022JP || named == encoding.Replacement:
		// These shift between character sets, and every byte of them is valid UTF-8 too.
		return Encoding{}, fmt.Errorf("the encoding %q cannot be edited in place; save the files as UTF-8", name)
	case named == unicode.UTF8:
		return Encoding{}, nil
	}
	return Encoding{named: named}, nil
}

// KeepingInvalid gives an Encoding that leaves invalid UTF-8 in the text, for text that goes back into a file.
func (e Encoding) KeepingInvalid() Encoding {
	e.keepInvalid = true
	return e
}

// Decode gives the text of a file that is UTF-8 or has a byte-order mark.
func Decode(raw []byte) string { return Encoding{}.Decode(raw) }

// Decode gives a file's text as UTF-8 with LF line ends and no byte-order mark.
func (e Encoding) Decode(raw []byte) string {
	form, body := e.formOf(raw)
	text := form.decode(body)
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return strings.ReplaceAll(text, "\r\n", "\n")
}

// InvalidLine gives the number of the first line with bytes that could not be decoded, or 0.
// The text is what Decode gave for the file.
func InvalidLine(raw []byte, text string) int {
	at := strings.Index(text, "\ufffd")
	if at < 0 || utf8.Valid(raw) {
		return 0
	}
	return 1 + strings.Count(text[:at], "\n")
}

// NULLine gives the number of the first line that holds a NUL, or 0.
func NULLine(text string) int {
	at := strings.IndexByte(text, 0)
	if at < 0 {
		return 0
	}
	return 1 + strings.Count(text[:at], "\n")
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

// formOf gives the form that a file is saved in, and its bytes less the mark and any half character at the end.
func (e Encoding) formOf(raw []byte) (f *form, body string) {
	f = &form{encoding: unicode.UTF8}
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		f.mark = string(raw[:3])
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		f = &form{mark: string(raw[:2]), encoding: unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		f = &form{mark: string(raw[:2]), encoding: unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}
	case e.named != nil && !isUTF8Text(raw):
		f.encoding = e.named
	}
	if f.encoding == unicode.UTF8 && (e.keepInvalid || utf8.Valid(raw)) {
		f.encoding = encoding.Nop
	}
	end := len(raw) - len(raw)%len(f.encode("\n"))
	f.tail = string(raw[end:])
	return f, string(raw[len(f.mark):end])
}

func isUTF8Text(raw []byte) bool { return utf8.Valid(raw) && bytes.IndexByte(raw, 0) < 0 }

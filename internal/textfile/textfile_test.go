package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryFormReadsTheSameAndIsKept(t *testing.T) {
	for raw, edited := range map[string]string{
		"é\nb\n":                           "é!\nb\nc\n",
		"\xef\xbb\xbfé\r\nb":               "\xef\xbb\xbfé!\r\nb\r\nc",
		"é\rb\r":                           "é!\rb\rc\r",
		"\xe9\r\nb\n":                      "\xe9!\r\nb\nc\n",
		"\xff\xfe\xe9\x00\n\x00b\x00":      "\xff\xfe\xe9\x00!\x00\n\x00b\x00\n\x00c\x00",
		"\xfe\xff\x00\xe9\x00\n\x00b":      "\xfe\xff\x00\xe9\x00!\x00\n\x00b\x00\n\x00c",
		"\xe9\x00\n\x00b\x00\n\x00odd"[:9]: "\xe9\x00!\x00\n\x00b\x00\n\x00c\x00\n\x00o",
	} {
		if got := Decode([]byte(raw)); strings.TrimSuffix(got, "\n") != "é\nb" {
			t.Errorf("Decode(%q) = %q", raw, got)
		}
		f := Open([]byte(raw))
		f.Next(nil).Splice(2, 2, "!")
		if got := Append(f.Bytes(), "c\n"); string(got) != edited {
			t.Errorf("%q with Append is %q, want %q", raw, got, edited)
		}
		gone := f.Insert(f.Last(), "c", "d")
		f.Remove(gone, gone)
		if got := f.Bytes(); string(got) != edited {
			t.Errorf("%q with Insert is %q, want %q", raw, got, edited)
		}
	}
}

func TestConflict(t *testing.T) {
	for text, want := range map[string]int{"a\n<<<<<<< HEAD\n": 2, "a\nb\n>>>>>>> theirs": 3, "Title\n=======\n": 0, "a <<<<<<< b": 0} {
		if got := Conflict(text); got != want {
			t.Errorf("Conflict(%q) = %d, want %d", text, got, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"a\r\nb\n\xff\r", "\xff\xfe\x00\xd8\n\x00\x3d\xd8\x00\xde\x01", "\x00a\x00\r"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		file := Open(raw)
		text := Decode(raw)
		if !bytes.Equal(file.Bytes(), raw) {
			t.Errorf("wrote %q", file.Bytes())
		}
		var joined strings.Builder
		for _, line := range file.Lines() {
			joined.WriteString(line.Text() + "\n")
		}
		if !utf8.ValidString(text) || joined.String() != text && joined.String() != text+"\n" {
			t.Errorf("the lines are %q, the text %q", joined.String(), text)
		}
	})
}

package textfile

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEveryFormReadsTheSameAndIsKept(t *testing.T) {
	western := named(t, "windows-1252")
	for raw, edited := range map[string]string{
		"é\nb\n":                             "é!\nb\nc\n",
		"\xef\xbb\xbfé\r\nb":                 "\xef\xbb\xbfé!\r\nb\r\nc",
		"é\rb\r":                             "é!\rb\rc\r",
		"\xe9\r\nb\n":                        "\xe9!\r\nb\nc\n",
		"\xff\xfe\xe9\x00\n\x00b\x00":        "\xff\xfe\xe9\x00!\x00\n\x00b\x00\n\x00c\x00",
		"\xfe\xff\x00\xe9\x00\n\x00b":        "\xfe\xff\x00\xe9\x00!\x00\n\x00b\x00\n\x00c",
		"\xff\xfe\xe9\x00\n\x00b\x00\n\x00o": "\xff\xfe\xe9\x00!\x00\n\x00b\x00\n\x00c\x00\n\x00o",
	} {
		if got := western.Decode([]byte(raw)); strings.TrimSuffix(got, "\n") != "é\nb" {
			t.Errorf("Decode(%q) = %q", raw, got)
		}
		f := western.Open([]byte(raw))
		f.Next(nil).Splice(2, 2, "!")
		if got := western.Append(f.Bytes(), "c\n"); string(got) != edited {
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

func named(t *testing.T, name string) Encoding {
	t.Helper()
	encoding, err := Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return encoding
}

func TestAnEditKeepsEveryOtherByte(t *testing.T) {
	for _, c := range []struct{ encoding, raw, text, added, edited string }{
		{"", "\xe9\xf0_\xff\n", "\ufffd\ufffd_\ufffd", "é", "\xe9\xf0é\xff\n"},
		{"windows-1252", "\x81\xe9_\x80\n", "\ufffdé_€", "—", "\x81\xe9\x97\x80\n"},
		{"windows-1252", "é_\n", "é_", "—", "é—\n"},
		// The first character has two codes in Shift JIS, and this is not the one that an encoder picks.
		{"shift_jis", "\x87\x90\x95\x5c_\n", "≒表_", "日✅", "\x87\x90\x95\x5c\x93\xfa&#9989;\n"},
		{"shift_jis", "\x93\xfa&#9989;_&#124;\n", "日✅_&#124;", "&#9989;", "\x93\xfa&#9989;&#38;#9989;&#124;\n"},
		{"utf-16le", "\x00\xd8_\x00\x41\x0a\x00\x4e", "\ufffd_ੁ一", "é", "\x00\xd8\xe9\x00\x41\x0a\x00\x4e"},
	} {
		encoding := named(t, c.encoding)
		file := encoding.Open([]byte(c.raw))
		if got := file.Last().Text(); got != c.text {
			t.Fatalf("%q reads as %q, want %q", c.raw, got, c.text)
		}
		at := strings.Index(c.text, "_")
		file.Last().Splice(at, at+1, c.added)
		if got := string(file.Bytes()); got != c.edited {
			t.Errorf("%q became %q, want %q", c.raw, got, c.edited)
		}
		want := strings.Replace(c.text, "_", c.added, 1)
		if got := encoding.Decode(file.Bytes()); strings.TrimSuffix(got, "\n") != want {
			t.Errorf("%q reads back as %q, want %q", c.edited, got, want)
		}
	}
}

func TestNamesThatAreRefused(t *testing.T) {
	for _, name := range []string{"ansi", "iso-2022-jp", "iso-2022-kr"} {
		if _, err := Named(name); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("Named(%q): %v", name, err)
		}
	}
}

// A decoder that took a line end for part of a broken character would put the lines and the text out of step.
func TestNoBrokenCharacterSwallowsALineEnd(t *testing.T) {
	var raw []byte
	for lead := 0x80; lead <= 0xff; lead++ {
		for _, rest := range []string{"\n", "\r\n", "0\n", "\xa1\n", "0\x81\n", "\xa1\r\n"} {
			raw = append(append(raw, 'a', byte(lead)), rest...)
		}
	}
	for _, name := range []string{"", "shift_jis", "euc-jp", "euc-kr", "gbk", "gb18030", "big5"} {
		checkRoundTrip(t, named(t, name), raw)
	}
}

func FuzzRoundTrip(f *testing.F) {
	for _, seed := range []string{"a\r\nb\n\xff\r", "\xff\xfe\x00\xd8\n\x00\x3d\xd8\x00\xde\x01", "\x00a\x00\r"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, name := range []string{"", "shift_jis", "utf-16be"} {
			checkRoundTrip(t, named(t, name), raw)
		}
	})
}

func checkRoundTrip(t *testing.T, encoding Encoding, raw []byte) {
	t.Helper()
	file := encoding.Open(raw)
	text := encoding.Decode(raw)
	if !bytes.Equal(file.Bytes(), raw) {
		t.Errorf("wrote %.200q", file.Bytes())
	}
	var joined strings.Builder
	for _, line := range file.Lines() {
		joined.WriteString(line.Text() + "\n")
	}
	if !utf8.ValidString(text) || joined.String() != text && joined.String() != text+"\n" {
		t.Errorf("%v: the lines are %.200q, the text %.200q", encoding.named, joined.String(), text)
	}
}

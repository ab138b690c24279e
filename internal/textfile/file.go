package textfile

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// File is a text file open for editing. Each edit takes constant time, and the
// file keeps its encoding, its line ends and its lack of a final newline.
type File struct {
	encoding encoding
	newline  string // for new lines
	unended  bool   // the last line has no line end
	ring     Line   // before the first line and after the last
}

// Line is one line of a File.
type Line struct {
	raw, end   string
	prev, next *Line
}

// Open splits a file into the same lines as Decode does.
func Open(raw []byte) *File {
	encoding, text := unpack(raw)
	f := &File{encoding: encoding, newline: newlineOf(text)}
	f.ring.prev = &f.ring
	f.ring.next = &f.ring
	separator := f.newline[len(f.newline)-1:]
	for text != "" {
		content, rest, ended := strings.Cut(text, separator)
		line := f.Insert(f.Last(), content)
		f.unended = !ended
		if ended {
			line.raw = strings.TrimSuffix(content, "\r")
			line.end = text[len(line.raw) : len(content)+1]
		}
		text = rest
	}
	return f
}

// Bytes gives the file in the form it was saved in.
func (f *File) Bytes() []byte {
	var text []byte
	for line := f.Next(nil); line != nil; line = f.Next(line) {
		text = append(text, line.raw...)
		if line != f.ring.prev || !f.unended {
			text = append(text, line.end...)
		}
	}
	return f.encoding.pack(text)
}

// Lines lists the lines as they are now.
func (f *File) Lines() (lines []*Line) {
	for line := f.Next(nil); line != nil; line = f.Next(line) {
		lines = append(lines, line)
	}
	return lines
}

// Next gives the line after another, or nil at the end. After nil comes the first.
func (f *File) Next(line *Line) *Line {
	if line == nil {
		line = &f.ring
	}
	return f.unlessRing(line.next)
}

// Previous gives the line before another, or nil at the start.
func (f *File) Previous(line *Line) *Line { return f.unlessRing(line.prev) }

// Last gives the last line, or nil if the file is empty.
func (f *File) Last() *Line { return f.Previous(&f.ring) }

func (f *File) unlessRing(line *Line) *Line {
	if line == &f.ring {
		return nil
	}
	return line
}

// Insert adds lines after one, or at the start if that is nil, and gives the last that it added.
func (f *File) Insert(after *Line, texts ...string) *Line {
	if after == nil {
		after = &f.ring
	}
	for _, text := range texts {
		line := &Line{raw: text, end: f.newline, prev: after, next: after.next}
		after.next.prev = line
		after.next = line
		after = line
	}
	return after
}

// Remove deletes the lines from first to last, both included.
func (f *File) Remove(first, last *Line) {
	first.prev.next, last.next.prev = last.next, first.prev
}

// Text gives the line as UTF-8, without its line end.
func (l *Line) Text() string { return valid(l.raw) }

// Splice replaces Text()[from:to]. Stray bytes elsewhere in the line stay as they are.
func (l *Line) Splice(from, to int, text string) {
	l.raw = l.raw[:l.rawOffset(from)] + text + l.raw[l.rawOffset(to):]
}

func (l *Line) rawOffset(offset int) (raw int) {
	for offset > 0 {
		r, size := firstRune(l.raw[raw:])
		offset = offset - utf8.RuneLen(r)
		raw = raw + size
	}
	return raw
}

// Append adds LF-ended lines to a file, in the file's own form.
func Append(raw []byte, lines string) []byte {
	encoding, text := unpack(raw)
	newline := newlineOf(text)
	lines = strings.ReplaceAll(lines, "\n", newline)
	if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, newline) {
		lines = newline + strings.TrimSuffix(lines, newline)
	}
	encoding.mark = ""
	return slices.Concat(raw[:len(raw)-len(encoding.odd)], encoding.pack([]byte(lines)))
}

// newlineOf gives the line end that most lines have.
func newlineOf(text string) string {
	switch feeds := strings.Count(text, "\n"); {
	case feeds == 0 && strings.Contains(text, "\r"):
		return "\r"
	case 2*strings.Count(text, "\r\n") > feeds:
		return "\r\n"
	}
	return "\n"
}

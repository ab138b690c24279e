package textfile

import (
	"slices"
	"strings"
)

// File is a text file open for editing. Each edit takes constant time, and the
// file keeps its encoding, its line ends and its lack of a final newline.
type File struct {
	form    *form
	newline string // for new lines, encoded
	unended bool   // the last line has no line end
	ring    Line   // before the first line and after the last
}

// Line is one line of a File.
type Line struct {
	raw, end   string // encoded
	text       string
	form       *form
	prev, next *Line
}

// Open splits a file into the same lines as Decode does.
func (e Encoding) Open(raw []byte) *File {
	form, body := e.formOf(raw)
	newline := newlineOf(form.decode(body))
	f := &File{form: form, newline: form.encode(newline)}
	f.ring.prev = &f.ring
	f.ring.next = &f.ring
	separator := form.encode(newline[len(newline)-1:])
	carriageReturn := form.encode("\r")
	for body != "" {
		content, rest, ended := cutUnit(body, separator)
		line := &Line{raw: content, end: f.newline, form: form}
		if ended {
			line.raw = strings.TrimSuffix(content, carriageReturn)
			line.end = body[len(line.raw) : len(content)+len(separator)]
		}
		line.text = form.decode(line.raw)
		line.linkAfter(f.ring.prev)
		f.unended = !ended
		body = rest
	}
	return f
}

// Bytes gives the file in the form it was saved in.
func (f *File) Bytes() []byte {
	raw := append([]byte(nil), f.form.mark...)
	for line := f.Next(nil); line != nil; line = f.Next(line) {
		raw = append(raw, line.raw...)
		if line != f.ring.prev || !f.unended {
			raw = append(raw, line.end...)
		}
	}
	return append(raw, f.form.tail...)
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
		line := &Line{raw: f.form.encode(text), end: f.newline, text: text, form: f.form}
		line.linkAfter(after)
		after = line
	}
	return after
}

func (l *Line) linkAfter(previous *Line) {
	l.prev = previous
	l.next = previous.next
	l.prev.next = l
	l.next.prev = l
}

// Remove deletes the lines from first to last, both included.
func (f *File) Remove(first, last *Line) {
	first.prev.next = last.next
	last.next.prev = first.prev
}

// Text gives the line as UTF-8, without its line end.
func (l *Line) Text() string { return l.text }

// Splice replaces Text()[from:to]. Stray bytes elsewhere in the line stay as they are.
func (l *Line) Splice(from, to int, text string) {
	start := l.form.rawOffset(l.raw, l.text, from)
	end := l.form.rawOffset(l.raw, l.text, to)
	l.raw = l.raw[:start] + l.form.encode(text) + l.raw[end:]
	l.text = l.form.decode(l.raw)
}

// Append adds LF-ended lines to a file, in the file's own form.
func (e Encoding) Append(raw []byte, lines string) []byte {
	form, body := e.formOf(raw)
	text := form.decode(body)
	newline := newlineOf(text)
	lines = strings.ReplaceAll(lines, "\n", newline)
	if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, newline) {
		lines = newline + strings.TrimSuffix(lines, newline)
	}
	return slices.Concat(raw[:len(raw)-len(form.tail)], []byte(form.encode(lines)), []byte(form.tail))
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

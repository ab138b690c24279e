package engine

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"unicode"
)

const (
	maxLine = 2 << 20 // bytes of one event; a longer one is dropped
	maxTail = 2000    // bytes of error output that explain a failure
)

// lineWriter hands each line to a function, in bounded memory.
type lineWriter struct {
	handle   func(line []byte)
	line     []byte
	overlong bool
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.overlong = w.overlong || len(w.line)+len(piece) > maxLine
		if !w.overlong {
			w.line = append(w.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(data), nil
}

// flush ends the current line.
func (w *lineWriter) flush() {
	if line := bytes.TrimSpace(w.line); len(line) > 0 && !w.overlong {
		w.handle(line)
	}
	w.line = w.line[:0]
	w.overlong = false
}

// tail keeps the end of what is written to it.
type tail struct {
	text []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.cut = t.cut || len(t.text)+len(data) > maxTail
	t.text = append(t.text, data[max(0, len(data)-maxTail):]...)
	t.text = t.text[max(0, len(t.text)-maxTail):]
	return len(data), nil
}

// String drops a word that was cut, since half a secret would escape scrubbing.
func (t *tail) String() string {
	text := string(t.text)
	if t.cut {
		text = "…" + strings.TrimLeftFunc(text, notSpace)
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "")
}

// clip trims text to at most limit bytes and an ellipsis. It never cuts a word of
// ASCII, since half a secret would escape scrubbing.
func clip(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) > limit {
		text = strings.TrimRightFunc(strings.ToValidUTF8(text[:limit], ""), notSpace) + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func notSpace(r rune) bool { return r <= unicode.MaxASCII && !unicode.IsSpace(r) }

// sharedWriter lets two streams share a writer. A failure to show progress does not fail the agent.
type sharedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (p *sharedWriter) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.to != nil {
		_, _ = p.to.Write(data)
	}
	return len(data), nil
}

// line shows text as one short line.
func (p *sharedWriter) line(text string) {
	text = strings.Join(strings.Fields(clip(text, 400)), " ")
	if text != "" {
		_, _ = p.Write([]byte(text + "\n"))
	}
}

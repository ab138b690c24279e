package secret

import (
	"bytes"
	"io"
	"slices"
)

// chunk is the most that a Writer takes in at once, and about the longest line that it holds back whole.
const chunk = 64 << 10

// Writer scrubs a stream, also of a secret that is split across writes. It passes text
// on a line at a time; Close passes on the rest, and does not close w.
func (s *Set) Writer(w io.Writer) io.WriteCloser {
	window := longestKey
	for _, value := range s.values() {
		window = max(window, len(value))
	}
	return &writer{set: s, to: w, window: window}
}

type writer struct {
	set     *Set
	to      io.Writer
	window  int // no secret is longer
	pending []byte
}

func (w *writer) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, chunk) {
		w.pending = append(w.pending, part...)
		if bytes.IndexByte(part, '\n') >= 0 || w.full() {
			if err := w.release(w.safeLength()); err != nil {
				return n, err
			}
		}
		n += len(part)
	}
	return n, nil
}

func (w *writer) Close() error { return w.release(len(w.pending)) }

func (w *writer) full() bool { return len(w.pending) > chunk+2*w.window }

// safeLength is the length of the pending text in which no unfinished secret can start.
func (w *writer) safeLength() int {
	end := bytes.LastIndexByte(w.pending, '\n') + 1
	if w.full() {
		end = max(end, len(w.pending)-w.window)
	}
	end = min(end, openKey(w.pending))
	for _, value := range w.set.values() {
		if first := bytes.IndexByte(value, '\n'); first >= 0 {
			end = min(end, w.partialStart(value, first+1))
		}
	}
	return end
}

// partialStart returns where the pending text ends in at least the first line of value, or its length.
func (w *writer) partialStart(value []byte, firstLine int) int {
	for at := range occurrences(w.pending, value[:firstLine]) {
		if bytes.HasPrefix(value, w.pending[at:]) {
			return at
		}
	}
	return len(w.pending)
}

// release writes the pending text up to end, or up to a secret that lies across it.
func (w *writer) release(end int) error {
	spans := w.set.spans(w.pending)
	spans = slices.DeleteFunc(spans, func(s span) bool { return s.start >= end })
	if last := len(spans) - 1; last >= 0 && spans[last].end > end {
		if spans[last].start == 0 && w.full() { // holding on would take memory without bound
			spans[last].end = end
		} else {
			end = spans[last].start
			spans = spans[:last]
		}
	}
	if end == 0 {
		return nil
	}
	_, err := w.to.Write(masked(w.pending[:end], spans))
	w.pending = w.pending[:copy(w.pending, w.pending[end:])]
	return err
}

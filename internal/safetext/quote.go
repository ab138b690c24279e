package safetext

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

const (
	longestQuotedLine = 2000
	mostQuoted        = 1 << 20
)

// Quote passes on an agent's or a command's output, each line marked and made safe.
// After a megabyte the rest is dropped. Close writes a last unfinished line.
func Quote(w io.Writer) io.WriteCloser { return &quoter{w: w} }

type quoter struct {
	mu      sync.Mutex
	w       io.Writer
	line    []byte
	written int
}

func (q *quoter) Write(p []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for rest := p; len(rest) > 0 && q.written <= mostQuoted; {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		q.line = append(q.line, part[:min(len(part), longestQuotedLine-len(q.line))]...)
		rest = after
		if ended {
			q.flush()
		}
	}
	return len(p), nil
}

func (q *quoter) flush() {
	text := "    │ " + strings.ReplaceAll(Terminal(string(q.line)), "\n", " ") + "\n"
	q.written += len(text)
	if q.written > mostQuoted {
		text += "    │ (further output is not shown)\n"
	}
	q.line = q.line[:0]
	_, _ = io.WriteString(q.w, text) // a closed log must not fail the work
}

func (q *quoter) Close() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.line) > 0 && q.written <= mostQuoted {
		q.flush()
	}
	return nil
}

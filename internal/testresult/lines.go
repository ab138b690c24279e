package testresult

import (
	"bytes"
	"io"
)

const lineLimit = 64 << 10

// lineWriter hands on each line that is written to it, cut to lineLimit.
type lineWriter struct {
	line []byte
}

func (w *lineWriter) write(p []byte, visit func(string)) {
	for part := range bytes.Lines(p) {
		text, ended := bytes.CutSuffix(part, []byte("\n"))
		w.line = append(w.line, text[:min(len(text), lineLimit-len(w.line))]...)
		if ended {
			w.flush(visit)
		}
	}
}

func (w *lineWriter) flush(visit func(string)) {
	if len(w.line) > 0 {
		visit(string(bytes.TrimSuffix(w.line, []byte("\r"))))
	}
	w.line = w.line[:0]
}

// eachLine visits the lines that are not empty. Unlike bufio.Scanner, it goes on after one that is too long.
func eachLine(r io.Reader, visit func(string)) {
	var lines lineWriter
	buffer := make([]byte, 32<<10)
	for {
		n, err := r.Read(buffer)
		lines.write(buffer[:n], visit)
		if err != nil {
			lines.flush(visit)
			return
		}
	}
}

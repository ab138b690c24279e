// Package transcript keeps what agents said and did in a beat, as a text file outside the spine.
package transcript

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
)

// Bounds in bytes.
const (
	longestStep = 8 << 10  // one message, tool call or result
	longestNote = 64 << 10 // a prompt, an answer or an account
	mostSteps   = 1 << 20  // all the steps of one call
)

// Writer writes one beat's transcript. All text is scrubbed of secrets and made safe for a terminal.
// A nil Writer keeps nothing. A failure to write never fails the work: Close reports it.
type Writer struct {
	secrets *secret.Set
	began   time.Time

	mu      sync.Mutex
	file    *os.File
	err     error
	steps   int // bytes of the current call's steps
	leftOut int // steps of it that were beyond the bound
}

// Begin starts the part for one call of an agent.
func (w *Writer) Begin(title string) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps = 0
	w.write("\n== " + w.oneLine(title) + "\n")
}

// Step adds something that the agent said or did, unless its call has too many of those already.
func (w *Writer) Step(heading, text string) {
	if w == nil {
		return
	}
	w.addStep(w.entry(heading, text, longestStep))
}

func (w *Writer) addStep(entry string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps += len(entry)
	if w.steps > mostSteps {
		w.leftOut++
		return
	}
	w.write(entry)
}

// Final keeps an agent's last message, if its step was shortened or left out.
func (w *Writer) Final(message string) {
	if w == nil || message == "" {
		return
	}
	w.mu.Lock()
	lost := w.leftOut > 0 || len(message) > longestStep
	w.mu.Unlock()
	if lost {
		w.Note("final message", message)
	}
}

// Note adds what no call's part may lack, such as its prompt and how it ended.
func (w *Writer) Note(heading, text string) {
	if w == nil {
		return
	}
	entry := w.entry(heading, text, longestNote)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.leftOut > 0 {
		w.write(fmt.Sprintf("\n(%d further steps are left out.)\n", w.leftOut))
		w.leftOut = 0
	}
	w.write(entry)
}

// Stream takes a program's output as it comes, and counts it as steps. The caller closes it.
func (w *Writer) Stream(heading string) io.WriteCloser {
	if w == nil {
		return stream{Writer: io.Discard}
	}
	w.Step(heading, "")
	quoted := safetext.Quote(stepWriter{w})
	scrubbed := w.secrets.Writer(quoted)
	return stream{Writer: scrubbed, closers: []io.Closer{scrubbed, quoted}}
}

// Close gives the first failure to write.
func (w *Writer) Close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.err, w.file.Close())
}

func (w *Writer) write(text string) {
	if w.err == nil {
		_, w.err = w.file.WriteString(text)
	}
}

// entry marks each line of the text, so that none can pass for a heading. It scrubs before
// it shortens, since half a secret would not be found.
func (w *Writer) entry(heading, text string, limit int) string {
	var entry strings.Builder
	elapsed := int(time.Since(w.began).Seconds())
	fmt.Fprintf(&entry, "\n%02d:%02d %s\n", elapsed/60, elapsed%60, w.oneLine(heading))
	text = withoutMiddle(w.scrub(strings.TrimRight(text, "\n")), limit)
	for line := range strings.Lines(text) {
		entry.WriteString("    │ " + strings.TrimSuffix(line, "\n") + "\n")
	}
	return entry.String()
}

// scrub comes last, since dropping a control character could join the halves of a secret.
func (w *Writer) scrub(text string) string {
	return w.secrets.Scrub(safetext.Terminal(w.secrets.Scrub(text)))
}

func (w *Writer) oneLine(text string) string {
	return safetext.OneLine(withoutMiddle(w.scrub(text), 200))
}

// withoutMiddle keeps both ends of a long text: a command's verdict is usually at its end.
func withoutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	gap := fmt.Sprintf("\n(%d bytes are left out.)\n", len(text)-limit)
	return strings.ToValidUTF8(text[:limit/2]+gap+text[len(text)-limit/2:], "")
}

// stepWriter takes lines that are already scrubbed and marked.
type stepWriter struct{ to *Writer }

func (s stepWriter) Write(line []byte) (int, error) {
	s.to.addStep(string(line))
	return len(line), nil
}

type stream struct {
	io.Writer
	closers []io.Closer
}

func (s stream) Close() (err error) {
	for _, closer := range s.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}

package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	captured    = 1 << 20  // of each end of the output
	cutMargin   = 16 << 10 // longer than any secret
	outputLimit = 8000
	lineLimit   = 500
)

// capture keeps both ends of a stream.
type capture struct {
	head, tail []byte
	cut        bool
}

func (c *capture) Write(p []byte) (int, error) {
	n := min(len(p), captured-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[n:]...)
	if len(c.tail) > 2*captured {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-captured:])]
		c.cut = true
	}
	return len(p), nil
}

var terminalCode = lazy.Regexp(`\x1b(?:\[[0-9;?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))`)

// text is what was kept, as plain text without secrets and with paths relative to the worktree.
func (c *capture) text(secrets *secret.Set, work string) string {
	clean := func(data []byte) string {
		return strings.ReplaceAll(secrets.Scrub(Plain(string(data))), work+"/", "")
	}
	if !c.cut {
		return clean(slices.Concat(c.head, c.tail))
	}
	// Half a secret cannot be recognised, so what lies next to the cut goes too.
	head := clean(c.head)
	tail := clean(c.tail[max(0, len(c.tail)-captured):])
	head = head[:max(0, len(head)-cutMargin)]
	tail = tail[min(len(tail), cutMargin):]
	return head[:strings.LastIndexByte(head, '\n')+1] + "[…]\n" + tail[strings.IndexByte(tail, '\n')+1:]
}

// Plain gives a program's output without escape codes and control characters.
func Plain(output string) string {
	text := strings.ReplaceAll(output, "\r\n", "\n")
	text = terminalCode().ReplaceAllString(text, "")
	return strings.Map(printable, text)
}

func printable(r rune) rune {
	switch {
	case r == '\r':
		return '\n'
	case r < ' ' && r != '\n' && r != '\t', r == 0x7f:
		return -1
	}
	return r
}

func trim(text string) string { return Excerpt(text, outputLimit) }

// Excerpt shortens output to limit bytes. It keeps the end, where runners sum up,
// and then the first failures with their surroundings.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const before, after = 3, 8
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	e := excerpt{lines: lines, kept: make([]bool, len(lines))}
	e.keepEnd(limit / 4)
	for i := 0; i < len(lines) && e.size < limit-lineLimit; i++ {
		if isFailure(lines[i]) {
			e.size += len("[… 1000000 lines …]\n")
			e.keepAround(i, before, after, limit)
		}
	}
	e.keepEnd(limit)
	return e.String()
}

type excerpt struct {
	lines []string
	kept  []bool
	size  int
}

func (e *excerpt) keep(i, limit int) bool {
	const gaps = 64
	size := len(Clip(e.lines[i], lineLimit)) + 1
	if !e.kept[i] && e.size+size <= limit-gaps {
		e.kept[i] = true
		e.size += size
	}
	return e.kept[i]
}

func (e *excerpt) keepEnd(limit int) {
	for i := len(e.lines) - 1; i >= 0 && e.keep(i, limit); {
		i--
	}
}

func (e *excerpt) keepAround(at, before, after, limit int) {
	e.keep(at, limit)
	for i := max(0, at-before); i < min(len(e.lines), at+after+1); i++ {
		e.keep(i, limit)
	}
}

func (e *excerpt) String() string {
	var out strings.Builder
	next := 0
	for i, kept := range e.kept {
		if !kept {
			continue
		}
		if i > next {
			fmt.Fprintf(&out, "[… %d lines …]\n", i-next)
		}
		out.WriteString(Clip(e.lines[i], lineLimit) + "\n")
		next = i + 1
	}
	return out.String()
}

// Clip shortens a text to about limit bytes, by leaving out its middle.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit*3/4]+"…"+text[len(text)-limit/5:], "")
}

var (
	failureWord = lazy.Regexp(`(?i)fail|error|panic|assert|exception|traceback|fatal|undefined|cannot |` +
		`not ok|[✕✗✖●×]|^\S+:\d+:\d+: `)
	// Lines about what went well, or about progress.
	routineLine = lazy.Regexp(`^\s*(?:ok\s|\?\s|PASS\b|--- (?:PASS|SKIP)|=== [A-Z]+ |# Subtest|[✓✔]|` +
		`go: downloading|\[INFO\]|(?:Compiling|Download(?:ing|ed)|Checking|Finished) )|` +
		`\.\.\. ok$| PASSED\b`)
)

func isFailure(line string) bool {
	line = Clip(line, lineLimit)
	return !routineLine().MatchString(line) && failureWord().MatchString(line)
}

// noise differs between two runs of one failure: temporary paths, addresses, ids, dates,
// durations, seeds, and line numbers, which move with any edit.
var noise = lazy.Regexp(`(?:/private)?(?:/var)?/(?:tmp|folders)/\S*|0x[0-9a-fA-F]{6,}|\+0x[0-9a-f]+|` +
	`@[0-9a-f]{6,8}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|` +
	`-[0-9a-f]{16}\b|\d{4}[-/]\d\d[-/]\d\d(?:T[\d:._]+)?|` +
	`\d\d:\d\d:\d\d(?:[.,]\d+)?|` +
	`\b(?:\d+m)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?)\b|` +
	`(?i:goroutine|pid|seed|shuffle|line|duration_ms|thread '[^']*')[ :=(]+[\d.]+|` +
	`(?:localhost|127\.0\.0\.1|\]):\d+|\.[a-z]{1,4}(?::\d+)+|^\s*>?\s*\d+ +\||` +
	`^\s*not ok \d+|\[ *\d+%\]`)

// fingerprint takes the output as a set of lines, so that the order of parallel tests does not count.
func fingerprint(c spine.Check, text, work string) string {
	lines := strings.Split(strings.ReplaceAll(text, filepath.Dir(work), "/tmp/"), "\n")
	slices.Sort(lines)
	lines = slices.DeleteFunc(slices.Compact(lines), routineLine().MatchString)
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(noise().ReplaceAllString(Clip(line, 4*lineLimit), "")), " ")
	}
	slices.Sort(lines)
	sum := sha256.Sum256(fmt.Append(nil, c.Name, c.ExitCode, slices.Compact(lines)))
	return hex.EncodeToString(sum[:8])
}

package spine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/runlog"
)

// Entry is one run in the log.
type Entry struct {
	At        time.Time
	Beat      string // the claim's id; empty if another tool wrote the entry
	Loop      string
	Item      string
	Status    string // completed, partial or aborted; other tools have their own words
	Level     string
	Reason    string
	Branch    string
	Trace     string
	Plan      string
	Outcome   Outcome
	Duration  time.Duration
	Spend     budget.Spend
	Artifacts []string
	Repairs   int
}

// runLog is the log as it was read, and the text to go at its end.
type runLog struct {
	source   *source
	entries  []Entry
	kept     []byte // what archiving has left of the file; nil if it has not
	added    strings.Builder
	problems Problems

	unreceipted []Entry // of ours, which count toward the caps in place of their receipts
}

func newLog(file *source, now time.Time) *runLog {
	log := &runLog{source: file}
	log.read(file, now)
	return log
}

func (l *runLog) read(file *source, now time.Time) {
	entries, problems := runlog.Read(file.path, file.lines(), budget.WeekStart(now))
	l.problems = append(l.problems, problemsOf(problems...)...)
	l.entries = slices.Grow(l.entries, len(entries))
	for _, e := range entries {
		l.entries = append(l.entries, entryOf(e))
	}
	file.scanned = nil // the largest thing that was read, and no longer needed
}

func entryOf(e *runlog.Entry) Entry {
	return Entry{
		At:        e.At,
		Beat:      e.Beat,
		Loop:      e.Loop,
		Item:      e.Item,
		Status:    e.Status,
		Level:     e.Level,
		Reason:    e.Reason,
		Branch:    e.Branch,
		Trace:     e.Trace,
		Plan:      e.Plan,
		Duration:  e.Duration,
		Spend:     e.Spend,
		Artifacts: e.Artifacts,
		Repairs:   e.Repairs,
		Outcome:   Outcome(e.Outcome),
	}
}

func (l *runLog) hasHeadings() bool { return inLoopDir(l.source.path) }

func (l *runLog) create() {
	if l.source.text != "" || l.added.Len() > 0 {
		return
	}
	if l.hasHeadings() {
		l.added.WriteString(dotLogTemplate)
	} else {
		l.added.WriteString(rootLogTemplate)
	}
}

func (l *runLog) append(e Entry) {
	l.create()
	e = e.plain()
	before := cmp.Or(l.added.String(), l.source.text)
	before = strings.TrimSuffix(before, "\n")
	last := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	if last != "" && (l.hasHeadings() || !strings.HasPrefix(last, "{")) {
		l.added.WriteByte('\n')
	}
	if l.hasHeadings() {
		l.added.WriteString(e.markdown())
	} else {
		l.added.WriteString(e.json())
	}
	l.entries = append(l.entries, e)
}

func (l *runLog) changes(files Files) { l.source.change(files, l.content()) }

func (l *runLog) content() []byte {
	text := l.source.raw
	if l.kept != nil {
		text = l.kept
	}
	if l.added.Len() > 0 {
		text = l.source.encoding.codec().Append(text, l.added.String())
	}
	return text
}

// noBeat stands in for the claim's id in an entry of ours that has none, so that it is not charged as another tool's.
const noBeat = "none"

// plain gives the entry as it will be read back.
func (e Entry) plain() Entry {
	fields := []*string{
		&e.Beat, &e.Loop, &e.Item, &e.Status, &e.Level, &e.Branch, &e.Trace, &e.Plan, (*string)(&e.Outcome),
	}
	for _, field := range fields {
		*field = plaintext.OneLine(*field)
	}
	artifacts := e.Artifacts
	e.Artifacts = nil
	for _, artifact := range artifacts {
		artifact = plaintext.OneLine(artifact)
		if artifact != "" {
			e.Artifacts = append(e.Artifacts, artifact)
		}
	}
	e.Beat = cmp.Or(e.Beat, noBeat)
	e.Reason = Plain(e.Reason)
	e.At = e.At.UTC().Truncate(time.Second)
	e.Duration = max(0, e.Duration.Round(time.Second))
	return e
}

func (e Entry) markdown() string {
	var text strings.Builder
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "- **%s:** %s\n", label, value)
		}
	}
	text.WriteString("## " + timestamp(e.At))
	if e.Item != "" {
		text.WriteString(" — " + e.Item)
	}
	text.WriteString("\n\n")
	field("Status", e.Status)
	field("Outcome", string(e.Outcome))
	field("Reason", e.Reason)
	field("Readiness level", e.Level)
	field("Duration", strings.NewReplacer("h", "h ", "m", "m ").Replace(e.Duration.String()))
	field("Tokens", e.Spend.Tokens.String()+" total")
	field("Cost estimate", e.Spend.Cost.String())
	if e.Artifacts != nil {
		text.WriteString("- **Artifacts produced:**\n  - " + strings.Join(e.Artifacts, "\n  - ") + "\n")
	}
	field("Self-healing retries", fmt.Sprint(e.Repairs))
	field("Branch", e.Branch)
	field("Trace", e.Trace)
	field("Plan archive", e.Plan)
	field("Loop", e.Loop)
	field("Loopbeat claim", e.Beat)
	return text.String()
}

func (e Entry) json() string {
	line := runlog.JSONLine{
		RunID: timestamp(e.At), Pattern: e.Loop, Seconds: int64(e.Duration.Seconds()), Found: 1,
		Tokens: e.Spend.Tokens, Cost: e.Spend.Cost, Outcome: "no-op",
		Own: runlog.OwnFields{
			Beat:      e.Beat,
			Item:      e.Item,
			Status:    e.Status,
			Reason:    e.Reason,
			Level:     e.Level,
			Branch:    e.Branch,
			Trace:     e.Trace,
			Plan:      e.Plan,
			Artifacts: e.Artifacts,
			Repairs:   e.Repairs,
			Outcome:   string(e.Outcome),
		},
	}
	switch e.Outcome {
	case Proposed:
		line.Outcome = "fix-proposed"
		line.Actions = 1
	case Reported:
		line.Outcome = "report-only"
	case Waiting, Failed, Unsafe:
		line.Outcome = "escalated"
		line.Escalations = 1
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		panic(err) // strings and numbers always encode
	}
	return text.String()
}

func timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

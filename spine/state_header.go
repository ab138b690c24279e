package spine

import (
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// field is a line of the state file that tells of the last beat.
type field string

// The fields, by the label under which each is written.
const (
	noField     field = ""
	runField    field = "Last run"
	statusField field = "Last status"
	levelField  field = "Last readiness level"
)

// header is a field's value and its place in the file.
type header struct {
	line  *textfile.Line
	value markdown.Span
	at    time.Time
}

var lastRunLabel = lazy.Regexp("^(?:last ?(?:(?:accepted|triage|loop|successful) )?(?:run|beat|iteration)(?: at| id| time| date| utc)?|" +
	"(?:上次|最后|最近)(?:一次)?运行(?:时间)?|最終実行|前回の?実行|letzter lauf|dernière exécution|última ejecución)$")

func fieldOf(line markdown.Line) field {
	isOtherMarkup := line.Box > 0 || line.Kind == markdown.Code || line.Kind == markdown.Heading
	if isOtherMarkup || itemtext.IsQuoted(line.Content()) {
		return noField
	}
	switch label, value := line.Field(); {
	case label == "":
	case label == "last status":
		return statusField
	case label == "last readiness level":
		return levelField
	case lastRunLabel().MatchString(label):
		if _, dated := timetext.Find(value.Text); dated || !strings.HasSuffix(label, " id") {
			return runField
		}
	}
	return noField
}

var (
	valueEnd    = lazy.Regexp(`\s+[(（·—#]|\s*$`)
	neverBefore = lazy.Regexp(`(?i)^(?:never|none|n/a|null|tbd)\b`)
)

// readField keeps the first of each field, but the latest of several last runs.
func (s *State) readField(line markdown.Line, place *textfile.Line) {
	field := fieldOf(line)
	_, value := line.Field()
	h := &header{line: place, value: value}
	h.value.Text = value.Text[:valueEnd().FindStringIndex(value.Text)[0]]
	if field == runField {
		if never := neverBefore().FindString(value.Text); never != "" {
			h.value.Text = never
		} else if found, dated := timetext.Find(value.Text); dated {
			h.at = found.At
			h.value = markdown.Span{Text: found.Text, Start: value.Start + found.Start}
		}
	}
	if old := s.fields[field]; old == nil || h.at.After(old.at) {
		s.fields[field] = h
	}
}

// LastRun gives the time of the last run, or the zero time.
func (s *State) LastRun() time.Time {
	if h := s.fields[runField]; h != nil {
		return h.at
	}
	return time.Time{}
}

// SetLastRun replaces the values of the header fields, and keeps any remark beside them.
// In the dotloop layout it adds those that are missing.
func (s *State) SetLastRun(at time.Time, status, level string) {
	if s.layout == DotLoop {
		s.create()
		s.completeHeader()
	}
	values := map[field]string{
		runField:    timestamp(at),
		statusField: markdown.Words(status),
		levelField:  strings.ToUpper(markdown.Words(level)),
	}
	for field, value := range values {
		if h := s.fields[field]; h != nil && value != "" {
			h.set(value)
			h.at = at.UTC().Truncate(time.Second)
		}
	}
}

func (h *header) set(value string) {
	if before := h.line.Text()[:h.value.Start]; h.value.Text == "" && !strings.HasSuffix(before, " ") {
		h.line.Splice(h.value.Start, h.value.Start, " ")
		h.value.Start++
	}
	h.line.Splice(h.value.Start, h.value.End(), value)
	h.value.Text = value
}

// completeHeader puts each missing field under the one before it, and the first under the title.
func (s *State) completeHeader() {
	var above *textfile.Line
	for _, field := range []field{runField, statusField, levelField} {
		label := string(field) + ": "
		if s.fields[field] == nil {
			if above == nil {
				above = s.roomForHeader()
			}
			line := s.file.Insert(above, label+"none")
			s.fields[field] = &header{line: line, value: markdown.Span{Text: "none", Start: len(label)}}
		}
		above = s.fields[field].line
	}
}

func (s *State) roomForHeader() *textfile.Line {
	above := s.title
	if above != nil {
		above = s.file.Insert(above, "")
	}
	if !isBlank(s.file.Next(above)) {
		s.file.Insert(above, "")
	}
	return above
}

// top gives the last line of the front matter and title, or nil. A title that opens a section is left out.
func top(lines []markdown.Line, places []*textfile.Line) (last *textfile.Line) {
	for i, line := range lines {
		opensFront := i == 0 && len(lines) > 1 && lines[1].Kind == markdown.Front
		followsFront := i > 0 && lines[i-1].Kind == markdown.Front
		inFront := opensFront || line.Kind == markdown.Front || followsFront
		switch {
		case inFront:
			last = places[i]
		case isTitle(line) && outline.Named(line.Content()) == "":
			return places[i]
		case line.Kind != markdown.Blank:
			return last
		}
	}
	return last
}

// isTitle recognises a heading with one #. Nothing may go between an underlined heading and its line.
func isTitle(line markdown.Line) bool {
	return line.Kind == markdown.Heading && line.Level == 1 && line.Start > line.Indent
}

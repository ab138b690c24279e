package runlog

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// object reads the JSON object that starts at line i, however damaged, and gives the line after it.
func (p *parser) object(i int) int {
	var text strings.Builder
	end := i
	depth := 0
	for ; end < len(p.lines) && (end == i || depth > 0 && !endsObject(p.lines[end], p.lines[i])); end++ {
		content := p.lines[end].Content()
		text.WriteString(content + "\n")
		depth += braces(content)
	}
	if own := (record{line: i + 1}); own.readOwn(text.String()) {
		p.add(new(own))
		return end
	}
	for rest := text.String(); rest != ""; {
		r := &record{line: i + 1}
		rest = r.readPairs(rest)
		// The example that the root layout's template comes with, whatever became of its heading.
		r.example = r.example || r.id == "2026-06-09T08:15:00Z" && r.Spend.Tokens == 52000
		p.add(r)
	}
	return end
}

func endsObject(line, first markdown.Line) bool {
	opensNext := line.Indent <= first.Indent && strings.HasPrefix(line.Content(), "{")
	return opensNext || line.Kind == markdown.Markup || line.Kind == markdown.Heading
}

func braces(line string) (depth int) {
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '"':
			i += len(jsonString(line[i:])) - 1
		case '{':
			depth++
		case '}':
			depth--
		}
	}
	return depth
}

// jsonString gives the string that text starts with, quotes included. The end of the line ends one that is not closed.
func jsonString(text string) string {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"', '\n':
			return text[:i+1]
		case '\\':
			i++
		}
	}
	return text
}

func (r *record) readOwn(text string) bool {
	if !strings.Contains(text, `"loopbeat":`) {
		return false
	}
	var line JSONLine
	if json.Unmarshal([]byte(text), &line) != nil || line.Own.Beat == "" {
		return false
	}
	at, _ := timetext.Leading(line.RunID)
	r.Entry = line.entry(at)
	return true
}

// readPairs takes each "key": value, valid JSON or not. From nested objects it takes only spend.
// It gives the text from the next object on, if another follows.
func (r *record) readPairs(text string) (next string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 && strings.HasPrefix(strings.TrimLeft(text[i+1:], ", "), "{") {
				return text[i+1:]
			}
		case '"':
			key := jsonString(text[i:])
			i += len(key) - 1
			if rest, isKey := strings.CutPrefix(strings.TrimLeft(text[i+1:], " "), ":"); isKey && depth <= 1 {
				r.set(markdown.Words(key), jsonValue(rest))
			} else if isKey {
				r.setSpend(markdown.Words(key), jsonValue(rest))
			}
		}
	}
	return ""
}

func jsonValue(text string) string {
	text = strings.TrimLeft(text, " \t\n")
	if !strings.HasPrefix(text, `"`) {
		text = text[:min(len(text), 200)]
		if end := strings.IndexAny(text, "\"}\n"); end >= 0 && text[0] != '{' {
			text = text[:end]
		} else if end := strings.IndexByte(text, '}'); end >= 0 {
			text = text[:end]
		}
		return strings.TrimRight(text, ", ")
	}
	literal := jsonString(text)
	if value, err := strconv.Unquote(literal); err == nil {
		return value
	}
	return strings.Trim(literal, "\"\n")
}

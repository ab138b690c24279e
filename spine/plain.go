package spine

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/switches"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// LeadingID gives the id that a text leads with, as in "**T1** — text" or "HP-001 text", or "". A bold title is no id.
func LeadingID(text string) string {
	id, _ := itemtext.SplitID(text)
	return id
}

var pauseToken = lazy.Regexp(`(?i)(loop|pause)[-_](pause|all)(?:[-_](all))?`)

// Plain makes an agent's text one line that can only be read as text. What would be taken
// for an id, an issue's number, a done mark, a pause flag or markup is put in quotation marks.
func Plain(text string) string {
	// Prompts of other tools stop at any mention of the flag.
	text = pauseToken().ReplaceAllStringFunc(plaintext.OneLine(text), strings.NewReplacer("-", " ", "_", " ").Replace)
	if LeadingID(text) != "" || itemtext.IssueOf(text) != 0 || strings.HasPrefix(text, "{") {
		return itemtext.Quoted(text)
	}
	if _, dated := timetext.Leading(text); dated {
		return itemtext.Quoted(text)
	}
	return asItem(text)
}

// asItem quotes a line unless it would be read back as an open item with that very text.
func asItem(text string) string {
	if text == "" {
		return ""
	}
	line := markdown.Scan(text)[0]
	_, title := itemtext.SplitID(text)
	empty, _ := itemtext.Placeholder(text)
	isFlag := switches.IsFlag(line)
	box, _ := markdown.Checkbox(text)
	fenced := strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~")
	isMarkup := line.Kind != markdown.Text || box > 0 || fenced
	isField := isFlag || itemtext.IsDetail(line) || endsItems(line)
	isNoWork := empty || itemtext.SaysDone(title, false)
	if isMarkup || isField || isNoWork {
		return itemtext.Quoted(text)
	}
	return text
}

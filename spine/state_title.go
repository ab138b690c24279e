package spine

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
)

// Retitle puts new words in place of old ones on an item's first line, or in front of that line if old is not
// there. Every other word and line of the item stays. It reports whether the item exists.
func (s *State) Retitle(id, old, title string) bool {
	return s.edit(id, func(e *entry, line markdown.Line) {
		start := line.Start
		end := line.End()
		if e.row {
			cell := rowTitle(line)
			start = cell.Start
			end = cell.End()
			title = strings.ReplaceAll(title, "|", "&#124;")
		}
		shown := line.Shown[start:end]
		// The words start after an id that leads them.
		if lead, rest := itemtext.SplitID(shown); lead == id && strings.HasSuffix(shown, rest) {
			start = end - len(rest)
			shown = rest
		}
		if at := strings.Index(shown, old); old != "" && at >= 0 {
			e.first.Splice(start+at, start+at+len(old), title)
		} else {
			e.first.Splice(start, start, title+" — ")
		}
		s.reread(e)
	})
}

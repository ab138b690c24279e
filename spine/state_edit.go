package spine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
)

// Add puts an item, of which it uses ID, Text and ByLoop, at the end of a section. It creates
// the section and the file if need be, and replaces a placeholder such as "none".
func (s *State) Add(section Section, item Item) {
	s.create()
	text := wording(item.Text, item.ID, item.ByLoop)
	id := item.ID
	if LeadingID(text) == id {
		id = ""
	}
	after, bullet := s.roomIn(section)
	if section.hasBoxes() {
		bullet += "[ ] "
	}
	line := s.file.Insert(after, bullet+text+markFor(id, item.ByLoop))
	if !isBlank(s.file.Next(line)) {
		s.file.Insert(line, "")
	}
	s.lastLine++
	e := &entry{Item: Item{Section: section, Line: s.lastLine}, first: line, last: line}
	s.reread(e)
	s.index(e)
}

// wording keeps a text to one open item. Only a person's may bring its own id or issue.
func wording(text, id string, byLoop bool) string {
	text = plaintext.OneLine(text)
	if text == "" {
		return itemtext.Quoted("untitled")
	}
	lead, rest := itemtext.SplitID(text)
	switch {
	case !byLoop:
		return asItem(text)
	case lead != "" && lead == id && strings.HasSuffix(text, rest):
		return strings.TrimSuffix(text, rest) + Plain(rest)
	}
	return Plain(text)
}

func (s *State) create() {
	if s.file.Last() != nil {
		return
	}
	if s.source.exists {
		s.file.Insert(nil, "# Loop state")
		s.title = s.file.Last()
	} else {
		s.load([]byte(stateTemplate("", Conventions{})))
	}
}

// roomIn gives the line that a new item goes under, and a bullet like that of its neighbour.
func (s *State) roomIn(section Section) (after *textfile.Line, bullet string) {
	list := s.list(section)
	for len(list.entries) > 0 && list.entries[len(list.entries)-1].removed {
		list.entries = list.entries[:len(list.entries)-1]
	}
	if len(list.entries) > 0 {
		last := list.entries[len(list.entries)-1]
		if last.row {
			return s.file.Insert(last.last, ""), "- "
		}
		return last.last, nextBullet(last.first.Text())
	}
	if list.anchor == nil {
		list.anchor = s.addHeading(section)
	}
	for _, none := range slices.Backward(list.none) {
		above := s.cut(none, none)
		for ; list.anchor == none || isBlank(list.anchor); above = s.file.Previous(above) {
			list.anchor = above
		}
	}
	list.none = nil
	return s.file.Insert(list.anchor, ""), "- "
}

func nextBullet(line string) string {
	found := itemtext.ListMarker().FindStringSubmatch(line)
	switch {
	case found == nil:
		return "- "
	case found[2] != "":
		return found[0] + " "
	}
	return found[1] + strconv.Itoa(min(plaintext.Number(found[3])+1, 999999)) + found[4] + " "
}

// addHeading starts a section at the end of the file, or above its footer.
func (s *State) addHeading(section Section) *textfile.Line {
	heading := section.heading()
	s.checklist = s.checklist && section != Queue
	if s.checklist {
		heading += " <!--" + outline.BesideChecklist + "-->"
	}
	after := s.file.Last()
	if s.footer != nil {
		after = s.file.Previous(s.footer)
	}
	for after != nil && isBlank(after) {
		after = s.file.Previous(after)
	}
	return s.file.Insert(after, "", heading)
}

func isBlank(line *textfile.Line) bool { return line == nil || strings.TrimSpace(line.Text()) == "" }

// cut removes lines, and the blank line above them if another follows. It gives the line that was above.
func (s *State) cut(first, last *textfile.Line) *textfile.Line {
	above := s.file.Previous(first)
	if above != nil && isBlank(above) && isBlank(s.file.Next(last)) {
		first = above
		above = s.file.Previous(above)
	}
	s.file.Remove(first, last)
	return above
}

// scan reads an item's lines as they are now.
func (s *State) scan(e *entry) []markdown.Line {
	var text strings.Builder
	for line := e.first; line != s.file.Next(e.last); line = s.file.Next(line) {
		text.WriteString(line.Text() + "\n")
	}
	lines := markdown.Scan(text.String())
	if e.row {
		lines[0].Kind = markdown.Row
	}
	return lines
}

func (s *State) reread(e *entry) {
	section := e.Section
	line := e.Line
	if lines := s.scan(e); e.row {
		e.Item = readRow(lines[0], section)
	} else {
		e.Item = readBullet(lines, section)
	}
	e.Section = section
	e.Line = line
}

// SetIDs gives ids, by Item.Line, to items that have none. Each goes in a comment after the item's first line.
func (s *State) SetIDs(ids map[int]string) {
	for line, id := range ids {
		e := s.byLine[line]
		lacksID := e != nil && !e.removed && e.ID == ""
		if lacksID && id != "" {
			s.setID(e, id)
			s.byID[id] = append(s.byID[id], e)
		}
	}
}

func (s *State) setID(e *entry, id string) {
	line := s.scan(e)[0]
	end := line.End()
	if cells := line.Cells(); e.row {
		end = cells[len(cells)-1].End()
	}
	e.first.Splice(end, end, markFor(id, false))
	s.reread(e)
}

// edit applies a change to every item with an id, and reports whether there was one.
func (s *State) edit(id string, change func(*entry, markdown.Line)) bool {
	for _, e := range s.byID[id] {
		change(e, s.scan(e)[0])
	}
	return len(s.byID[id]) > 0
}

// Tick marks an item done, and reports whether it exists.
func (s *State) Tick(id string) bool { return s.edit(id, s.tick) }

func (s *State) tick(e *entry, line markdown.Line) {
	box := rowBox(line)
	if size, _ := markdown.Checkbox(line.Shown[line.Box:]); line.Box > 0 {
		box = &markdown.Span{Text: line.Shown[line.Box : line.Box+size], Start: line.Box}
	}
	switch title := rowTitle(line); {
	case e.Done:
		return
	case box != nil && strings.HasPrefix(box.Text, "["):
		e.first.Splice(box.Start, box.End(), "[x]")
	case box != nil && e.row:
		e.first.Splice(box.Start, box.End(), "✅")
	case box != nil:
		e.first.Splice(box.Start, box.End(), "☑")
	case e.row:
		e.first.Splice(title.End(), title.End(), "~~")
		e.first.Splice(title.Start, title.Start, "~~")
	default:
		marker := len(itemtext.ListMarker().FindString(line.Shown))
		e.first.Splice(marker, marker, " [x]")
	}
	s.reread(e)
}

// Untick opens a finished item again. One that was finished in words or struck out is written anew.
func (s *State) Untick(id string) bool {
	return s.edit(id, func(e *entry, line markdown.Line) {
		if size, ticked := markdown.Checkbox(line.Shown[line.Box:]); line.Box > 0 && ticked {
			e.first.Splice(line.Box, line.Box+size, "[ ]")
		} else if e.Done {
			s.replaceText(e, line, e.Title)
		}
	})
}

// Remove deletes an item with all its lines, and reports whether it existed.
func (s *State) Remove(id string) bool {
	defer delete(s.byID, id)
	return s.edit(id, func(e *entry, _ markdown.Line) {
		s.cut(e.first, e.last)
		e.removed = true
	})
}

// Reword replaces an item's text with one line, and reports whether it exists.
// It keeps its id, and stays done if it was.
func (s *State) Reword(id, text string) bool {
	return s.edit(id, func(e *entry, line markdown.Line) {
		was := e.Item
		s.replaceText(e, line, wording(text, id, e.ByLoop))
		s.reread(e)
		if was.ByLoop && !e.ByLoop {
			e.first.Splice(len(e.first.Text()), len(e.first.Text()), markFor("", true))
			s.reread(e)
		}
		if e.ID != id {
			s.setID(e, id)
		}
		if was.Done {
			s.tick(e, s.scan(e)[0])
		}
	})
}

func (s *State) replaceText(e *entry, line markdown.Line, text string) {
	if title := rowTitle(line); e.row {
		e.first.Splice(title.Start, title.End(), strings.ReplaceAll(text, "|", "&#124;"))
		return
	}
	if LeadingID(line.Content()) == e.ID && LeadingID(text) != e.ID && LeadingID("**"+e.ID+"** — "+text) == e.ID {
		text = "**" + e.ID + "** — " + text
	}
	end := line.End()
	if e.last != e.first {
		if s.scan(e)[1].InComment {
			end = len(line.Shown)
		}
		s.file.Remove(s.file.Next(e.first), e.last)
		e.last = e.first
	}
	if !strings.HasSuffix(line.Shown[:line.Start], " ") {
		text = " " + text
	}
	e.first.Splice(line.Start, end, text)
}

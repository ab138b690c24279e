package spine

import (
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/outline"
)

// stateParser goes through a state file once.
type stateParser struct {
	*State
	lines        []markdown.Line
	places       []*textfile.Line
	headings     outline.Outline
	highPriority bool
	ruled        bool // a rule has ended the section, for all but checkboxes
	strayBox     int  // the first open box that is in no section
	boxless      int  // the first bullet of the queue that has no box
}

func (s *State) parse(file *textfile.File, lines []markdown.Line) {
	*s = State{
		source: s.source, layout: s.layout, file: file, lastLine: len(lines),
		lists: map[Section]*list{}, byID: map[string][]*entry{}, byLine: map[int]*entry{}, fields: map[field]*header{},
	}
	p := stateParser{State: s, lines: lines, places: file.Lines()}
	s.checklist, p.highPriority = outline.Survey(lines)
	s.title = top(lines, p.places)
	for i := 0; i < len(lines); {
		i = p.step(i)
	}
	if p.strayBox > 0 && s.list(Queue).anchor == nil {
		p.warn(p.strayBox,
			"this box is in no section, so no beat will take it; to have it done, put it under a ## Queue heading")
	}
	if p.boxless > 0 {
		p.warn(p.boxless, `this bullet has no box, so no beat will take it; start it with "- [ ]"`)
	}
}

func (p *stateParser) warn(line int, message string) {
	p.problems = append(p.problems, warningAt(p.source.path, line, "not_queued", message))
}

// step reads what starts at line i, and gives the line after it.
func (p *stateParser) step(i int) int {
	line := p.lines[i]
	if _, isHeading := p.headings.Enter(line); isHeading {
		p.ruled = false
		p.footer = nil
	}
	switch {
	case line.Kind == markdown.Blank || p.headings.Section == outline.Archive:
		return i + 1
	case line.Kind == markdown.Rule:
		p.ruled = true
		if p.footer == nil {
			p.footer = p.places[i]
		}
	case endsItems(line):
		p.readField(line, p.places[i])
		p.ruled = true
	case line.Kind == markdown.Bullet || line.Kind == markdown.Row:
		if end := p.item(i); end > i {
			return end
		}
	}
	p.between(i)
	return i + 1
}

func (p *stateParser) section() Section {
	switch {
	case p.headings.Section == outline.Waiting && p.highPriority:
		return archive
	case p.headings.Section == outline.Waiting:
		return Inbox
	}
	return Section(p.headings.Section)
}

// between notes where a section's first item would go, and what it would replace.
func (p *stateParser) between(i int) {
	section := p.section()
	line := p.lines[i]
	if section == "" || section == archive || p.ruled {
		return
	}
	list := p.list(section)
	if len(list.entries) > 0 {
		return
	}
	list.anchor = p.places[i]
	isWords := line.Kind == markdown.Text || line.Kind == markdown.Bullet
	if isWords && line.Comments == nil && p.standsAlone(i) {
		if _, bare := itemtext.Placeholder(line.Content()); bare {
			list.none = append(list.none, p.places[i])
		}
	}
}

// item reads the item at line i, if there is one, and gives the line after it.
func (p *stateParser) item(i int) int {
	line := p.lines[i]
	section := p.sectionOf(line)
	if section == "" {
		return i
	}
	e := &entry{row: line.Kind == markdown.Row}
	end := i + 1
	if e.row {
		e.Item = readRow(line, section)
	} else {
		end = p.extent(i)
		e.Item = readBullet(p.lines[i:end], section)
	}
	empty, _ := itemtext.Placeholder(e.Title)
	if empty && section == Queue {
		empty = itemtext.IsNoTask(e.Title)
	}
	if empty && e.ID == "" && !e.ByLoop {
		return i
	}
	e.Section = section
	e.Line = line.Number
	e.first = p.places[i]
	e.last = p.places[end-1]
	p.index(e)
	p.footer = nil
	return end
}

// sectionOf gives the section in which a bullet or row would be an item, or "".
func (p *stateParser) sectionOf(line markdown.Line) Section {
	section := p.section()
	boxed := line.Box > 0 || rowBox(line) != nil
	isOpenBox := line.Box > 0 && !line.Ticked()
	belowRule := p.ruled && (!boxed || !section.hasBoxes())
	switch {
	case section == "" && boxed && p.checklist:
		return Queue
	case section == "" && isOpenBox && p.strayBox == 0:
		p.strayBox = line.Number
	case section == archive || belowRule:
	case section != Queue || boxed:
		return section
	case line.Kind == markdown.Bullet && p.boxless == 0 && p.standsAlone(line.Number-1):
		if empty, _ := itemtext.Placeholder(line.Content()); !empty {
			p.boxless = line.Number
		}
	}
	return ""
}

func (p *stateParser) standsAlone(i int) bool {
	return i+1 == len(p.lines) || p.lines[i+1].Kind == markdown.Blank || !continues(p.lines[i], p.lines[i+1], true)
}

// extent gives the line after the bullet at line i and all that belongs to it.
func (p *stateParser) extent(i int) int {
	end := i + 1
	for next := end; next < len(p.lines); next++ {
		if line := p.lines[next]; line.Kind == markdown.Blank {
			continue
		} else if !continues(p.lines[i], line, next == end) {
			break
		}
		end = next + 1
	}
	return end
}

func continues(bullet, line markdown.Line, adjacent bool) bool {
	switch {
	case line.Kind == markdown.Heading || line.Kind == markdown.Rule:
		return false
	case line.Kind == markdown.Code || line.InComment:
		return true
	case line.Indent >= bullet.Indent+2:
		return true
	case !adjacent || endsItems(line):
		return false
	case line.Kind == markdown.Bullet:
		return line.Box == 0 && line.Comments == nil && itemtext.IsDetail(line)
	}
	var bold outline.Outline
	_, isHeading := bold.Enter(line)
	return line.Kind == markdown.Text && !isHeading
}

// endsItems recognises a header field or a footer, which is no part of any section.
func endsItems(line markdown.Line) bool {
	if line.Box > 0 || itemtext.IsQuoted(line.Content()) {
		return false
	}
	label, _ := line.Field()
	return label == "run log" || fieldOf(line) != noField
}

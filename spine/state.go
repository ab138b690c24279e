package spine

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine/internal/itemtext"
	"github.com/loopbeat/loopbeat/spine/internal/plaintext"
	"github.com/loopbeat/loopbeat/spine/internal/timetext"
)

// Item is one entry of a section.
type Item struct {
	ID      string // "" until it has one
	Title   string // one line, without box, id or comments
	Text    string // the whole item as written, less bullet, box and comments
	Section Section
	Done    bool
	Issue   int  // where it leads with an issue's number
	ByLoop  bool // the loop wrote it
	Line    int  // in the file as it was read; edits leave it, and added items are numbered past the end
}

// State is the state file: what people want done, and what the loop has to tell them.
type State struct {
	source    *source
	layout    Layout
	file      *textfile.File
	checklist bool // it has no known section, so every box is in the queue
	lists     map[Section]*list
	byID      map[string][]*entry
	byLine    map[int]*entry
	lastLine  int
	fields    map[field]*header
	title     *textfile.Line // the line that new header fields go under
	footer    *textfile.Line // the rule that new sections go above
	problems  Problems
}

// list is a section's place in the file.
type list struct {
	entries []*entry       // removed ones too
	anchor  *textfile.Line // what a first item goes under
	none    []*textfile.Line
}

// entry is an item's place in the file.
type entry struct {
	Item
	first, last *textfile.Line
	row         bool
	removed     bool
}

func newState(file *source, layout Layout) *State {
	s := &State{source: file, layout: layout}
	s.parse(file.encoding.codec().Open(file.raw), file.lines())
	return s
}

func (s *State) load(raw []byte) {
	s.parse(textfile.Encoding{}.Open(raw), markdown.Scan(textfile.Decode(raw)))
}

// Items gives a section's items, done ones too, in file order and with all edits so far applied.
func (s *State) Items(section Section) (items []Item) {
	for _, e := range s.list(section).entries {
		if !e.removed {
			items = append(items, e.Item)
		}
	}
	return items
}

func (s *State) list(section Section) *list {
	if s.lists[section] == nil {
		s.lists[section] = &list{}
	}
	return s.lists[section]
}

func (s *State) index(e *entry) {
	list := s.list(e.Section)
	list.entries = append(list.entries, e)
	s.byLine[e.Line] = e
	if e.ID != "" {
		s.byID[e.ID] = append(s.byID[e.ID], e)
	}
}

// mark is the comment in which an item keeps what its text does not show.
var mark = lazy.Regexp(`^\s*(?:id: ?(\S+))?\s*(by: ?loop)?\s*$`)

func markFor(id string, byLoop bool) string {
	var fields []string
	if id != "" {
		fields = append(fields, "id: "+url.PathEscape(id))
	}
	if byLoop {
		fields = append(fields, "by: loop")
	}
	if fields == nil {
		return ""
	}
	return " <!-- " + strings.Join(fields, " ") + " -->"
}

func (item *Item) readMarks(line markdown.Line) {
	for _, comment := range line.Comments {
		if found := mark().FindStringSubmatch(comment); found != nil {
			id, _ := url.PathUnescape(found[1])
			item.ID = cmp.Or(item.ID, id, found[1])
			item.ByLoop = item.ByLoop || found[2] != ""
		}
	}
}

// readBullet reads an item from its lines, the bullet first.
func readBullet(lines []markdown.Line, section Section) (item Item) {
	var text, wrapped []string
	for i, line := range lines {
		inTitle := i == 0 || line.Kind == markdown.Text && !itemtext.IsDetail(line)
		if inTitle && len(wrapped) == i {
			wrapped = append(wrapped, line.Content())
		}
		if line.Kind != markdown.Bullet || i == 0 {
			item.readMarks(line)
		}
		if i == 0 {
			text = append(text, line.Content())
		} else if line.Kind != markdown.Hidden {
			text = append(text, strings.TrimRight(line.Shown, " \t"))
		}
	}
	item.Text = strings.TrimSpace(strings.Join(text, "\n"))
	item.readTitle(strings.Join(strings.Fields(strings.Join(wrapped, " ")), " "))
	item.Done = lines[0].Ticked() || saysDone(item.Title, section, lines[0].Box > 0)
	return item
}

// saysDone asks more of a task with a box than of other items, since a task that is misread is never worked on.
func saysDone(title string, section Section, boxed bool) bool {
	if section == Queue && boxed {
		return itemtext.ClosesEmptyBox(title)
	}
	return itemtext.SaysDone(title, boxed)
}

func (item *Item) readTitle(text string) {
	id, rest := itemtext.SplitID(text)
	item.ID = cmp.Or(item.ID, id)
	if item.ID != id {
		rest = text
	}
	item.Title = cmp.Or(rest, text)
	item.Issue = itemtext.IssueOf(text)
}

var (
	doneCell  = lazy.Regexp(`(?i)^[*_]*(?:✅|✔|(?:done|closed|resolved|completed?)\b[*_]*(?:$|\s*[—–:(\d]| - ))`)
	issueCell = lazy.Regexp(`^#\d+$`)
)

// rowBox gives the cell that is a table row's checkbox, or nil.
func rowBox(line markdown.Line) *markdown.Span {
	if line.Kind != markdown.Row {
		return nil
	}
	for _, cell := range line.Cells() {
		if size, _ := markdown.Checkbox(cell.Text); size > 0 && size == len(cell.Text) || cell.Text == "✅" {
			return &cell
		}
	}
	return nil
}

// rowTitle gives the cell that says most.
func rowTitle(line markdown.Line) markdown.Span {
	boxed := rowBox(line) != nil
	cells := slices.DeleteFunc(line.Cells(), func(cell markdown.Span) bool {
		_, dated := timetext.Leading(cell.Text)
		isWording := boxed && strings.Count(cell.Text, " ") > 1 // the box says whether the row is done
		isMark := itemtext.IDInCell(cell.Text) != "" || doneCell().MatchString(cell.Text) && !isWording
		return dated || isMark || !strings.ContainsFunc(cell.Text, plaintext.IsWordRune)
	})
	if len(cells) == 0 {
		return markdown.Span{Start: line.End()}
	}
	return slices.MaxFunc(cells, func(a, b markdown.Span) int { return len(a.Text) - len(b.Text) })
}

func readRow(line markdown.Line, section Section) (item Item) {
	item.readMarks(line)
	var text []string
	box := rowBox(line)
	issue := 0
	for i, cell := range line.Cells() {
		if id := itemtext.IDInCell(cell.Text); id != "" && len(text) == 0 {
			item.ID = cmp.Or(item.ID, id)
		} else if i == 0 && issueCell().MatchString(cell.Text) {
			issue = itemtext.IssueOf(cell.Text)
		}
		item.Done = item.Done || box == nil && doneCell().MatchString(cell.Text)
		if strings.ContainsFunc(cell.Text, plaintext.IsWordRune) && (box == nil || cell != *box) {
			text = append(text, cell.Text)
		}
	}
	item.readTitle(rowTitle(line).Text)
	item.Text = strings.Join(text, " — ")
	item.Issue = cmp.Or(issue, item.Issue)
	if box != nil {
		size, ticked := markdown.Checkbox(box.Text)
		item.Done = ticked || size == 0
	}
	item.Done = item.Done || saysDone(item.Title, section, box != nil)
	return item
}

package tasks

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// outline is a Markdown file as the readers of all such formats need it.
type outline struct {
	*document
	lines    []markdown.Line
	sections []*section
	bullets  []*bullet // nested ones too
}

// section is a heading, and what stands between it and the next.
type section struct {
	line   markdown.Line // the zero line for what comes before the first heading
	parent *section
	prose  strings.Builder // the lines that belong to no bullet
}

// bullet is a list item.
type bullet struct {
	line     markdown.Line
	end      int // the number of its last line, with all that is nested in it
	section  *section
	label    string // the words of the line like "Acceptance criteria:" that it stands under
	parent   *bullet
	children []*bullet
	title    string // its first paragraph on one line, without the box
	box      markdown.Span
	optional bool // a star follows the box
}

var (
	// oddBox matches the boxes that package markdown does not know.
	oddBox    = lazy.Regexp(`^\[[!?>Bb]\](?:\s|$)`)
	star      = lazy.Regexp(`^\\?\*\s`)
	labelLine = lazy.Regexp(`^(?:[*_]{2}[^*_]+[*_]{2}:?|[^:]{1,40}:[*_]*)$`)
)

func newOutline(d *document) *outline {
	o := &outline{document: d, lines: markdown.Scan(d.text), sections: []*section{{}}}
	var last *bullet
	label := ""
	for _, line := range o.lines {
		current := o.sections[len(o.sections)-1]
		switch line.Kind {
		case markdown.Blank, markdown.Hidden, markdown.Front:
			continue
		case markdown.Heading:
			o.addSection(line)
			last = nil
			label = ""
			continue
		}
		last = o.holder(last, line)
		switch {
		case line.Kind == markdown.Bullet:
			b := newBullet(line, current, last)
			b.label = label
			o.bullets = append(o.bullets, b)
			last = b
		case last == nil && line.Kind != markdown.Rule:
			current.prose.WriteString(strings.TrimSpace(line.Shown) + "\n")
			label = labelOf(line)
		case last != nil && line.Kind == markdown.Text && o.continuesTitle(last, line):
			last.title = oneLine(last.title + " " + line.Content())
		}
		for b := last; b != nil; b = b.parent {
			b.end = line.Number
		}
	}
	return o
}

func (o *outline) addSection(line markdown.Line) {
	parent := o.sections[len(o.sections)-1]
	for parent.parent != nil && parent.line.Level >= line.Level {
		parent = parent.parent
	}
	o.sections = append(o.sections, &section{line: line, parent: parent})
}

// holder gives the innermost bullet that a line belongs to, of the last one and its ancestors.
func (o *outline) holder(last *bullet, line markdown.Line) *bullet {
	if last == nil {
		return nil
	}
	isWrapped := line.Kind == markdown.Text && line.Number == last.end+1 && labelOf(line) == ""
	if isWrapped || line.Kind == markdown.Code {
		return last
	}
	for last != nil && line.Indent < last.line.Indent+2 {
		last = last.parent
	}
	return last
}

// continuesTitle reports whether a line of text is the rest of a bullet's first sentence, and no field of it.
func (o *outline) continuesTitle(b *bullet, line markdown.Line) bool {
	for _, between := range o.lines[b.line.Number:line.Number] {
		if field, _ := between.Field(); between.Kind != markdown.Text || field != "" {
			return false
		}
		if between.Number > b.line.Number+3 {
			return false
		}
	}
	return true
}

func labelOf(line markdown.Line) string {
	if line.Kind == markdown.Text && labelLine().MatchString(line.Content()) {
		return markdown.Words(line.Content())
	}
	return ""
}

func newBullet(line markdown.Line, in *section, parent *bullet) *bullet {
	b := &bullet{line: line, section: in, parent: parent, title: line.Content()}
	if parent != nil {
		parent.children = append(parent.children, b)
	}
	if line.Box > 0 {
		size, _ := markdown.Checkbox(line.Shown[line.Box:])
		b.box = markdown.Span{Start: line.Box, Text: line.Shown[line.Box : line.Box+size]}
	} else if oddBox().MatchString(b.title) {
		b.box = markdown.Span{Start: line.Start, Text: b.title[:3]}
		b.title = b.title[3:]
	}
	if b.hasBox() && star().MatchString(line.Shown[b.box.End():]) {
		b.optional = true
		b.title = strings.TrimPrefix(strings.TrimPrefix(b.title, `\`), "*")
	}
	b.title = oneLine(b.title)
	return b
}

func (b *bullet) hasBox() bool { return b.box.Text != "" }

// task starts a task from a bullet, by its box alone.
func (o *outline) task(b *bullet) Task {
	task := Task{
		Title:   plainTitle(b.title),
		Text:    o.textOf(b),
		File:    o.path,
		Line:    b.line.Number,
		Heading: b.section.path(),
		Done:    b.line.Ticked(),
	}
	if b.section.line.Level > 1 {
		task.Context = textfile.Head(b.section.prose.String(), longestContext/2)
	}
	if b.optional {
		task.Priority = optional
	}
	switch strings.Trim(b.box.Text, "[] ") {
	case "-", "~", "/", ">":
		task.Done = false
		task.begun = true
	case "!", "?", "B", "b":
		task.Held = "is marked " + b.box.Text + " in " + o.path
	}
	tick := splice{line: b.line.Number, from: b.box.Start, to: b.box.End(), text: "☑"}
	if strings.HasPrefix(b.box.Text, "[") {
		tick = splice{line: b.line.Number, from: b.box.Start + 1, to: b.box.End() - 1, text: "x"}
	}
	task.mark = []splice{tick}
	return task
}

// textOf gives a bullet with all that is nested in it.
func (o *outline) textOf(b *bullet) string {
	first := b.line.Content()
	if b.optional {
		first = strings.TrimLeft(first, `\*`)
	}
	return strings.TrimSpace(first + "\n" + o.between(b.line.Number, b.end))
}

// between gives the lines after one number, up to and with another.
func (o *outline) between(after, last int) string {
	var lines []string
	for _, line := range o.lines[after:last] {
		if line.Kind != markdown.Hidden {
			lines = append(lines, strings.TrimRight(line.Shown, " \t"))
		}
	}
	return strings.Join(lines, "\n")
}

var bold = lazy.Regexp(`(^|\s)\*\*([^*\s][^*]*)\*\*`)

func plainTitle(title string) string { return bold().ReplaceAllString(title, "$1$2") }

// path gives the headings from the outermost to this one.
func (s *section) path() string {
	if s.parent == nil || s.parent.parent == nil {
		return s.line.Content()
	}
	return s.parent.path() + " > " + s.line.Content()
}

// readMarkdown finds the format by how the boxes start, and by the file's name.
func (l *List) readMarkdown(d *document) {
	o := newOutline(d)
	switch {
	case o.isSpecKit():
		l.readSpecKit(o)
	case o.isKiro():
		l.readKiro(o)
	default:
		l.readChecklist(o)
	}
}

// mostBoxesMatch reports whether more of the outermost boxes that could be tasks pass a test than fail it.
func (o *outline) mostBoxesMatch(test func(*bullet) bool) bool {
	balance := 0
	for _, b := range o.bullets {
		switch {
		case !b.hasBox():
		case test(b):
			balance++
		case b.parent == nil && !b.isCriterion():
			balance--
		}
	}
	return balance > 0
}

// warnOfStrayBox names the first open box that is neither a task, nor part of one, nor a criterion.
func (l *List) warnOfStrayBox(o *outline, isTask func(*bullet) bool, example string) {
	hasTasks := map[*section]bool{}
	for _, b := range o.bullets {
		hasTasks[b.section] = hasTasks[b.section] || isTask(b)
	}
	for _, b := range o.bullets {
		isOpenBox := b.hasBox() && b.parent == nil && !b.line.Ticked()
		isCheck := b.isCriterion() || namesChecks(b.section) && !hasTasks[b.section]
		if isOpenBox && !isTask(b) && !isCheck {
			l.warn(o.path, b.line.Number, "this box has no id, so it is not queued; start it like "+example)
			return
		}
	}
}

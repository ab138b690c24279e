package tasks

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// These match the words of a heading, less any remark in brackets.
var (
	criteriaHeading = lazy.Regexp(`(?:^|(?:acceptance|success|exit|completion|done) )criteria$|` +
		`^(?:acceptance|success metrics|definition of done|done when|legend)$`)
	notesHeading    = lazy.Regexp(`^(?:notes?|references?|learnings|out of scope|non goals|won t do)$`)
	doneHeading     = lazy.Regexp(`^(?:recently )?(?:done|completed?|finished|archived?)(?: tasks| items| work)?$`)
	blockedHeading  = lazy.Regexp(`^(?:blocked|on hold|deferred|waiting)(?: tasks| items| (?:on|by|for) .*)?$`)
	begunHeading    = lazy.Regexp(`^(?:in progress|doing)$`)
	optionalHeading = lazy.Regexp(`^(?:optional|nice to have|someday)\b`)
	checksHeading   = lazy.Regexp(`\b(?:validation|verification|checklist|checks|testing|tests?)\b`)
	priorityHeading = lazy.Regexp(`\b(critical|urgent|high|medium|low)(?:er|est)? priority\b|` +
		`\bpriority (critical|urgent|high|medium|low)\b|^(critical|urgent|high|medium|low)$|^(p[0-4])\b`)
	remark = lazy.Regexp(`\s*[(\[].*`)
)

// These match the text of a bullet.
var (
	placeholder = lazy.Regexp(`(?i)^[(_*]*(?:none|n/a|nothing|tbd|empty)(?: yet| currently)?[.)_*]*(?:$|\s+[-–—(])`)
	saysBlocked = lazy.Regexp(`^(?:BLOCKED\b|(?i:blocked:))|(?i:[(\[]blocked(?:[)\]:]| [-–—]))`)
	struck      = lazy.Regexp(`^(?:~~.+~~|✅)|✅$`)
	// An id is set apart from the words after it: "**T1** Parse", "T1: Parse" or "DOC-2 — Parse".
	leadingID  = lazy.Regexp(`^(?:\*\*([A-Z]+-?\d+)[:.]?\*\*:?|([A-Z]+-?\d+)(?::|\s[-–—]))\s+(?:[-–—]\s+)?(\S.*)`)
	priorityID = lazy.Regexp(`^P\d$`)
)

func (s *section) words() string {
	return markdown.Words(remark().ReplaceAllString(s.line.Content(), ""))
}

func namesChecks(s *section) bool { return checksHeading().MatchString(s.words()) }

// isCriterion reports whether a bullet says how to judge work, or is a note, and so is no work itself.
func (b *bullet) isCriterion() bool {
	for above := b.parent; above != nil; above = above.parent {
		if criteriaHeading().MatchString(markdown.Words(above.title)) {
			return true
		}
	}
	for s := b.section; s != nil; s = s.parent {
		isTitle := s.line.Level == 1 && s != b.section
		isNote := !b.hasBox() && notesHeading().MatchString(s.words())
		if !isTitle && (isNote || criteriaHeading().MatchString(s.words())) {
			return true
		}
	}
	return criteriaHeading().MatchString(b.label)
}

// readChecklist reads Ralph's fix plan and a TODO.md: boxes, or else a design's phases, or else plain bullets.
func (l *List) readChecklist(o *outline) {
	name := strings.ToLower(path.Base(o.path))
	l.InOrder = strings.Contains(name, "plan")
	format := "checklist"
	if strings.Contains(name, "fix_plan") {
		format = "Ralph fix plan"
		l.beside = []string{"specs", "AGENT.md"}
	}
	chosen := slices.DeleteFunc(slices.Clone(o.bullets), func(b *bullet) bool { return !b.hasBox() || b.isCriterion() })
	if len(chosen) == 0 && strings.Contains(name, "todo") {
		isDetail := func(b *bullet) bool { return b.parent != nil || b.isCriterion() }
		chosen = slices.DeleteFunc(slices.Clone(o.bullets), isDetail)
	} else if o.isDesign(chosen) {
		l.readPhases(o)
		return
	}
	for _, b := range chosen {
		l.Format = format
		if b.title != "" && !placeholder().MatchString(b.title) && !o.hasSubtasks(b) {
			l.Tasks = append(l.Tasks, o.checklistTask(b))
		}
	}
	if l.InOrder {
		l.rankInOrder()
	}
}

// rankInOrder puts last what is blocked, so that it holds up nothing.
func (l *List) rankInOrder() {
	for i := range l.Tasks {
		if l.Tasks[i].Held != "" {
			l.Tasks[i].Priority = optional + 1
		}
	}
}

func (o *outline) hasSubtasks(b *bullet) bool {
	return slices.ContainsFunc(b.children, func(child *bullet) bool {
		return child.hasBox() && !child.isCriterion() || o.hasSubtasks(child)
	})
}

func (o *outline) checklistTask(b *bullet) Task {
	task := o.task(b)
	task.readLeadingID(b.title)
	if !b.hasBox() {
		task.mark = []splice{
			{line: task.Line, from: b.line.End(), to: b.line.End(), text: "~~"},
			{line: task.Line, from: b.line.Start, to: b.line.Start, text: "~~"},
		}
	}
	isStruck := struck().MatchString(b.line.Content())
	task.Done = task.Done || isStruck && (!b.hasBox() || strings.HasSuffix(b.title, "~~"))
	if b.box.Text == "[-]" {
		task.begun = false
		task.Held = "is marked [-] in " + o.path + ", which may mean dropped; empty the box to have it done"
	}
	if saysBlocked().MatchString(task.Title) {
		task.Held = "is marked as blocked in " + o.path
	}
	for above := b.parent; above != nil; above = above.parent {
		task.Context = paragraphs(task.Context, "It is part of: "+above.title)
		task.place += above.title + "\n"
	}
	task.applyHeadings(b.section)
	return task
}

// readLeadingID takes the id that a bullet starts with, so that others can depend on it. P0 is a label, and no id.
func (t *Task) readLeadingID(title string) {
	found := leadingID().FindStringSubmatch(strings.Trim(title, "~")) // striking it out must not change its id
	if found == nil {
		return
	}
	id := found[1] + found[2]
	if priorityID().MatchString(id) {
		t.Labels = []string{id}
		return
	}
	t.ID = id
	t.Title = plainTitle(found[3])
}

// applyHeadings reads the status and the priority that headings give, the nearest last.
func (t *Task) applyHeadings(s *section) {
	if s.parent == nil {
		return
	}
	t.applyHeadings(s.parent)
	words := s.words()
	priority := priorityHeading().FindStringSubmatch(markdown.Words(s.line.Content()))
	switch {
	case doneHeading().MatchString(words):
		t.Done = true
	case blockedHeading().MatchString(words):
		t.Held = "is under the heading " + s.line.Content() + " in " + t.File
	case begunHeading().MatchString(words):
		t.begun = true
	case optionalHeading().MatchString(words):
		t.Priority = optional
	case priority != nil && t.Priority != optional:
		t.Priority = priorityNamed(strings.Join(priority[1:], ""))
	default:
		t.place += words + "\n"
	}
}

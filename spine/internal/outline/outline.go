// Package outline follows the headings of a state file, and tells which section each line is in.
package outline

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// Section is what a heading names, or "" if it names nothing that is known.
type Section string

// The sections.
const (
	Queue   Section = "queue"
	Inbox   Section = "high_priority"
	Watch   Section = "watch"
	Lessons Section = "lessons"
	Archive Section = "archive"
	Waiting Section = "waiting" // the inbox of a file that has no High Priority
)

// BesideChecklist marks a heading that was added to a plain checklist, which stays one.
const BesideChecklist = " added by loopbeat "

const archiveWords = `archived?|archives|historical|history|resolved|done|completed|closed|previous|past|` +
	`(?:recent )?noise|erledigt|archiv`

var (
	headingRemark  = lazy.Regexp(`[(（:：]| [-—–] `)
	archiveHeading = lazy.Regexp(`^(?:(?:` + archiveWords + `)\b|历史|归档|已完成|已解决|完了|アーカイブ)| archived?$`)
	archiveRemark  = lazy.Regexp(`^(?:` + archiveWords + `|old)(?: \d.*)?$`)
	sectionHeading = lazy.Regexp(`^(?:\d+ )?(?:` +
		`((?:work |task )?queue$|(?:任务)?队列$|キュー$|warteschlange$)|` +
		`(high ?prio(?:rity|rities)?\b|高优先|高優先|優先度 ?高|hohe priorität|haute priorité|priorité haute|` +
		`alta priorida|prioridade? alta)|` +
		`(watch ?list\b|watch(?:ing| items)?$|观察|关注列表|监控列表|ウォッチ|監視リスト|beobachtung|liste de surveillance|` +
		`à surveiller)|` +
		`(lessons?(?: learn(?:ed|t))?$|learnings$|经验教训|教訓)|` +
		`((?:human )?inbox$|(?:waiting|awaiting)(?: on| for)?(?: a)? humans?\b|needs(?: a)? human\b|` +
		`escalat(?:ions?|ed)\b|等待人工|待人工))`)
)

// Named gives the section that a heading names, or "".
func Named(heading string) Section {
	name := heading
	remark := ""
	if at := headingRemark().FindStringIndex(heading); at != nil && at[0] > 0 {
		name = heading[:at[0]]
		remark = heading[at[1]:]
	}
	name = markdown.Words(name)
	if archiveHeading().MatchString(name) || archiveRemark().MatchString(markdown.Words(remark)) {
		return Archive
	}
	if found := sectionHeading().FindStringSubmatch(name); found != nil {
		group := slices.IndexFunc(found[1:], func(s string) bool { return s != "" })
		return []Section{Queue, Inbox, Watch, Lessons, Waiting}[group]
	}
	return ""
}

// Outline follows the headings of a state file. A section takes in its subheadings.
type Outline struct {
	Section Section // of the latest line
	open    []openHeading
}

type openHeading struct {
	level   int
	section Section
}

// BoldLevel is the level of a bold line that stands for a heading.
const BoldLevel = 7

// Enter reports whether a line is a heading, and which section it names itself.
func (o *Outline) Enter(line markdown.Line) (named Section, isHeading bool) {
	level := line.Level
	text := line.Content()
	isBold := strings.HasPrefix(text, "**") && strings.HasSuffix(strings.TrimSuffix(text, ":"), "**")
	if line.Kind == markdown.Text && line.Indent == 0 && isBold {
		level = BoldLevel
	} else if line.Kind != markdown.Heading {
		return "", false
	}
	named = Named(text)
	if level == 1 && line.Number == 1 && named == Archive {
		named = "" // a title, such as "History service"
	}
	underBold := len(o.open) > 0 && o.open[len(o.open)-1].level == BoldLevel
	if level == BoldLevel && named == "" && !underBold {
		return "", false
	}
	for len(o.open) > 0 && o.open[len(o.open)-1].level >= level {
		o.open = o.open[:len(o.open)-1]
	}
	o.Section = ""
	if len(o.open) > 0 {
		o.Section = o.open[len(o.open)-1].section
	}
	if o.Section == Archive && level > 2 {
		named = ""
	} else if named != "" {
		o.Section = named
	}
	o.open = append(o.open, openHeading{level, o.Section})
	return named, true
}

// Survey tells whether a file is a plain checklist, whose every box is work, and whether it
// has a High Priority heading.
func Survey(lines []markdown.Line) (checklist, highPriority bool) {
	var headings Outline
	checklist = true
	for _, line := range lines {
		named, _ := headings.Enter(line)
		listsItems := named == Queue || named == Inbox || named == Watch
		if listsItems && !slices.Contains(line.Comments, BesideChecklist) {
			checklist = false
		}
		highPriority = highPriority || named == Inbox
	}
	return checklist, highPriority
}

// HasSections reports whether a file has a heading for a queue, an inbox or a watch list.
func HasSections(lines []markdown.Line) bool {
	checklist, highPriority := Survey(lines)
	return !checklist || highPriority
}

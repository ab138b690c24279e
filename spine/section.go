package spine

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

// Section is a list of items in the state file.
type Section string

// The sections. Inbox is the one headed High Priority.
const (
	Queue   Section = "queue"
	Inbox   Section = "high_priority"
	Watch   Section = "watch"
	Lessons Section = "lessons"

	archive Section = "archive"
	waiting Section = "waiting" // the inbox of a file that has no High Priority
)

func (s Section) heading() string {
	return "## " + map[Section]string{Queue: "Queue", Inbox: "High Priority (waiting on human)", Watch: "Watch List", Lessons: "Lessons"}[s]
}

func (s Section) hasBoxes() bool { return s == Queue || s == Inbox }

// besideChecklist marks a heading that was added to a plain checklist, which stays one.
const besideChecklist = " added by loopbeat "

const archiveWords = `archived?|archives|historical|history|resolved|done|completed|closed|previous|past|(?:recent )?noise|erledigt|archiv`

var (
	headingRemark  = lazy.Regexp(`[(（:：]| [-—–] `)
	archiveHeading = lazy.Regexp(`^(?:(?:` + archiveWords + `)\b|历史|归档|已完成|已解决|完了|アーカイブ)| archived?$`)
	archiveRemark  = lazy.Regexp(`^(?:` + archiveWords + `|old)(?: \d.*)?$`)
	sectionHeading = lazy.Regexp(`^(?:\d+ )?(?:` +
		`((?:work |task )?queue$|(?:任务)?队列$|キュー$|warteschlange$)|` +
		`(high ?prio(?:rity|rities)?\b|高优先|高優先|優先度 ?高|hohe priorität|haute priorité|priorité haute|alta priorida|prioridade? alta)|` +
		`(watch ?list\b|watch(?:ing| items)?$|观察|关注列表|监控列表|ウォッチ|監視リスト|beobachtung|liste de surveillance|à surveiller)|` +
		`(lessons?(?: learn(?:ed|t))?$|learnings$|经验教训|教訓)|` +
		`((?:human )?inbox$|(?:waiting|awaiting)(?: on| for)?(?: a)? humans?\b|needs(?: a)? human\b|escalat(?:ions?|ed)\b|等待人工|待人工))`)
)

// sectionNamed gives the section that a heading names, or "".
func sectionNamed(heading string) Section {
	name := heading
	remark := ""
	if at := headingRemark().FindStringIndex(heading); at != nil && at[0] > 0 {
		name = heading[:at[0]]
		remark = heading[at[1]:]
	}
	name = markdown.Words(name)
	if archiveHeading().MatchString(name) || archiveRemark().MatchString(markdown.Words(remark)) {
		return archive
	}
	if found := sectionHeading().FindStringSubmatch(name); found != nil {
		return []Section{Queue, Inbox, Watch, Lessons, waiting}[slices.IndexFunc(found[1:], func(s string) bool { return s != "" })]
	}
	return ""
}

// outline follows the headings of a state file. A section takes in its subheadings.
type outline struct {
	section Section
	open    []openHeading
}

type openHeading struct {
	level   int
	section Section
}

const boldLevel = 7

// enter reports whether a line is a heading, and which section it names itself.
func (o *outline) enter(line markdown.Line) (named Section, isHeading bool) {
	level := line.Level
	text := line.Content()
	if line.Kind == markdown.Text && line.Indent == 0 && strings.HasPrefix(text, "**") && strings.HasSuffix(strings.TrimSuffix(text, ":"), "**") {
		level = boldLevel
	} else if line.Kind != markdown.Heading {
		return "", false
	}
	named = sectionNamed(text)
	if level == 1 && line.Number == 1 && named == archive {
		named = "" // a title, such as "History service"
	}
	if level == boldLevel && named == "" && (len(o.open) == 0 || o.open[len(o.open)-1].level != boldLevel) {
		return "", false
	}
	for len(o.open) > 0 && o.open[len(o.open)-1].level >= level {
		o.open = o.open[:len(o.open)-1]
	}
	o.section = ""
	if len(o.open) > 0 {
		o.section = o.open[len(o.open)-1].section
	}
	if o.section == archive && level > 2 {
		named = ""
	} else if named != "" {
		o.section = named
	}
	o.open = append(o.open, openHeading{level, o.section})
	return named, true
}

// survey tells whether a file is a plain checklist, whose every box is work, and whether it has a High Priority heading.
func survey(lines []markdown.Line) (checklist, highPriority bool) {
	var headings outline
	checklist = true
	for _, line := range lines {
		named, _ := headings.enter(line)
		if (named == Queue || named == Inbox || named == Watch) && !slices.Contains(line.Comments, besideChecklist) {
			checklist = false
		}
		highPriority = highPriority || named == Inbox
	}
	return checklist, highPriority
}

func hasSections(lines []markdown.Line) bool {
	checklist, highPriority := survey(lines)
	return !checklist || highPriority
}

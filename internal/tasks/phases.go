package tasks

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/markdown"
)

var (
	phaseHeading = lazy.Regexp(`(?i)^[^\pL\d]*(phase|stage|step|milestone|task) (\d+(?:\.\d+)*)\b`)
	phaseIsDone  = lazy.Regexp(`\s*(?:✅|(?i:[(\[](?:done|completed?)[)\]])|\b(?:DONE|COMPLETED?)\b)`)
	statusValue  = lazy.Regexp(`\pL[\pL ]*\pL`)
)

func isPhase(s *section) bool { return phaseHeading().MatchString(s.line.Content()) }

// phases gives the outermost headings like "Phase 2".
func (o *outline) phases() []*section {
	return slices.DeleteFunc(slices.Clone(o.sections), func(s *section) bool {
		return !isPhase(s) || s.parent.isInPhase()
	})
}

func (s *section) isInPhase() bool { return s != nil && (isPhase(s) || s.parent.isInPhase()) }

// isDesign reports whether the work is in headings for phases, and the boxes are only things to check afterwards.
func (o *outline) isDesign(boxes []*bullet) bool {
	isWork := func(b *bullet) bool { return b.section.isInPhase() || !namesChecks(b.section) }
	return len(o.phases()) > 1 && !slices.ContainsFunc(boxes, isWork)
}

// readPhases makes a task of each phase. It is marked in its Status line, or else with a tick after its heading.
func (l *List) readPhases(o *outline) {
	l.Format = "plan in phases"
	l.InOrder = true
	for _, s := range o.phases() {
		heading := s.line.Content()
		found := phaseHeading().FindStringSubmatch(heading)
		task := Task{
			ID:      strings.ToLower(found[1]) + "-" + found[2],
			Title:   plainTitle(oneLine(phaseIsDone().ReplaceAllString(heading, ""))),
			Done:    phaseIsDone().MatchString(heading),
			File:    o.path,
			Line:    s.line.Number,
			Heading: s.parent.path(),
			mark:    []splice{{line: s.line.Number, from: s.line.End(), to: s.line.End(), text: " ✅"}},
		}
		end := o.endOf(s)
		task.Text = paragraphs(task.Title, o.between(task.Line, end))
		task.readStatusLine(o.lines[task.Line:end])
		l.Tasks = append(l.Tasks, task)
	}
}

// endOf gives the number of the last line of a section and of those below it.
func (o *outline) endOf(s *section) int {
	for _, line := range o.lines[s.line.Number:] {
		if line.Kind == markdown.Heading && line.Level <= s.line.Level {
			return line.Number - 1
		}
	}
	return len(o.lines)
}

func (t *Task) readStatusLine(lines []markdown.Line) {
	for _, line := range lines {
		label, value := line.Field()
		at := statusValue().FindStringIndex(value.Text)
		if label == "status" && at != nil && !line.IsEnclosed() {
			t.setStatus(value.Text[at[0]:at[1]])
			t.mark = []splice{{line: line.Number, from: value.Start + at[0], to: value.Start + at[1], text: "Complete"}}
			return
		}
	}
}

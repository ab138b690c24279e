package tasks

import (
	"path"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/lazy"
)

// kiroNumber matches "2. " and "2.1 ", but not the start of "10 fixtures".
var kiroNumber = lazy.Regexp(`^(\*\*)?(\d+(?:\.\d+)+[a-z]?|\d+[a-z]?\.)\.?(\*\*)?\s+(\S.*)`)

var childNumber = lazy.Regexp(`^\d+\.\d`)

func hasKiroNumber(b *bullet) bool { return b.hasBox() && kiroNumber().MatchString(b.title) }

// isKiro asks for more than numbers, which any checklist may have: Kiro's file name, or a number like 2.1.
func (o *outline) isKiro() bool {
	isChild := func(b *bullet) bool { return b.hasBox() && childNumber().MatchString(b.title) }
	looksLikeKiro := strings.EqualFold(path.Base(o.path), "tasks.md") || slices.ContainsFunc(o.bullets, isChild)
	return looksLikeKiro && o.mostBoxesMatch(hasKiroNumber)
}

// readKiro reads Kiro's tasks.md. Task 2.1 belongs to the task 2 above it, whether or not it is indented.
func (l *List) readKiro(o *outline) {
	l.Format = "Kiro"
	l.InOrder = true
	l.beside = []string{"requirements.md", "bugfix.md", "design.md"}
	latest := map[string]int{} // by number; a file may start its numbers again
	var tasks []Task
	for _, b := range o.bullets {
		if !hasKiroNumber(b) {
			continue
		}
		found := kiroNumber().FindStringSubmatch(b.title)
		task := o.task(b)
		task.ID = strings.TrimSuffix(found[2], ".")
		task.Title = plainTitle(found[4])
		if found[1] != "" && found[3] == "" {
			task.Title = plainTitle("**" + found[4])
		}
		parentID := task.ID[:max(0, strings.LastIndex(task.ID, "."))]
		if at, hasParent := latest[parentID]; hasParent {
			parent := &tasks[at]
			parent.group = true
			task.Priority = max(task.Priority, parent.Priority)
			task.Context = paragraphs(task.Context, "It is part of this larger task:", parent.Text)
		}
		latest[task.ID] = len(tasks)
		tasks = append(tasks, task)
	}
	l.Tasks = tasks
	l.warnOfStrayBox(o, hasKiroNumber, `"- [ ] 2.1"`)
}

// Package tasks reads the task files of other tools as a loop's queue, and marks their tasks done.
// Each format has a file here, whose reader gives the same plain Task.
package tasks

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/loopbeat/loopbeat/internal/markdown"
	"github.com/loopbeat/loopbeat/spine"
)

// List is the tasks of one file, or of one folder of task files.
type List struct {
	Path     string // the file, or Backlog.md's folder
	Format   string // its name, for people
	InOrder  bool   // each task builds on those before it
	IsJSON   bool   // its tasks have a field for their priority, so their text says nothing of that
	Tasks    []Task // done ones too, in the order in which their tool would take them
	Problems spine.Problems

	scope     string   // tells this list from an earlier one at the same path
	idsLast   bool     // the format never gives an id to other work
	beside    []string // documents that the tasks refer to
	finished  []string // ids of tasks that are done, and no longer in the list
	documents map[string]*document
	leaves    map[string][]string // for each id in the list, those of the open tasks that it stands for
}

// Task is one piece of work. Parents and epics are none: they are the Context of their children.
type Task struct {
	ID       string // its own, or one made from its title
	Title    string
	Text     string // all of it, with its acceptance criteria
	Done     bool
	Held     string // why its file says that it cannot start
	Priority int    // lower goes first
	Labels   []string
	Needs    []string
	Within   []string // the ids of its parents and epics
	File     string
	Line     int
	Heading  string // the headings above it
	Context  string // what its phase, parent or epic says

	key    string // identifies the work: see identify
	parent string // the id of the task that it is part of
	place  string // tells it from another task of the same title
	group  bool   // it is a parent or an epic
	begun  bool
	mark   []splice // from right to left; empty if the format is only read
}

// The priorities that formats name.
const (
	critical = -2
	high     = -1
	usual    = 0
	low      = 1
	optional = 100
)

// priorityNamed reads a priority that is a word.
func priorityNamed(word string) int {
	switch markdown.Words(word) {
	case "critical", "urgent", "highest", "p0":
		return critical
	case "high", "higher", "p1":
		return high
	case "low", "lower", "lowest", "p3", "p4":
		return low
	}
	return usual
}

// setStatus reads a status that is a word. One that is unknown holds the task, since it may mean anything.
func (t *Task) setStatus(status string) {
	switch markdown.Words(norm.NFKC.String(status)) {
	case "done", "closed", "complete", "completed", "tombstone", "cancelled", "canceled", "won t do":
		t.Done = true
	case "in progress", "doing", "started":
		t.begun = true
	case "", "to do", "todo", "open", "pending", "ready", "new", "backlog", "planned", "not started":
	default:
		t.Held = fmt.Sprintf("has the status %q in %s", status, t.File)
	}
}

// sortTasks puts first what is urgent and then, unless order is the dependency, what was begun.
func (l *List) sortTasks() {
	slices.SortStableFunc(l.Tasks, func(a, b Task) int {
		switch {
		case a.Priority != b.Priority:
			return a.Priority - b.Priority
		case l.InOrder || a.begun == b.begun:
			return 0
		case a.begun:
			return -1
		}
		return 1
	})
}

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Open counts the tasks that the list does not mark as done.
func (l *List) Open() int {
	open := 0
	for _, task := range l.Tasks {
		if !task.Done {
			open++
		}
	}
	return open
}

package spine

import "github.com/loopbeat/loopbeat/spine/internal/outline"

// Section is a list of items in the state file.
type Section string

// The sections. Inbox is the one headed High Priority.
const (
	Queue   Section = "queue"
	Inbox   Section = "high_priority"
	Watch   Section = "watch"
	Lessons Section = "lessons"

	archive = Section(outline.Archive)
)

func (s Section) heading() string {
	headings := map[Section]string{
		Queue:   "Queue",
		Inbox:   "High Priority (waiting on human)",
		Watch:   "Watch List",
		Lessons: "Lessons",
	}
	return "## " + headings[s]
}

func (s Section) hasBoxes() bool { return s == Queue || s == Inbox }

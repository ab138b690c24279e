package outbox

import (
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Whole is an item that is being done in parts.
type Whole struct {
	Title string
	Issue int      // that it came from, or 0
	Left  []string // the parts that are not proposed or done yet
}

func wholeOf(t turn.Turn, part spine.Record) *Whole {
	parent := t.Record(part.Parent)
	if parent == nil {
		return nil
	}
	whole := &Whole{Title: parent.Title}
	if parent.Issue != nil {
		whole.Issue = parent.Issue.Number
	}
	for _, id := range queue.PartIDs(*parent) {
		record := t.Record(id)
		if record != nil && record.Status != spine.Done && !record.Target.Live() {
			whole.Left = append(whole.Left, record.Title)
		}
	}
	return whole
}

package decide

import (
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// restoreLostIDs gives an item its id again where a merge or an edit has dropped the comment that held it.
// It knows the item by its words. Without this the item would look new, and be paid for twice.
func restoreLostIDs(t turn.Turn) {
	if !t.Loop.HasQueue() || t.Contract() != nil {
		return
	}
	items := t.State().Items(spine.Queue)
	inFile := map[string]bool{}
	for _, wanted := range items {
		inFile[wanted.ID] = true
	}
	if !inFile[""] {
		return
	}
	lostByWords := map[string][]string{}
	for _, record := range t.Ledger().Items {
		hadALine := record.Issue == nil && record.Parent == "" && record.Task == ""
		if hadALine && !inFile[record.ID] && t.Shares(record.Key) {
			words := queue.Words(record.Title)
			lostByWords[words] = append(lostByWords[words], record.ID)
		}
	}
	ids := map[int]string{}
	for _, wanted := range items {
		if wanted.ID != "" || wanted.Done {
			continue
		}
		words := queue.Words(wanted.Title)
		if lost := lostByWords[words]; words != "" && len(lost) > 0 {
			ids[wanted.Line] = lost[len(lost)-1]
			lostByWords[words] = lost[:len(lost)-1]
		}
	}
	t.State().SetIDs(ids)
}

package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Words is the same for titles that differ only in case, spacing and punctuation, or beyond what a record keeps.
func Words(title string) string { return onlyWords(turn.Shorten(title)) }

// hasNewWords reports whether an item of a state file is other work than its record is of.
func hasNewWords(t turn.Turn, wanted spine.Item, record spine.Record) bool {
	isInStateFile := t.Loop.HasQueue() && t.Contract() == nil && record.Issue == nil && record.Task == ""
	return isInStateFile && record.Title != "" && Words(record.Title) != Words(wanted.Title)
}

// Warnings name the items that will never start unless a person mends them.
func Warnings(t turn.Turn) spine.Problems {
	warnings := finishedIDs(t)
	for _, loop := range t.Loops {
		for _, entry := range List(t.As(loop.Name)) {
			if entry.IsStuck {
				message := cmp.Or(entry.ID, strconv.Quote(turn.Shorten(entry.Title))) + " " + entry.Held
				warnings = append(warnings, spine.Problem{Severity: spine.Warning, Code: "dependency", Message: message})
			}
		}
	}
	return warnings
}

// finishedIDs warns of each open box that is not queued because its id is of finished work.
func finishedIDs(t turn.Turn) spine.Problems {
	var warnings spine.Problems
	for _, owner := range t.PerStateFile() {
		if owner.Contract() != nil {
			continue
		}
		records := owner.Records()
		for _, wanted := range owner.State().Items(spine.Queue) {
			if wanted.Done || wanted.ID == "" || !isFinished(owner, wanted, records[wanted.ID]) {
				continue
			}
			warnings = append(warnings, spine.Problem{
				File:     owner.State().Path(),
				Line:     wanted.Line,
				Severity: spine.Warning,
				Code:     "finished_id",
				Message: fmt.Sprintf("%s is done, so this line is not queued; "+
					"tick it, or lead it with a new id to have it worked on", wanted.ID),
			})
		}
	}
	return warnings
}

func isFinished(t turn.Turn, wanted spine.Item, record *spine.Record) bool {
	if record == nil {
		return t.Archived(wanted.ID)
	}
	return record.Status == spine.Done
}

// IsWanted reports whether people still want an item: it has not been removed, ticked or withdrawn.
func IsWanted(t turn.Turn, record spine.Record) bool {
	if record.Issue != nil {
		return record.Target.Live() || !t.Facts.Withdrawn[record.Issue.Number]
	}
	if list := t.Tasks(); record.Task != "" && list != nil && list.Problems.Err() != nil {
		return true // A list that cannot be read withdraws nothing.
	}
	t.Named = true // Any loop may have taken the item from the main queue.
	return slices.ContainsFunc(Items(t), func(wanted Wanted) bool { return wanted.ID == record.ID && !wanted.Done })
}

package decide

import (
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// reconcileIssues withdraws the issues that were closed or lost their label, and takes in newly labelled ones.
func reconcileIssues(t turn.Turn) error {
	for i := range t.Ledger().Items {
		record := &t.Ledger().Items[i]
		if !CanBeWithdrawn(*record) || !t.Facts.Withdrawn[record.Issue.Number] {
			continue
		}
		if err := ApplyEvent(t.As(record.Loop), record, item.Event{Kind: item.Withdrawn}); err != nil {
			return err
		}
	}
	for _, intake := range t.Facts.Intake {
		owner := t.As(intake.Loop)
		record := owner.EnsureRecord(turn.IssueID(intake.Number), "")
		if isLabelled(*record) {
			continue
		}
		record.Loop = intake.Loop
		record.Title = turn.Shorten(intake.Title)
		if err := ApplyEvent(owner, record, item.Event{Kind: item.Labelled, Issue: intake.Issue}); err != nil {
			return err
		}
	}
	return nil
}

func isLabelled(record spine.Record) bool { return record.Issue != nil && !record.Issue.Withdrawn }

// CanBeWithdrawn reports whether an issue's label still decides its item's fate. Once it has a pull request, that does.
func CanBeWithdrawn(record spine.Record) bool {
	return isLabelled(record) && record.Status != spine.Done && !record.Target.Live()
}

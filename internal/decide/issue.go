package decide

import (
	"strconv"

	"github.com/loopbeat/loopbeat/spine"
)

const issuePrefix = "issue-"

// IssueID is the id of the item that an issue becomes.
func IssueID(number int) string { return issuePrefix + strconv.Itoa(number) }

// reconcileIssues takes in labelled issues, and withdraws those that were closed or lost their label.
func (t Turn) reconcileIssues() {
	for i := range t.ledger().Items {
		record := &t.ledger().Items[i]
		if record.Issue != nil && t.Facts.Withdrawn[record.Issue.Number] && Withdrawable(*record) {
			record.Issue.Withdrawn = true
			record.Issue.Text = ""
			record.Status = spine.Skipped
			record.StopCondition = "its issue was closed or lost its label"
			t.As(record.Loop).lower(about(record.ID))
		}
	}
	for _, intake := range t.Facts.Intake {
		record := t.As(intake.Loop).recordFor(IssueID(intake.Number), "")
		if record.Issue != nil && !record.Issue.Withdrawn {
			continue
		}
		record.Loop, record.Title, record.Issue = intake.Loop, titleOf(spine.Item{Title: intake.Title}), &intake.Issue
		record.Status = spine.Open
		record.Attempts = 0
		record.StopCondition = ""
		if record.Checkpoint != nil {
			record.Checkpoint.Phase = "" // it was made for other words
		}
	}
}

// Withdrawable reports whether an issue's label still decides its item's fate. Once there is a pull request, that does.
func Withdrawable(record spine.Record) bool {
	return record.Issue != nil && !record.Issue.Withdrawn && record.Status != spine.Done && !record.Target.Live()
}

package decide

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// ask tells people that an item needs one of them. It has an inbox entry in any case. On GitHub the question goes
// where people already talk about the item, and only an item that has no such place gets an issue for it.
func ask(t turn.Turn, record *spine.Record, event item.Event) {
	inbox.AddForItem(t, *record, turn.Shorten(event.Reason.Text))
	record.Question = &spine.Question{
		At:   t.Now,
		On:   conversationOf(t, *record),
		Text: textfile.Cut(event.Reason.Text, longestFeedback),
	}
	if record.Question.On != 0 {
		id := "ask-" + t.NewID(record.ID+event.Reason.Text)
		outbox.AddReply(t, spine.Reply{ID: id, Issue: record.Question.On, Asks: new(record.Key)})
	}
}

// conversationOf gives the item's open pull request, or else its issue, or 0.
func conversationOf(t turn.Turn, record spine.Record) int {
	switch {
	case !t.Facts.GitHub:
		return 0
	case record.Target.Live() && record.Target.PullRequest != 0:
		return record.Target.PullRequest
	case record.Issue != nil:
		return record.Issue.Number
	}
	if sibling, found := lastProposedSibling(t, record); found {
		return sibling.PullRequest
	}
	if parent := t.Record(record.Parent); parent != nil && parent.Issue != nil {
		return parent.Issue.Number
	}
	return 0
}

// OpenQuestions gives, by issue or pull request, the items whose question there awaits a reply.
func OpenQuestions(ledger spine.Ledger) map[int]spine.Record {
	open := map[int]spine.Record{}
	for _, record := range ledger.Items {
		if record.Question == nil {
			continue
		}
		if record.Question.On != 0 {
			open[record.Question.On] = record
			continue
		}
		for _, mirror := range ledger.Mirrors {
			isItsIssue := inbox.About(record.ID).Matches(spine.Item{ID: mirror.ID})
			if isItsIssue && mirror.Issue != 0 && !mirror.Closed {
				open[mirror.Issue] = record
			}
		}
	}
	return open
}

// wordsOfPeople gives what maintainers have said to the agent about an item, in commands, replies and its inbox entry.
func wordsOfPeople(t turn.Turn, record spine.Record) string {
	var said []string
	for _, note := range record.Notes {
		said = append(said, "A maintainer says: "+note)
	}
	if answers := inbox.Answers(t, record.ID); answers != "" {
		const lead = "A maintainer has written in the entry that asked about this item:\n\n"
		said = append(said, lead+textfile.Cut(answers, longestFeedback))
	}
	return strings.Join(said, "\n\n")
}

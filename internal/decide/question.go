package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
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
	case record.Target.Live() && pullNumber(t, record.Target) != 0:
		return pullNumber(t, record.Target)
	case record.Issue != nil:
		return record.Issue.Number
	}
	if sibling, found := lastProposedSibling(t, record); found {
		return pullNumber(t, sibling)
	}
	if parent := t.Record(record.Parent); parent != nil && parent.Issue != nil {
		return parent.Issue.Number
	}
	return 0
}

// pullNumber also knows a pull request that a beat opened and did not live to record. It is 0 if there is none.
func pullNumber(t turn.Turn, target spine.Target) int {
	return cmp.Or(target.PullRequest, t.Facts.Pulls[target.Series].Number)
}

// WhoHears gives the items that a maintainer's comment is for, if it is no command. Those are the items that asked
// in its conversation before it was written, and those that have had a reply there and are still being worked on.
func WhoHears(ledger spine.Ledger, conversation int, written time.Time) []spine.Record {
	var hearers []spine.Record
	for _, record := range ledger.Items {
		isAnswer := IsAnswer(record, written) && asksOn(ledger, record, conversation)
		if isAnswer || hearsAfterthoughtsOn(record, conversation) {
			hearers = append(hearers, record)
		}
	}
	return hearers
}

// IsAnswer reports whether an item's open question had been asked by the time that something was written.
func IsAnswer(record spine.Record, written time.Time) bool {
	return record.Question != nil && !written.Before(record.Question.At)
}

// asksOn reports whether an item's question is in a conversation. A mirrored issue counts even once it is closed,
// since people answer and close in one go.
func asksOn(ledger spine.Ledger, record spine.Record, conversation int) bool {
	if record.Question.On != 0 {
		return record.Question.On == conversation
	}
	return slices.ContainsFunc(mirrorsOfQuestion(ledger, record), func(mirror spine.Mirror) bool {
		return mirror.Issue == conversation
	})
}

// mirrorsOfQuestion leaves out the mirrors of another loop that has its own item of the same id.
func mirrorsOfQuestion(ledger spine.Ledger, record spine.Record) []spine.Mirror {
	var mirrors []spine.Mirror
	for _, mirror := range ledger.Mirrors {
		if !inbox.About(record.ID).Matches(spine.Item{ID: mirror.ID}) {
			continue
		}
		if mirror.Loop == record.Loop || ledger.Record(spine.Key{Loop: mirror.Loop, ID: record.ID}) == nil {
			mirrors = append(mirrors, mirror)
		}
	}
	return mirrors
}

// hearsAfterthoughtsOn reports whether an item that has been answered still listens on its issue.
// On a pull request there is no need: a follow-up hears every comment.
func hearsAfterthoughtsOn(record spine.Record, conversation int) bool {
	isItsIssue := record.Issue != nil && record.Issue.Number == conversation
	isUnderWay := record.Status == spine.Open || record.Question != nil
	return isItsIssue && isUnderWay && len(record.Notes) > 0
}

// notesSinceClaim gives what maintainers said about an item while its beat worked, which the agent has not heard.
func notesSinceClaim(a handoff.Assignment, record spine.Record) []string {
	wasHeard := func(note string) bool { return slices.Contains(a.Record.Notes, note) }
	return slices.DeleteFunc(slices.Clone(record.Notes), wasHeard)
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

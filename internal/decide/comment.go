package decide

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// IsCommand reports whether a comment speaks to the loop. Only its first word can.
func IsCommand(body string) bool {
	word, _ := nextWord(body)
	return strings.EqualFold(word, "/loop")
}

func nextWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// Unhandled reports whether a comment is one that no beat has dealt with.
func Unhandled(read spine.Comments, id int64, written time.Time) bool {
	_, handled := read.Handled[id]
	return !handled && !written.Before(read.Since)
}

// Obey carries out each new command once, and queues its acknowledgement.
func (t Turn) Obey() {
	t.Named = false // a comment is for whichever loop has its item
	read := &t.ledger().Comments
	for _, comment := range t.Facts.Comments.Commands {
		if !Unhandled(*read, comment.ID, comment.At) {
			continue
		}
		if read.Handled == nil {
			read.Handled = map[int64]time.Time{}
		}
		read.Handled[comment.ID] = comment.At
		reply := t.obey(comment)
		reply.ID = strconv.FormatInt(comment.ID, 10)
		reply.Issue = comment.Issue
		t.reply(reply)
	}
	t.moveCursor()
}

const longestReply = 8000

func (t Turn) reply(reply spine.Reply) {
	reply.Text = textfile.Cut(reply.Text, longestReply)
	t.ledger().Comments.Replies = append(t.ledger().Comments.Replies, reply)
}

// listLag covers a listing that lags behind a write, and a clock that differs from GitHub's.
const listLag = 10 * time.Minute

// moveCursor is called only where there is a commit anyway, or reading has become dear. It never passes a command.
func (t Turn) moveCursor() {
	read := &t.ledger().Comments
	if slices.ContainsFunc(t.Facts.Comments.Commands, func(c Comment) bool { return Unhandled(*read, c.ID, c.At) }) {
		return
	}
	if since := t.Facts.Comments.Read.Add(-listLag); since.After(read.Since) {
		read.Since = since
		maps.DeleteFunc(read.Handled, func(_ int64, written time.Time) bool { return written.Before(since) })
	}
}

func (t Turn) obey(comment Comment) spine.Reply {
	_, rest := nextWord(comment.Body)
	verb, rest := nextWord(rest)
	if strings.EqualFold(verb, "status") {
		return spine.Reply{Status: true}
	}
	command, err := t.parse(Verb(strings.ToLower(verb)), rest, comment)
	var id string
	if err == nil {
		id, err = t.Apply(command)
	}
	if err != nil {
		return spine.Reply{Text: "Nothing was done: " + sentence(strings.ReplaceAll(err.Error(), "loopbeat ", "/loop "))}
	}
	return spine.Reply{Text: command.Done(id) + ".", Status: command.Verb == Resume}
}

// parse reads: approve [ID], retry [ID] [NOTE], skip [ID] [until DATE], pause [until DATE] [REASON], resume.
func (t Turn) parse(verb Verb, rest string, comment Comment) (c Command, err error) {
	c = Command{Verb: verb, By: comment.Author, At: comment.At}
	if !slices.Contains([]Verb{Approve, Retry, Skip, Pause, Resume}, verb) {
		return c, fmt.Errorf("%q is not a command; use approve, retry, skip, pause, resume or status", textfile.Cut(string(verb), 30))
	}
	word, after := nextWord(rest)
	if verb != Pause && verb != Resume {
		c.Item = t.itemAt(comment.Issue)
		if t.isItem(word) {
			c.Item = word
			rest = after
			word, after = nextWord(rest)
		} else if c.Item == "" && (verb != Retry || t.ledger().RedBase == nil) {
			return c, fmt.Errorf("no item belongs to this conversation, and the comment has no item's id; name one, like: /loop %s T1", verb)
		}
	}
	if _, notADate := budget.ParseUntil(word); notADate == nil && verb == Skip {
		word = "until"
		after = rest
	}
	if strings.EqualFold(strings.TrimPrefix(word, "--"), "until") && (verb == Skip || verb == Pause) {
		word, rest = nextWord(after)
		c.Until, err = budget.ParseUntil(word)
	}
	// A mistyped id must not fall back on the conversation's item.
	word, _ = nextWord(rest)
	if err == nil && (verb == Approve || verb == Skip) && t.resemblesID(word) {
		_, err = t.find(t.Queue(), word)
		err = cmp.Or(err, errors.New("name one item at a time"))
	}
	c.Text = textfile.Cut(rest, longestFeedback)
	return c, err
}

func (t Turn) resemblesID(word string) bool {
	var ids []string
	for _, record := range t.ledger().Items {
		ids = append(ids, record.ID)
	}
	return strings.ContainsAny(word, "0123456789") || len(word) > 2 && spine.Nearest(word, ids) != ""
}

func (t Turn) isItem(id string) bool {
	return id != "" && slices.ContainsFunc(t.Holding(id).items(), func(item spine.Item) bool { return item.ID == id })
}

// itemAt finds the item that an issue or pull request is about. On a stack that is the last.
func (t Turn) itemAt(number int) string {
	var entry spine.Item
	if i := slices.IndexFunc(t.ledger().Mirrors, func(m spine.Mirror) bool { return m.Issue == number }); i >= 0 {
		entry.ID = t.ledger().Mirrors[i].ID
	}
	var found spine.Record
	for _, record := range t.ledger().Items {
		pull := cmp.Or(record.Target.PullRequest, t.Facts.Pulls[record.Target.Series].Number)
		if (pull == number || record.ID == IssueID(number) || about(record.ID).has(entry)) && !record.LastRun.Before(found.LastRun) {
			found = record
		}
	}
	return found.ID
}

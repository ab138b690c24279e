package steer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const longestNote = 8000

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

// ApplyComments carries out each new command in a comment once, and queues its reply.
func ApplyComments(t turn.Turn) {
	t.Named = false // A comment is for whichever loop has its item.
	read := &t.Ledger().Comments
	// A reply ends its question, and the replies after it are still for the item that asked.
	before := *t.Ledger()
	before.Items = slices.Clone(before.Items)
	for _, comment := range t.Facts.Comments.Commands {
		if !decide.IsUnhandled(*read, comment.ID, comment.At) {
			continue
		}
		if read.Handled == nil {
			read.Handled = map[int64]time.Time{}
		}
		read.Handled[comment.ID] = comment.At
		var reply spine.Reply
		if comment.IsReply {
			for _, hearer := range decide.WhoHears(before, comment.Issue, comment.At) {
				reply = cmp.Or(reply, applyReply(t, hearer, comment))
			}
		} else {
			reply = applyComment(t, comment)
		}
		if reply == (spine.Reply{}) {
			continue
		}
		reply.ID = strconv.FormatInt(comment.ID, 10)
		reply.Issue = comment.Issue
		outbox.AddReply(t, reply)
	}
	decide.MoveCommentCursor(t)
}

func applyComment(t turn.Turn, comment turn.Comment) spine.Reply {
	_, words := nextWord(comment.Body)
	first, rest := nextWord(words)
	verb := Verb(strings.ToLower(first))
	if verb == "status" {
		return spine.Reply{Status: true}
	}
	if !slices.Contains(commandNames, string(verb)) {
		if err := checkIsNote(first, rest); err != nil {
			return refusal(err)
		}
		verb = Retry // Plain words are a note for another try.
		rest = words
	}
	command, err := parse(t, verb, rest, comment)
	if err != nil {
		return refusal(err)
	}
	id, err := Apply(t, command)
	if err != nil {
		return refusal(err)
	}
	return spine.Reply{Text: command.Done(t, id) + "." + command.StillHeld(t, id), Status: command.Verb == Resume}
}

func refusal(err error) spine.Reply {
	why := strings.ReplaceAll(err.Error(), "loopbeat ", "/loop ")
	return spine.Reply{Text: "Nothing was done: " + inbox.Sentence(why)}
}

// parse reads: approve [ID], retry [ID] [NOTE], skip [ID] [until DATE], pause [until DATE] [REASON], resume.
func parse(t turn.Turn, verb Verb, rest string, comment turn.Comment) (c Command, err error) {
	c = Command{Verb: verb, By: comment.Author, At: comment.At}
	if verb != Pause && verb != Resume {
		c.Item, rest, err = parseItem(t, verb, rest, comment.Issue)
		if err != nil {
			return c, err
		}
	}
	if verb == Skip || verb == Pause {
		c.Until, rest, err = parseUntil(verb, rest)
		if err != nil {
			return c, err
		}
	}
	// A mistyped id must not fall back on the conversation's item.
	word, _ := nextWord(rest)
	if (verb == Approve || verb == Skip) && resemblesID(t, word) {
		_, unknown := queue.Find(t, word)
		return c, cmp.Or(unknown, errors.New("name one item at a time"))
	}
	c.Text = textfile.Cut(rest, longestNote)
	return c, nil
}

var leadingQuote = lazy.Regexp(`(?s)^["“]([^"“”]+)["”](.*)`)

// parseItem takes an item's id, or words of its title in quotes, from the start of the text.
// Otherwise it gives the conversation's item.
func parseItem(t turn.Turn, verb Verb, text string, conversation int) (id, rest string, err error) {
	word, after := nextWord(text)
	if isItem(t, word) {
		return word, after, nil
	}
	id = itemOfConversation(t, conversation)
	// A note for the conversation's item may well begin with a quote.
	mayBeNote := verb == Retry && id != ""
	if quoted := leadingQuote().FindStringSubmatch(text); quoted != nil && !mayBeNote {
		return quoted[1], strings.TrimSpace(quoted[2]), nil
	}
	retriesRedBase := verb == Retry && t.Ledger().RedBase != nil
	if id == "" && !retriesRedBase {
		return "", "", fmt.Errorf("no item belongs to this conversation, and the comment has no item's id; "+
			`name one, like: /loop %s T1, or /loop %[1]s "words of its title" if it has no id yet`, verb)
	}
	return id, text, nil
}

// parseUntil takes "until DATE" from the start of the text. After skip, the date alone will do.
func parseUntil(verb Verb, text string) (until time.Time, rest string, err error) {
	word, after := nextWord(text)
	if date, err := budget.ParseUntil(word); err == nil && verb == Skip {
		return date, after, nil
	}
	if !strings.EqualFold(strings.TrimPrefix(word, "--"), "until") {
		return time.Time{}, text, nil
	}
	word, rest = nextWord(after)
	until, err = budget.ParseUntil(word)
	return until, rest, err
}

func resemblesID(t turn.Turn, word string) bool {
	if strings.ContainsAny(word, "0123456789") {
		return true
	}
	var ids []string
	for _, record := range t.Ledger().Items {
		ids = append(ids, record.ID)
	}
	return len(word) > 2 && spine.Nearest(word, ids) != ""
}

func isItem(t turn.Turn, id string) bool {
	hasID := func(wanted queue.Wanted) bool { return wanted.ID == id }
	return id != "" && slices.ContainsFunc(queue.Items(queue.LoopOf(t, id)), hasID)
}

// itemOfConversation finds the item that an issue or pull request is about. On a stack that is the last.
func itemOfConversation(t turn.Turn, number int) string {
	var mirrored spine.Item
	for _, mirror := range t.Ledger().Mirrors {
		if mirror.Issue == number {
			mirrored.ID = mirror.ID
			break
		}
	}
	var latest spine.Record
	for _, record := range t.Ledger().Items {
		pull := cmp.Or(record.Target.PullRequest, t.Facts.Pulls[record.Target.Series].Number)
		belongs := pull == number || record.ID == turn.IssueID(number) || inbox.About(record.ID).Matches(mirrored)
		if belongs && !record.LastRun.Before(latest.LastRun) {
			latest = record
		}
	}
	return latest.ID
}

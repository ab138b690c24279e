package steer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// applyReply takes a comment that is no command as the answer to the question in its conversation.
// It gives the loop's own reply, which is empty where the item simply goes on.
func applyReply(t turn.Turn, asked spine.Record, comment turn.Comment) spine.Reply {
	t = t.As(asked.Loop)
	t.Named = true // Another loop may have an item of the same id.
	record := t.Record(asked.ID)
	note := textfile.Cut(comment.Body, longestNote)
	if record == nil || note == "" {
		return spine.Reply{}
	}
	isAnswer := decide.IsAnswer(*record, comment.At)
	if isAnswer && waitsForAnAnswer(*record) {
		_, err := Apply(t, Command{Verb: Retry, Item: record.ID, Text: note, By: comment.Author, At: comment.At})
		if err != nil {
			return refusal(err)
		}
		return spine.Reply{}
	}
	item.AddNote(record, note)
	if !isAnswer || record.Status != item.AwaitingApproval {
		return spine.Reply{} // It adds to an earlier reply.
	}
	// Words alone neither approve work nor throw it away.
	return spine.Reply{Text: "The agent will get that, but " + record.ID + " still awaits approval. " +
		"Comment /loop approve to go on, or /loop retry to have it start again."}
}

// waitsForAnAnswer reports whether an item is blocked, or has a plan with questions.
func waitsForAnAnswer(record spine.Record) bool {
	if record.Status == item.AwaitingApproval && record.Approval != nil {
		return record.Approval.Gate == string(config.GapsGate)
	}
	return record.Status == spine.Blocked
}

var commandNames = []string{"approve", "retry", "skip", "pause", "resume", "status"}

// otherCommands are what people try when they do not know the commands. Taken for a note, they would start work.
var otherCommands = []string{"", "abort", "cancel", "halt", "help", "kill", "stop", "unpause"}

// checkIsNote gives an error if the words after /loop look like a command that was mistyped or does not exist.
func checkIsNote(first, rest string) error {
	word := strings.ToLower(strings.TrimRight(first, ".,:!"))
	// In a sentence, an ordinary word is often two letters from a command's name: "remove" and "resume".
	mostSlips := 1
	if len(strings.Fields(rest)) <= 1 && len(word) > 4 {
		mostSlips = 2
	}
	hint := "use approve, retry, skip, pause, resume or status"
	isCommand := slices.Contains(otherCommands, word)
	for _, name := range commandNames {
		if levenshtein.ComputeDistance(word, name) <= mostSlips || hasSameLetters(word, name) {
			hint = "did you mean /loop " + name
			isCommand = true
		}
	}
	if !isCommand {
		return nil
	}
	return fmt.Errorf("%q is not a command; to say it to the agent, write /loop retry in front. Otherwise, %s",
		textfile.Cut(first, 30), hint)
}

func hasSameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}

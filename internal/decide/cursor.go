package decide

import (
	"maps"
	"time"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// listLag covers a listing that lags behind a write, and a clock that differs from GitHub's.
const listLag = 10 * time.Minute

// IsUnhandled reports whether a comment is one that no beat has dealt with.
func IsUnhandled(read spine.Comments, id int64, written time.Time) bool {
	_, handled := read.Handled[id]
	return !handled && !written.Before(read.Since)
}

// MoveCommentCursor records how far comments have been read. It never passes a command that is still to be obeyed.
// Call it only where there is a commit anyway, or where reading has come to take several calls.
func MoveCommentCursor(t turn.Turn) {
	read := &t.Ledger().Comments
	for _, comment := range t.Facts.Comments.Commands {
		if IsUnhandled(*read, comment.ID, comment.At) {
			return
		}
	}
	since := t.Facts.Comments.Read.Add(-listLag)
	for _, asked := range askedInUnknownIssues(t) {
		if asked.Before(since) {
			since = asked
		}
	}
	if since.After(read.Since) {
		read.Since = since
		maps.DeleteFunc(read.Handled, func(_ int64, written time.Time) bool { return written.Before(since) })
	}
}

// longestHold keeps an issue that GitHub refuses to create from making every beat read ever more comments.
const longestHold = 7 * 24 * time.Hour

// askedInUnknownIssues gives when each question was asked whose issue may exist, but has no recorded number.
// Until it has, a reply there cannot be told from any other comment.
func askedInUnknownIssues(t turn.Turn) []time.Time {
	var times []time.Time
	for _, record := range t.Ledger().Items {
		question := record.Question
		if question == nil || t.Now.Sub(question.At) > longestHold {
			continue
		}
		if asksOn(*t.Ledger(), record, 0) {
			times = append(times, question.At)
		}
	}
	return times
}

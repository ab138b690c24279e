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
	if since.After(read.Since) {
		read.Since = since
		maps.DeleteFunc(read.Handled, func(_ int64, written time.Time) bool { return written.Before(since) })
	}
}

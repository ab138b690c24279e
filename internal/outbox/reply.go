package outbox

import (
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	longestReply = 8000
	// mostWaiting bounds the replies that are tried again, since an issue may be locked or gone for good.
	mostWaiting = 20
)

// AddReply queues a comment.
func AddReply(t turn.Turn, reply spine.Reply) {
	reply.Text = textfile.Cut(reply.Text, longestReply)
	comments := &t.Ledger().Comments
	comments.Replies = append(comments.Replies, reply)
}

// PendingReplies gives the comments that are this beat's to post, and the ids of older ones that are given up.
func PendingReplies(t turn.Turn) (pending []spine.Reply, givenUp []string) {
	for _, reply := range t.Ledger().Comments.Replies {
		if !LeasedByAnother(t, reply.ID) {
			pending = append(pending, reply)
		}
	}
	for len(pending) > mostWaiting {
		givenUp = append(givenUp, pending[0].ID)
		pending = pending[1:]
	}
	return pending, givenUp
}

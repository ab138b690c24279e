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

// Reply is a comment to post.
type Reply struct {
	spine.Reply
	Asked *spine.Record // the item whose question it shows, or nil
}

// PendingReplies gives the comments that are this beat's to post, and the ids of those that are given up:
// the oldest of too many, and questions that have been dealt with meanwhile.
func PendingReplies(t turn.Turn) (pending []Reply, givenUp []string) {
	for _, stored := range t.Ledger().Comments.Replies {
		if LeasedByAnother(t, stored.ID) {
			continue
		}
		reply := Reply{Reply: stored}
		if stored.Asks != nil {
			reply.Asked = t.Ledger().Record(*stored.Asks)
			if reply.Asked == nil || reply.Asked.Question == nil {
				givenUp = append(givenUp, stored.ID)
				continue
			}
		}
		pending = append(pending, reply)
	}
	for len(pending) > mostWaiting {
		givenUp = append(givenUp, pending[0].ID)
		pending = pending[1:]
	}
	return pending, givenUp
}

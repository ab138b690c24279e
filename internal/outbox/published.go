package outbox

import (
	"slices"

	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Published is what a beat has made true on GitHub.
type Published struct {
	Pulls     map[string]int // by the commit that has its pull request and status
	Ready     []string       // series whose pull request was marked ready
	Mirrors   []spine.Mirror
	Retired   []spine.Key // mirrors whose entry is gone, and whose issue is dealt with
	Closed    []int       // items' issues
	Replies   []string
	Dashboard int // if it is new
}

// Record ends the beat's lease. It spares later beats from looking again at what is done, and leaves them what is not.
func Record(t turn.Turn, published Published) {
	endLease(t)
	ledger := t.Ledger()
	for i := range ledger.Items {
		target := &ledger.Items[i].Target
		if number := published.Pulls[target.Commit]; number != 0 {
			target.PullRequest = number
			target.Published = true
		}
		if slices.Contains(published.Ready, target.Series) {
			target.Ready = true
		}
	}
	for _, written := range published.Mirrors {
		index := slices.IndexFunc(ledger.Mirrors, func(mirror spine.Mirror) bool { return mirror.Key == written.Key })
		if index >= 0 {
			ledger.Mirrors[index] = written
		}
	}
	ledger.Mirrors = slices.DeleteFunc(ledger.Mirrors, func(mirror spine.Mirror) bool {
		return slices.Contains(published.Retired, mirror.Key)
	})
	ledger.Comments.Replies = slices.DeleteFunc(ledger.Comments.Replies, func(reply spine.Reply) bool {
		return slices.Contains(published.Replies, reply.ID)
	})
	ledger.IssuesToClose = slices.DeleteFunc(ledger.IssuesToClose, func(number int) bool {
		return slices.Contains(published.Closed, number)
	})
	if published.Dashboard != 0 {
		ledger.Dashboard.Issue = published.Dashboard
	}
}

package decide

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// Published is what converge made true on GitHub.
type Published struct {
	Pulls     map[string]int // by the commit that has its pull request and status
	Ready     []string       // series whose pull request was marked ready
	Mirrors   []spine.Mirror
	Retired   []spine.Key // mirrors whose entry is gone, and whose issue is dealt with
	Replies   []string
	Dashboard int // if it is new
}

// RecordPublished spares later beats from looking again at what is done, and leaves them what is not.
func (t Turn) RecordPublished(p Published) {
	t.endErrand()
	ledger := t.ledger()
	for i := range ledger.Items {
		target := &ledger.Items[i].Target
		if number := p.Pulls[target.Commit]; number != 0 {
			target.PullRequest = number
			target.Published = true
		}
		target.Ready = target.Ready || slices.Contains(p.Ready, target.Series)
	}
	for _, done := range p.Mirrors {
		if i := slices.IndexFunc(ledger.Mirrors, func(m spine.Mirror) bool { return m.Key == done.Key }); i >= 0 {
			ledger.Mirrors[i] = done
		}
	}
	ledger.Mirrors = slices.DeleteFunc(ledger.Mirrors, func(m spine.Mirror) bool { return slices.Contains(p.Retired, m.Key) })
	ledger.Comments.Replies = slices.DeleteFunc(ledger.Comments.Replies, func(r spine.Reply) bool { return slices.Contains(p.Replies, r.ID) })
	if p.Dashboard != 0 {
		ledger.Dashboard.Issue = p.Dashboard
	}
}

// NoteDashboard records that the dashboard is about to be created, once there is something to show.
func (t Turn) NoteDashboard() {
	ledger := t.ledger()
	if t.Facts.HasIssues && ledger.Dashboard.Since.IsZero() && len(ledger.Items)+len(ledger.Mirrors) > 0 {
		ledger.Dashboard.Since = t.Now
	}
}

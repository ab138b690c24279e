package decide

import (
	"slices"
	"strconv"

	"github.com/loopbeat/loopbeat/spine"
)

// reconcileMirrors ticks the entries whose issue was closed, and notes each new entry before its
// issue is created, so that a beat killed in between leaves the next one a time to search from.
func (t Turn) reconcileMirrors() {
	if !t.Facts.GitHub || t.Loop.Mirror == "off" {
		return
	}
	ledger, state := t.ledger(), t.Spine.State
	ledger.Mirrors = slices.DeleteFunc(ledger.Mirrors, func(m spine.Mirror) bool {
		if t.Facts.Closed[m.Issue] {
			state.Tick(m.ID)
		}
		return t.Facts.Closed[m.Issue]
	})
	ids := map[int]string{}
	for _, entry := range state.Items(spine.Inbox) {
		if needsIssue(entry) && entry.ID == "" {
			ids[entry.Line] = t.newID("inbox" + strconv.Itoa(entry.Line))
		}
	}
	state.SetIDs(ids)
	mirrored := map[string]bool{}
	for _, m := range ledger.Mirrors {
		mirrored[m.ID] = true
	}
	for _, entry := range state.Items(spine.Inbox) {
		if needsIssue(entry) && !mirrored[entry.ID] {
			mirrored[entry.ID] = true
			ledger.Mirrors = append(ledger.Mirrors, spine.Mirror{Key: spine.Key{Loop: t.Loop.Name, ID: entry.ID}, Since: t.Now})
		}
	}
}

// needsIssue leaves out an entry that leads with an issue's number: it has one.
func needsIssue(entry spine.Item) bool { return !entry.Done && entry.Issue == 0 }

// Wording identifies an entry's text, to tell whether its issue is up to date.
func Wording(entry spine.Item) string { return digest(entry.Text) }

// Published is what converge made true on GitHub.
type Published struct {
	Pulls   map[string]int // by the commit that has its pull request and status
	Mirrors []spine.Mirror
	Retired []spine.Key // mirrors whose entry is gone, and whose issue is dealt with
}

// Empty reports whether there is nothing to record.
func (p Published) Empty() bool { return len(p.Pulls)+len(p.Mirrors)+len(p.Retired) == 0 }

// RecordPublished spares later beats from looking again at what is done.
func (t Turn) RecordPublished(p Published) {
	ledger := t.ledger()
	for i := range ledger.Items {
		if target := &ledger.Items[i].Target; p.Pulls[target.Commit] != 0 {
			target.PullRequest, target.Published = p.Pulls[target.Commit], true
		}
	}
	for _, done := range p.Mirrors {
		if i := slices.IndexFunc(ledger.Mirrors, func(m spine.Mirror) bool { return m.Key == done.Key }); i >= 0 {
			ledger.Mirrors[i] = done
		}
	}
	ledger.Mirrors = slices.DeleteFunc(ledger.Mirrors, func(m spine.Mirror) bool { return slices.Contains(p.Retired, m.Key) })
}

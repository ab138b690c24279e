// Package outbox says, as values, which writes GitHub and chat are owed, and records those that were made.
// It calls nobody: package forge makes the writes.
package outbox

import (
	"cmp"
	"slices"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Writes are the pull requests and issues that are this beat's to bring up to date.
type Writes struct {
	Pulls       []Pull   // oldest first
	Ready       []string // the series whose pull request is to be taken out of draft
	Issues      []Issue
	Close       []int // items' issues that a merge has not closed
	WantsIssues bool  // the inbox has an open entry to mirror
}

// Pending gives the writes that the spine calls for.
func Pending(t turn.Turn) Writes {
	isOpen := func(entry spine.Item) bool { return !entry.Done }
	return Writes{
		Pulls:       pendingPulls(t),
		Ready:       readyPulls(t),
		Issues:      pendingIssues(t),
		Close:       t.Ledger().IssuesToClose,
		WantsIssues: t.Loop.Mirror != "off" && slices.ContainsFunc(t.State().Items(spine.Inbox), isOpen),
	}
}

// Pull is the work of one pull request, oldest first. Only a stack has several items.
type Pull []Proposal

// Proposal is an item's verified work, with its evidence.
type Proposal struct {
	Record spine.Record
	Trace  spine.Trace

	Whole    *Whole              // the item that it is a part of, or nil
	Settings config.PullRequests // of its loop
}

func pendingPulls(t turn.Turn) []Pull {
	var proposed []spine.Record
	isPending := map[string]bool{} // by series
	for _, record := range t.Ledger().Items {
		target := record.Target
		if !needsPull(target) {
			continue
		}
		proposed = append(proposed, record)
		if !target.Published && !LeasedByAnother(t, target.Commit) {
			isPending[target.Series] = true
		}
	}
	// A trace's name starts with its time.
	slices.SortStableFunc(proposed, func(a, b spine.Record) int { return cmp.Compare(a.Target.Trace, b.Target.Trace) })

	var pulls []Pull
	for _, record := range proposed {
		series := record.Target.Series
		if !isPending[series] {
			continue
		}
		proposal := Proposal{Record: record, Trace: evidenceOf(t.Spine, record)}
		proposal.Whole = wholeOf(t.As(record.Loop), record)
		proposal.Settings = t.As(record.Loop).Loop.PullRequests
		index := slices.IndexFunc(pulls, func(pull Pull) bool { return pull[0].Record.Target.Series == series })
		if index < 0 {
			pulls = append(pulls, Pull{proposal})
		} else {
			pulls[index] = append(pulls[index], proposal)
		}
	}
	return pulls
}

func evidenceOf(sp *spine.Spine, record spine.Record) spine.Trace {
	trace, err := sp.Trace(record.Target.Trace)
	if err != nil {
		return spine.Trace{
			Item:     record.ID,
			Title:    record.Title,
			Engine:   cmp.Or(record.Owner, "an agent"),
			Warnings: []string{"The evidence for this work is no longer in the spine."},
		}
	}
	return trace
}

// readyPulls gives the green pull requests of loops at L3. One with warnings stays a draft, for a person to judge.
func readyPulls(t turn.Turn) []string {
	var ready []string
	for _, record := range t.Ledger().Items {
		loop := t.As(record.Loop).Loop
		if loop.Level != config.TendsPulls || !loop.PullRequests.MarkReady {
			continue
		}
		target := record.Target
		pull := t.Facts.Pulls[target.Series]
		isDraft := record.Status == spine.Covered && !target.Ready
		isGreen := pull.Green && pull.Head == target.Commit
		if isDraft && isGreen && !hasWarnings(t.Spine, target.Series) {
			ready = append(ready, target.Series)
		}
	}
	return ready
}

func hasWarnings(sp *spine.Spine, series string) bool {
	return slices.ContainsFunc(sp.Ledger.Items, func(record spine.Record) bool {
		return record.Target.Series == series && len(evidenceOf(sp, record).Warnings) > 0
	})
}

// Issue is an inbox entry whose issue is missing or out of date.
type Issue struct {
	spine.Mirror
	Entry     spine.Item
	Exists    bool // the entry is still in its file
	MayClose  bool // the loop closes the issue with the entry
	StatePath string
	Asked     spine.Record // the item that the entry asks about, if any
}

// ShouldBeOpen reports whether the entry still waits for a person.
func (i Issue) ShouldBeOpen() bool { return i.Exists && !i.Entry.Done }

func (i Issue) isUpToDate() bool {
	if !i.Exists || i.Issue == 0 {
		return false
	}
	if i.ShouldBeOpen() {
		return !i.Closed && i.Text == turn.Digest(i.Entry.Text)
	}
	return i.Closed || !i.MayClose
}

// issuesPerBeat keeps under GitHub's limit on how fast content is created.
const issuesPerBeat = 10

func pendingIssues(t turn.Turn) []Issue {
	var issues []Issue
	entriesByLoop := map[string]map[string]spine.Item{}
	for _, mirror := range t.Ledger().Mirrors {
		owner := t.As(mirror.Loop)
		if owner.Loop.Mirror == "off" || LeasedByAnother(t, mirrorName(mirror.Key)) {
			continue
		}
		if entriesByLoop[mirror.Loop] == nil {
			entriesByLoop[mirror.Loop] = inbox.Entries(owner)
		}
		issue := Issue{Mirror: mirror, MayClose: owner.Loop.Mirror == "sync", StatePath: owner.State().Path()}
		issue.Entry, issue.Exists = entriesByLoop[mirror.Loop][mirror.ID]
		if !issue.isUpToDate() && len(issues) < issuesPerBeat {
			issue.Asked = inbox.AskedAbout(owner, issue.Entry)
			issues = append(issues, issue)
		}
	}
	return issues
}

package decide

import (
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/spine"
)

// reconcileMirrors takes in what people did to the issues. It notes each new entry before its
// issue is created, so that a beat killed in between leaves the next one a time to search from.
func (t Turn) reconcileMirrors() {
	if !t.Facts.HasIssues {
		return
	}
	for _, board := range t.Boards() {
		if board.Loop.Mirror != "off" {
			board.takeInIssues()
			board.noteEntries()
		}
	}
}

// Inbox gives the entries of the loop's inbox that have an id. Of two with one id, an open one counts.
func (t Turn) Inbox() map[string]spine.Item {
	entries := map[string]spine.Item{}
	for _, entry := range t.State().Items(spine.Inbox) {
		if twin, found := entries[entry.ID]; entry.ID != "" && (!found || twin.Done) {
			entries[entry.ID] = entry
		}
	}
	return entries
}

// takeInIssues lets the side that changed win. Where both did, that is the entry.
func (t Turn) takeInIssues() {
	entries := t.Inbox()
	for i := range t.ledger().Mirrors {
		mirror := &t.ledger().Mirrors[i]
		issue, looked := t.Facts.Mirrors[mirror.Key]
		entry, exists := entries[mirror.ID]
		// What was read before another beat changed the mirror is out of date.
		issue.Was.Since = mirror.Since
		if !looked || !exists || !t.shares(mirror.Key) || issue.Was != *mirror {
			continue
		}
		switch {
		case !issue.Open && !mirror.Closed:
			mirror.Closed = true
			t.State().Tick(mirror.ID)
		case issue.Open && mirror.Closed:
			mirror.Closed = false
			t.State().Untick(mirror.ID)
		case issue.Open && Digest(issue.Title) != mirror.Title && Digest(entry.Text) == mirror.Text:
			t.State().Reword(mirror.ID, retitled(entry, issue.Title))
			mirror.Text, mirror.Title = Digest(t.Inbox()[mirror.ID].Text), Digest(issue.Title)
		}
	}
}

// retitled gives an entry's text with another title. Its further lines stay.
func retitled(entry spine.Item, title string) string {
	title = spine.Plain(strings.TrimPrefix(title, entry.ID+": "))
	if before, after, found := strings.Cut(entry.Text, entry.Title); found {
		return before + title + after
	}
	if _, rest, found := strings.Cut(entry.Text, "\n"); found {
		return title + "\n" + rest
	}
	return title
}

func (t Turn) noteEntries() {
	ids := map[int]string{}
	mirrored := map[string]bool{}
	for _, entry := range t.State().Items(spine.Inbox) {
		if needsIssue(entry) && entry.ID == "" {
			ids[entry.Line] = t.newID(t.Loop.Name + strconv.Itoa(entry.Line))
		}
	}
	t.State().SetIDs(ids)
	for _, mirror := range t.ledger().Mirrors {
		mirrored[mirror.ID] = mirrored[mirror.ID] || t.shares(mirror.Key)
	}
	for _, entry := range t.State().Items(spine.Inbox) {
		if needsIssue(entry) && !mirrored[entry.ID] {
			mirrored[entry.ID] = true
			t.ledger().Mirrors = append(t.ledger().Mirrors, spine.Mirror{Key: spine.Key{Loop: t.Loop.Name, ID: entry.ID}, Since: t.Now})
		}
	}
}

// needsIssue leaves out an entry that leads with an issue's number: it has one.
func needsIssue(entry spine.Item) bool { return !entry.Done && entry.Issue == 0 }

package inbox

import (
	"strconv"
	"strings"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// ReconcileMirrors takes in what people did to the entries' issues. It records each new entry before its
// issue is created, so that a beat killed in between leaves the next one a time to search from.
func ReconcileMirrors(t turn.Turn) {
	if !t.Facts.HasIssues {
		return
	}
	for _, owner := range t.PerStateFile() {
		if owner.Loop.Mirror != "off" {
			takeInIssues(owner)
			giveEntriesIDs(owner)
			addMirrors(owner)
		}
	}
}

// takeInIssues lets the side that changed win. Where both did, that is the entry.
func takeInIssues(t turn.Turn) {
	entries := Entries(t)
	for i := range t.Ledger().Mirrors {
		mirror := &t.Ledger().Mirrors[i]
		issue, looked := t.Facts.Mirrors[mirror.Key]
		entry, exists := entries[mirror.ID]
		if !looked || !exists || !t.Shares(mirror.Key) {
			continue
		}
		if changedSinceRead(*mirror, issue) {
			continue
		}
		onlyIssueRetitled := turn.Digest(issue.Title) != mirror.Title && turn.Digest(entry.Text) == mirror.Text
		switch {
		case !issue.Open && !mirror.Closed:
			mirror.Closed = true
			t.State().Tick(mirror.ID)
		case issue.Open && mirror.Closed:
			mirror.Closed = false
			t.State().Untick(mirror.ID)
		case issue.Open && onlyIssueRetitled:
			title := spine.Plain(strings.TrimPrefix(issue.Title, entry.ID+": "))
			t.State().Retitle(mirror.ID, wordsOfTitle(entry, mirror.Title), title)
			mirror.Text = turn.Digest(Entries(t)[mirror.ID].Text)
			mirror.Title = turn.Digest(issue.Title)
		}
	}
}

// changedSinceRead reports whether another beat changed a mirror after its issue was read.
// What was read is then out of date.
func changedSinceRead(mirror spine.Mirror, issue turn.MirrorIssue) bool {
	was := issue.Was
	was.Since = mirror.Since // Equal times need not compare equal.
	return was != mirror
}

// wordsOfTitle gives the words of an entry that its issue's title showed in full, or "" if that title was cut.
// Only such words may be replaced. They are the entry's title, or an earlier title that was put in front of it.
func wordsOfTitle(entry spine.Item, digest string) string {
	front, _, _ := strings.Cut(entry.Title, " — ")
	for _, words := range []string{entry.Title, front} {
		for _, title := range []string{words, entry.ID + ": " + words} {
			if turn.Digest(safetext.Inert(title)) == digest {
				return words
			}
		}
	}
	return ""
}

func giveEntriesIDs(t turn.Turn) {
	ids := map[int]string{}
	for _, entry := range t.State().Items(spine.Inbox) {
		if needsIssue(entry) && entry.ID == "" {
			ids[entry.Line] = t.NewID(t.Loop.Name + strconv.Itoa(entry.Line))
		}
	}
	t.State().SetIDs(ids)
}

func addMirrors(t turn.Turn) {
	ledger := t.Ledger()
	mirrored := map[string]bool{}
	for _, mirror := range ledger.Mirrors {
		if t.Shares(mirror.Key) {
			mirrored[mirror.ID] = true
		}
	}
	for _, entry := range t.State().Items(spine.Inbox) {
		if !needsIssue(entry) || mirrored[entry.ID] {
			continue
		}
		// A question that is asked on the item's own issue or pull request gets no second issue.
		if question := AskedAbout(t, entry).Question; question == nil || question.On == 0 {
			mirrored[entry.ID] = true
			key := spine.Key{Loop: t.Loop.Name, ID: entry.ID}
			ledger.Mirrors = append(ledger.Mirrors, spine.Mirror{Key: key, Since: t.Now})
		}
	}
}

// needsIssue leaves out an entry that leads with an issue's number: it has one.
func needsIssue(entry spine.Item) bool { return !entry.Done && entry.Issue == 0 }

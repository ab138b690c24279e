package forge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	writesPerBeat = 10        // GitHub limits how fast content is created
	clockSkew     = time.Hour // between the beat that noted an issue to come and GitHub
)

// twin is an inbox entry with the issue that it should have.
type twin struct {
	spine.Mirror
	entry  spine.Item
	exists bool // the entry is still in its file
	sync   bool // its issue may be closed
	spec   ghclient.IssueSpec
}

func (t twin) open() bool { return t.exists && !t.entry.Done }

func (t twin) inStep() bool {
	if t.open() {
		return t.Issue != 0 && !t.Closed && t.Text == decide.Digest(t.entry.Text)
	}
	return t.exists && t.Issue != 0 && (t.Closed || !t.sync)
}

// agreed is the mirror once the issue shows the entry.
func (t twin) agreed() spine.Mirror {
	t.Text, t.Title, t.Closed = decide.Digest(t.entry.Text), decide.Digest(t.spec.Title), false
	return t.Mirror
}

// mirror gives each open inbox entry one open issue, and closes the issues of the others.
func (f *Forge) mirror(ctx context.Context, turn decide.Turn, repository ghclient.Repository, links render.Links, done *Converged) {
	if !repository.HasIssues {
		if turn.Loop.Mirror != "off" && slices.ContainsFunc(turn.State().Items(spine.Inbox), func(e spine.Item) bool { return !e.Done }) {
			done.try(ghclient.ErrIssuesDisabled)
		}
		return
	}
	due := slices.DeleteFunc(f.twins(turn, links), twin.inStep)
	var missing []twin
	for _, t := range due[:min(len(due), writesPerBeat)] {
		switch {
		case !t.open():
			done.try(f.closeIssue(ctx, t, done))
		case t.Issue == 0:
			missing = append(missing, t)
		default:
			done.try(f.updateIssue(ctx, t, done))
		}
	}
	if len(missing) > 0 {
		done.try(f.createIssues(ctx, missing, done))
	}
}

func (f *Forge) twins(turn decide.Turn, links render.Links) (twins []twin) {
	inboxes := map[string]map[string]spine.Item{}
	for _, mirror := range turn.Spine.Ledger.Mirrors {
		board := turn.As(mirror.Loop)
		if inboxes[mirror.Loop] == nil {
			inboxes[mirror.Loop] = board.Inbox()
		}
		t := twin{Mirror: mirror, sync: board.Loop.Mirror == "sync"}
		t.entry, t.exists = inboxes[mirror.Loop][mirror.ID]
		shown := t.entry
		shown.Text, shown.Title = f.Secrets.Scrub(shown.Text), f.Secrets.Scrub(shown.Title)
		t.spec = ghclient.IssueSpec{
			Title: render.IssueTitle(shown), Body: render.IssueBody(shown, board.State().Path(), links),
			Marker: "inbox/" + mirror.Loop + "/" + mirror.ID, Labels: []string{ownLabel},
		}
		if board.Loop.Mirror != "off" && !turn.LeftToAnother(decide.MirrorErrand(mirror.Key)) {
			twins = append(twins, t)
		}
	}
	return twins
}

func (f *Forge) createIssues(ctx context.Context, twins []twin, done *Converged) error {
	since := twins[0].Since
	specs := make([]ghclient.IssueSpec, len(twins))
	for i, t := range twins {
		specs[i] = t.spec
		if t.Since.Before(since) {
			since = t.Since
		}
	}
	issues, err := f.Client.EnsureIssues(ctx, since.Add(-clockSkew), specs)
	for i, issue := range issues {
		twins[i].Issue = issue.Number
		mirror := twins[i].agreed()
		if issue.Title != specs[i].Title || issue.Body != specs[i].Body {
			mirror.Text = "" // an earlier beat made it with older words, so the next one rewords it
		}
		done.Mirrors = append(done.Mirrors, mirror)
	}
	return err
}

func (f *Forge) updateIssue(ctx context.Context, t twin, done *Converged) error {
	issue, err := f.issue(ctx, t.Issue)
	if err != nil {
		return err
	}
	if issue.Number == 0 { // it was deleted, so the entry gets a new one
		done.Retired = append(done.Retired, t.Key)
		return nil
	}
	if t.Closed {
		err = f.Client.ReopenIssue(ctx, t.Issue)
	}
	err = errors.Join(err, f.Client.UpdateIssue(ctx, issue, t.spec))
	if err == nil {
		done.Mirrors = append(done.Mirrors, t.agreed())
	}
	return err
}

// closeIssue keeps the mirror while a ticked entry stays in its file, so that either side can open it again.
func (f *Forge) closeIssue(ctx context.Context, t twin, done *Converged) (err error) {
	switch {
	case t.Closed || !t.sync:
	case t.Issue != 0:
		err = f.Client.CloseIssue(ctx, t.Issue)
	default: // a beat may have made the issue, and died before it could record the number
		var issues []ghclient.Issue
		issues, err = f.Client.FindIssues(ctx, t.Since.Add(-clockSkew), t.spec.Marker)
		for _, issue := range issues {
			err = errors.Join(err, f.Client.CloseIssue(ctx, issue.Number))
		}
	}
	t.Closed = true
	if err == nil && t.exists && t.Issue != 0 {
		done.Mirrors = append(done.Mirrors, t.Mirror)
	} else if err == nil {
		done.Retired = append(done.Retired, t.Key)
	}
	return err
}

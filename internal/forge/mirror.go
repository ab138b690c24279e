package forge

import (
	"context"
	"errors"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// clockSkew is allowed between GitHub and the beat that recorded an issue to come.
const clockSkew = time.Hour

// writeIssues gives each open inbox entry one open issue, and closes the issues of the others.
func (f *Forge) writeIssues(ctx context.Context, place Place, issues []outbox.Issue, written *Written) {
	var missing []outbox.Issue
	for _, issue := range issues {
		switch {
		case !issue.ShouldBeOpen():
			written.succeeded(f.closeIssue(ctx, issue, written))
		case issue.Issue == 0:
			missing = append(missing, issue)
		default:
			written.succeeded(f.updateIssue(ctx, place, issue, written))
		}
	}
	if len(missing) > 0 {
		written.succeeded(f.createIssues(ctx, place, missing, written))
	}
}

func issueMarker(key spine.Key) string { return "inbox/" + key.Loop + "/" + key.ID }

func (f *Forge) issueSpec(place Place, issue outbox.Issue) ghclient.IssueSpec {
	entry := issue.Entry
	entry.Text = f.Secrets.Scrub(entry.Text)
	entry.Title = f.Secrets.Scrub(entry.Title)
	return ghclient.IssueSpec{
		Title:  render.IssueTitle(entry),
		Body:   render.IssueBody(entry, issue.Asked, issue.StatePath, place.Links),
		Marker: issueMarker(issue.Key),
		Labels: []string{ownLabel},
	}
}

// mirrorAfterWrite is the mirror once its issue shows the entry.
func mirrorAfterWrite(issue outbox.Issue, spec ghclient.IssueSpec) spine.Mirror {
	mirror := issue.Mirror
	mirror.Text = turn.Digest(issue.Entry.Text)
	mirror.Title = turn.Digest(spec.Title)
	mirror.Closed = false
	return mirror
}

func (f *Forge) createIssues(ctx context.Context, place Place, issues []outbox.Issue, written *Written) error {
	var specs []ghclient.IssueSpec
	since := issues[0].Since
	for _, issue := range issues {
		specs = append(specs, f.issueSpec(place, issue))
		if issue.Since.Before(since) {
			since = issue.Since
		}
	}
	onGitHub, err := f.Client.EnsureIssues(ctx, since.Add(-clockSkew), specs)
	for i, found := range onGitHub {
		mirror := mirrorAfterWrite(issues[i], specs[i])
		mirror.Issue = found.Number
		if found.Title != specs[i].Title || found.Body != specs[i].Body {
			mirror.Text = "" // An earlier beat made it with older words, so the next one rewords it.
		}
		written.Mirrors = append(written.Mirrors, mirror)
	}
	return err
}

func (f *Forge) updateIssue(ctx context.Context, place Place, issue outbox.Issue, written *Written) error {
	onGitHub, err := f.issue(ctx, issue.Issue)
	if err != nil {
		return err
	}
	if onGitHub.Number == 0 { // It was deleted, so the entry gets a new one.
		written.Retired = append(written.Retired, issue.Key)
		return nil
	}
	if issue.Closed {
		err = f.Client.ReopenIssue(ctx, issue.Issue)
	}
	spec := f.issueSpec(place, issue)
	if err := errors.Join(err, f.Client.UpdateIssue(ctx, onGitHub, spec)); err != nil {
		return err
	}
	written.Mirrors = append(written.Mirrors, mirrorAfterWrite(issue, spec))
	return nil
}

// closeIssue keeps the mirror while a ticked entry stays in its file, so that either side can open it again.
func (f *Forge) closeIssue(ctx context.Context, issue outbox.Issue, written *Written) error {
	if issue.MayClose && !issue.Closed {
		if err := f.closeOnGitHub(ctx, issue.Mirror); err != nil {
			return err
		}
	}
	if !issue.Exists || issue.Issue == 0 {
		written.Retired = append(written.Retired, issue.Key)
		return nil
	}
	issue.Closed = true
	written.Mirrors = append(written.Mirrors, issue.Mirror)
	return nil
}

func (f *Forge) closeOnGitHub(ctx context.Context, mirror spine.Mirror) error {
	if mirror.Issue != 0 {
		return f.Client.CloseIssue(ctx, mirror.Issue)
	}
	// A beat may have made the issue, and died before it could record the number.
	found, err := f.Client.FindIssues(ctx, mirror.Since.Add(-clockSkew), issueMarker(mirror.Key))
	for _, issue := range found {
		err = errors.Join(err, f.Client.CloseIssue(ctx, issue.Number))
	}
	return err
}

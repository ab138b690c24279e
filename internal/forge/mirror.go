package forge

import (
	"context"
	"errors"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	writesPerBeat = 10        // GitHub limits how fast content is created
	clockSkew     = time.Hour // between the beat that noted an entry and GitHub
)

// mirror gives each open inbox entry one issue, and closes the issues of entries that are gone.
func (f *Forge) mirror(ctx context.Context, snapshot *store.Snapshot, loop config.Loop, done *decide.Published) (err error) {
	entries := map[string]spine.Item{}
	for _, entry := range snapshot.Spine.State.Items(spine.Inbox) {
		if _, twin := entries[entry.ID]; !entry.Done && !twin {
			entries[entry.ID] = entry
		}
	}
	var missing []spine.Mirror
	writes := 0
	for _, mirror := range snapshot.Spine.Ledger.Mirrors {
		entry, open := entries[mirror.ID]
		if open && mirror.Issue != 0 && mirror.Text == decide.Wording(entry) || writes == writesPerBeat {
			continue
		}
		writes++
		switch {
		case !open:
			err = errors.Join(err, f.retire(ctx, mirror, loop, done))
		case mirror.Issue == 0:
			missing = append(missing, mirror)
		default:
			err = errors.Join(err, f.reword(ctx, snapshot, mirror, entry, done))
		}
	}
	if len(missing) == 0 {
		return err
	}
	return errors.Join(err, f.create(ctx, snapshot, missing, entries, done))
}

func issueMarker(mirror spine.Mirror) string { return "inbox/" + mirror.ID }

func (f *Forge) issueSpec(mirror spine.Mirror, entry spine.Item, snapshot *store.Snapshot, links render.Links) ghclient.IssueSpec {
	entry.Text, entry.Title = f.Secrets.Scrub(entry.Text), f.Secrets.Scrub(entry.Title)
	return ghclient.IssueSpec{
		Title: render.IssueTitle(entry), Body: render.IssueBody(entry, snapshot.Spine.Paths.State, links),
		Marker: issueMarker(mirror), Labels: []string{mirrorLabel},
	}
}

func (f *Forge) create(ctx context.Context, snapshot *store.Snapshot, mirrors []spine.Mirror, entries map[string]spine.Item, done *decide.Published) error {
	links, err := f.links(ctx, snapshot)
	if err != nil {
		return err
	}
	since, specs := mirrors[0].Since, make([]ghclient.IssueSpec, len(mirrors))
	for i, mirror := range mirrors {
		if specs[i] = f.issueSpec(mirror, entries[mirror.ID], snapshot, links); mirror.Since.Before(since) {
			since = mirror.Since
		}
	}
	issues, err := f.Client.EnsureIssues(ctx, since.Add(-clockSkew), specs)
	for i, issue := range issues {
		mirror := mirrors[i]
		// An issue that an earlier beat made may have older words. The next beat then rewords it.
		if mirror.Issue = issue.Number; issue.Title == specs[i].Title {
			mirror.Text = decide.Wording(entries[mirror.ID])
		}
		done.Mirrors = append(done.Mirrors, mirror)
	}
	return err
}

func (f *Forge) reword(ctx context.Context, snapshot *store.Snapshot, mirror spine.Mirror, entry spine.Item, done *decide.Published) error {
	links, err := f.links(ctx, snapshot)
	if err != nil {
		return err
	}
	issue, err := f.issue(ctx, mirror.Issue)
	if err != nil || !issue.Open {
		return err
	}
	if err := f.Client.UpdateIssue(ctx, issue, f.issueSpec(mirror, entry, snapshot, links)); err != nil {
		return err
	}
	mirror.Text = decide.Wording(entry)
	done.Mirrors = append(done.Mirrors, mirror)
	return nil
}

func (f *Forge) retire(ctx context.Context, mirror spine.Mirror, loop config.Loop, done *decide.Published) error {
	if loop.Mirror == "sync" {
		numbers, err := f.openIssuesOf(ctx, mirror)
		for _, number := range numbers {
			err = errors.Join(err, f.Client.CloseIssue(ctx, number))
		}
		if err != nil {
			return err
		}
	}
	done.Retired = append(done.Retired, mirror.Key)
	return nil
}

// openIssuesOf also finds an issue whose beat died before it could record the number.
func (f *Forge) openIssuesOf(ctx context.Context, mirror spine.Mirror) (numbers []int, err error) {
	if mirror.Issue != 0 {
		return []int{mirror.Issue}, nil
	}
	issues, err := f.Client.Issues(ctx, ghclient.IssueFilter{Since: mirror.Since.Add(-clockSkew), OpenOnly: true})
	for _, issue := range issues {
		if issue.Marker == issueMarker(mirror) {
			numbers = append(numbers, issue.Number)
		}
	}
	return numbers, err
}

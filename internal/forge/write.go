package forge

import (
	"context"
	"errors"
	"io/fs"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// Place is what the writes need to know of the repository.
type Place struct {
	Base      string
	HasIssues bool
	Links     render.Links
	Files     fs.FS // the base's
}

// Written is how far the writes came.
type Written struct {
	outbox.Published
	Numbers  map[string]int // pull requests by branch
	Refused  error          // pull requests that could not be opened
	Warnings []error        // everything else that could not be written
}

// succeeded keeps a write's failure as a warning.
func (w *Written) succeeded(err error) bool {
	if err != nil {
		w.Warnings = append(w.Warnings, err)
	}
	return err == nil
}

// Write brings pull requests, statuses and issues up to date. One that fails does not stop the others.
func (f *Forge) Write(ctx context.Context, place Place, writes outbox.Writes) Written {
	written := Written{Published: outbox.Published{Pulls: map[string]int{}}, Numbers: map[string]int{}}
	for _, pull := range writes.Pulls {
		written.Refused = errors.Join(written.Refused, f.writePull(ctx, place, pull, &written))
	}
	for _, series := range writes.Ready {
		if written.succeeded(f.Client.MarkReady(ctx, f.pulls[series])) {
			written.Ready = append(written.Ready, series)
		}
	}
	for _, number := range writes.Close {
		// One that was deleted counts as closed.
		issue, err := f.issue(ctx, number)
		if err == nil && issue.Open {
			err = f.Client.CloseIssue(ctx, number)
		}
		if written.succeeded(err) {
			written.Closed = append(written.Closed, number)
		}
	}
	switch {
	case place.HasIssues:
		f.writeIssues(ctx, place, writes.Issues, &written)
	case writes.WantsIssues:
		written.Warnings = append(written.Warnings, ghclient.ErrIssuesDisabled)
	}
	return written
}

// WriteDashboard gives the number of the dashboard's issue if it had to create that, and otherwise 0.
// It rewrites the issue only when it changes. One that a person closed is left alone.
func (f *Forge) WriteDashboard(
	ctx context.Context, place Place, recorded spine.Dashboard, dashboard render.Dashboard,
) (int, error) {
	spec := ghclient.IssueSpec{
		Title:  "loopbeat dashboard",
		Body:   f.Secrets.Scrub(dashboard.Markdown(place.Links)),
		Marker: "dashboard",
		Labels: []string{ownLabel},
	}
	if recorded.Issue == 0 {
		created, err := f.Client.EnsureIssues(ctx, recorded.Since.Add(-clockSkew), []ghclient.IssueSpec{spec})
		if len(created) == 0 {
			return 0, err
		}
		return created[0].Number, err
	}
	issue, err := f.issue(ctx, recorded.Issue)
	if err != nil || !issue.Open {
		return 0, err
	}
	delete(f.issues, recorded.Issue)
	return 0, f.Client.UpdateIssue(ctx, issue, spec)
}

package forge

import (
	"context"
	"errors"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Wanted is the spine that GitHub is to match.
type Wanted struct {
	decide.Turn
	Store     *store.Store
	Snapshot  *store.Snapshot
	Dashboard func() render.Dashboard
	Paused    bool // only answers and the dashboard are written
}

// Converged is how far converge came. Whatever is missing, the next beat does from the spine alone.
type Converged struct {
	decide.Published
	Numbers  map[string]int // pull requests by branch
	Refused  error          // pull requests that could not be opened
	Warnings []error        // everything else that could not be written
}

func (c *Converged) try(err error) (ok bool) {
	if err != nil {
		c.Warnings = append(c.Warnings, err)
	}
	return err == nil
}

// Converge writes the pull requests, statuses, issues and comments that the spine calls for. It can be repeated at will.
func (f *Forge) Converge(ctx context.Context, want Wanted) Converged {
	done := Converged{Published: decide.Published{Pulls: map[string]int{}}, Numbers: map[string]int{}}
	repository, err := f.Client.Repository(ctx)
	if err != nil {
		done.Refused = err
		return done
	}
	links := render.Links{Repository: repository.URL, Branch: want.Snapshot.StateBranch}
	if !want.Paused {
		for _, records := range unpublished(want.Turn) {
			done.Refused = errors.Join(done.Refused, f.publish(ctx, want, links, records, &done))
		}
		f.markReady(ctx, want.Turn, &done)
		f.mirror(ctx, want.Turn, repository, links, &done)
	}
	// The dashboard shows what has just been made.
	want.RecordPublished(done.Published)
	f.reply(ctx, want.Turn, func() string { return want.Dashboard().Brief() }, &done)
	if repository.HasIssues && want.Snapshot.Config.Dashboard {
		done.try(f.dashboard(ctx, want, links, &done))
	}
	if !want.Paused {
		done.try(f.reviewSpine(ctx, want.Store, want.Snapshot))
	}
	return done
}

// dashboard rewrites the issue only when it changes. One that a person closed is left alone.
func (f *Forge) dashboard(ctx context.Context, want Wanted, links render.Links, done *Converged) error {
	noted := want.Spine.Ledger.Dashboard
	if noted == (spine.Dashboard{}) || noted.Issue == 0 && (want.Paused || want.LeftToAnother(decide.DashboardErrand)) {
		return nil
	}
	spec := ghclient.IssueSpec{
		Title: "loopbeat dashboard", Body: f.Secrets.Scrub(want.Dashboard().Markdown(links)), Marker: "dashboard", Labels: []string{ownLabel},
	}
	if noted.Issue == 0 {
		issues, err := f.Client.EnsureIssues(ctx, noted.Since.Add(-clockSkew), []ghclient.IssueSpec{spec})
		for _, issue := range issues {
			done.Dashboard = issue.Number
		}
		return err
	}
	issue, err := f.issue(ctx, noted.Issue)
	if err != nil || !issue.Open {
		return err
	}
	delete(f.issues, noted.Issue)
	return f.Client.UpdateIssue(ctx, issue, spec)
}

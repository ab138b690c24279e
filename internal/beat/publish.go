package beat

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/overview"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Publish makes GitHub and the base match the spine, and tells chat what is new.
// It gives the beat's final report, also with an error.
// It can be repeated at will: whatever it leaves undone, the next beat does from the spine alone.
func Publish(ctx context.Context, deps Deps, view observe.View, report Report) (Report, error) {
	var err error
	wasInterrupted := ctx.Err() != nil
	if !deps.DryRun && !wasInterrupted && report.Code != handoff.EventIgnored {
		report, err = publishEverywhere(ctx, deps, view, report)
	}
	report.Advice = overview.Advice(view.Turn(), report.Outcome, report.Item)
	return report, err
}

func publishEverywhere(ctx context.Context, deps Deps, view observe.View, report Report) (Report, error) {
	var written forge.Written
	if deps.Forge != nil {
		deps.Progress(render.Progress{Phase: "publish"})
		written = writeToGitHub(ctx, deps, view, report.Outcome == spine.Halted)
		report = withWritten(report, written, deps.Secrets)
	}
	if deps.Forge != nil || view.Snapshot.AheadOfBase {
		snapshot, err := deps.Store.Update(ctx, func(snapshot *store.Snapshot) (store.Change, error) {
			if deps.Forge != nil {
				outbox.Record(view.At(snapshot).Turn(), written.Published)
			}
			return store.Change{Message: "note what is published", ToBase: baseSubject(report)}, nil
		})
		if err != nil {
			return report, err
		}
		view = view.At(snapshot)
	}
	if err := tellChat(ctx, deps, view, report); err != nil {
		report = report.withWarning(deps.Secrets, warning("notify", err))
	}
	return report, nil
}

// baseSubject is the subject of the beat's one commit on the base.
func baseSubject(report Report) string {
	if report.Trace == nil {
		return "update the state file"
	}
	return fmt.Sprintf("%s %s", report.Outcome, safetext.Title(report.Item, 50))
}

// writeToGitHub makes the writes that the spine calls for. A paused loop writes only replies and its dashboard.
func writeToGitHub(ctx context.Context, deps Deps, view observe.View, paused bool) forge.Written {
	repository, err := deps.Forge.Client.Repository(ctx)
	if err != nil {
		return forge.Written{Refused: err}
	}
	snapshot := view.Snapshot
	place := forge.Place{
		Base:      snapshot.Base,
		Files:     snapshot.Files,
		HasIssues: repository.HasIssues,
		Links:     render.Links{Repository: repository.URL, Branch: snapshot.StateBranch},
	}
	t := view.Turn()
	var written forge.Written
	if !paused {
		written = deps.Forge.Write(ctx, place, outbox.Pending(t))
	}

	// Replies and the dashboard show what has just been made. This snapshot is only read from here on.
	outbox.Record(t, written.Published)
	replies, givenUp := outbox.PendingReplies(t)
	writesDashboard := repository.HasIssues && snapshot.Config.Dashboard && outbox.DashboardIsPending(t, paused)
	var dashboard render.Dashboard
	if writesDashboard || slices.ContainsFunc(replies, func(reply outbox.Reply) bool { return reply.Status }) {
		current, _ := policy.Read(snapshot, view.Policy.Overrides) // As much as can be read will do.
		dashboard = overview.Dashboard(t, current)
	}

	posted, failures := deps.Forge.PostReplies(ctx, place, replies, dashboard)
	written.Replies = slices.Concat(givenUp, posted)
	if writesDashboard {
		written.Dashboard, err = deps.Forge.WriteDashboard(ctx, place, t.Ledger().Dashboard, dashboard)
		failures = append(failures, err)
	}
	if !paused {
		failures = append(failures, updateSpinePull(ctx, deps, snapshot))
	}
	for _, failure := range failures {
		if failure != nil {
			written.Warnings = append(written.Warnings, failure)
		}
	}
	return written
}

// withWritten adds to a report its pull request, and what GitHub would not take.
func withWritten(report Report, written forge.Written, secrets *secret.Keeper) Report {
	if report.Outcome == spine.Proposed {
		report.PullRequest = written.Numbers[report.Branch]
	}
	for _, failure := range written.Warnings {
		report = report.withWarning(secrets, warning("github", failure))
	}
	if written.Refused == nil {
		return report
	}
	hasOtherNews := report.PullRequest != 0 || report.ExitCode() != 0
	if hasOtherNews {
		return report.withWarning(secrets, warning("github", written.Refused))
	}
	report.Outcome = spine.Failed
	report.Code = handoff.PullRefused
	report.Reason = secrets.Scrub(written.Refused.Error()) + "; the branch is kept, and the next beat tries again"
	return report
}

func warning(code string, err error) spine.Problem {
	return spine.Problem{Severity: spine.Warning, Code: code, Message: err.Error()}
}

// updateSpinePull keeps the one pull request that shows the state branch's changes to the base.
func updateSpinePull(ctx context.Context, deps Deps, snapshot *store.Snapshot) error {
	last, isDue := snapshot.SpinePull()
	if !isDue {
		return nil
	}
	open, merged, err := deps.Forge.SpinePullState(ctx, last)
	if err != nil {
		return err
	}
	updated, err := deps.Store.UpdateSpinePull(ctx, last, store.Pull{Open: open, Merged: merged})
	switch {
	case err != nil:
		return err
	case updated.Held:
		return fmt.Errorf("#%d no longer follows the spine, since %s has a commit that is not the loop's; "+
			"merge or close it, and a new one will", last.PullRequest, last.Branch)
	case updated.Empty && open:
		return deps.Forge.Client.ClosePull(ctx, last.PullRequest)
	case updated.Commit == "" || updated.PullRequest != 0:
		return nil
	}
	body := render.SpinePullBody(snapshot.Base, snapshot.StateBranch, snapshot.Spine.Paths.State)
	number, err := deps.Forge.OpenSpinePull(ctx, updated.BaseReview, snapshot.Base, body)
	if err != nil {
		return err
	}
	return deps.Store.SpinePullOpened(ctx, updated.Series, number)
}

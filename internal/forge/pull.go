package forge

import (
	"context"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// ActionsBot is the author of what GITHUB_TOKEN writes.
const ActionsBot = "github-actions[bot]"

func pullMarker(target spine.Target) string { return "pull/" + target.Series }

// writePull opens or updates one pull request, and sets the status of its new commits.
// Its error is that the pull request could not be opened. Lesser failures go into written.
func (f *Forge) writePull(ctx context.Context, place Place, work outbox.Pull, written *Written) error {
	target := work[0].Record.Target
	pull, err := f.findOrOpenPull(ctx, target, f.pullSpec(place, work, ghclient.Pull{Author: f.LikelyAuthor}))
	if err != nil || !pull.Open {
		return err
	}
	written.Numbers[target.Branch] = pull.Number
	if !written.succeeded(f.Client.UpdatePull(ctx, pull, f.pullSpec(place, work, pull))) {
		return nil
	}
	// This is done once, so that a label or a reviewer that a person takes off stays off.
	isRecorded := func(proposal outbox.Proposal) bool { return proposal.Record.Target.PullRequest == pull.Number }
	if !slices.ContainsFunc(work, isRecorded) {
		settings := work[0].Settings
		triage := ghclient.Triage{Labels: settings.Labels, Reviewers: settings.Reviewers, Assignees: settings.Assignees}
		written.Warnings = append(written.Warnings, f.Client.TriagePull(ctx, pull, triage)...)
	}
	for _, proposal := range work {
		target := proposal.Record.Target
		if target.Published {
			continue
		}
		status := ghclient.Status{Context: "loopbeat/verify", URL: place.Links.To(target.Trace)}
		status.State, status.Description = render.CommitStatus(proposal.Trace)
		if written.succeeded(f.Client.EnsureStatus(ctx, target.Commit, status)) {
			written.Pulls[target.Commit] = pull.Number
		}
	}
	return nil
}

// pullSpec gives a pull request as it should be, with what people have edited in it as it is now.
func (f *Forge) pullSpec(place Place, work outbox.Pull, now ghclient.Pull) ghclient.PullSpec {
	var proposals []render.Proposal
	for _, proposal := range work {
		record := proposal.Record
		shown := render.Proposal{Trace: proposal.Trace, Spend: record.Spend, TracePath: record.Target.Trace}
		if proposal.Whole != nil {
			shown.PartOf = new(render.Whole(*proposal.Whole))
		}
		if record.Issue != nil {
			shown.Closes = record.Issue.Number
		}
		proposals = append(proposals, shown)
	}
	template := instructions.PullTemplate(place.Files)
	fresh := render.PullText{
		Title: f.Secrets.Scrub(render.PullTitle(proposals)),
		Body:  f.Secrets.Scrub(render.PullBody(proposals, template, place.Links, now.Author == ActionsBot)),
	}
	text := render.KeepEdits(render.PullText{Title: now.Title, Body: now.Body}, fresh)
	target := work[0].Record.Target
	return ghclient.PullSpec{
		Branch: target.Branch,
		Base:   place.Base,
		Marker: pullMarker(target),
		Title:  text.Title,
		Body:   text.Body,
	}
}

// findOrOpenPull looks afresh, since the pull request may have ended while the agent worked.
func (f *Forge) findOrOpenPull(
	ctx context.Context, target spine.Target, spec ghclient.PullSpec,
) (ghclient.Pull, error) {
	if target.PullRequest != 0 {
		pull, err := f.Client.FindPull(ctx, target.Branch, spec.Marker, target.PullRequest)
		if err != nil {
			return ghclient.Pull{}, err
		}
		if pull != nil {
			return *pull, nil
		}
	}
	return f.Client.CreatePull(ctx, spec)
}

// AddPulls gives the known pull requests, by series, together with those of the targets.
func (f *Forge) AddPulls(
	ctx context.Context, known map[string]turn.Pull, targets []spine.Target,
) (map[string]turn.Pull, error) {
	pulls := map[string]turn.Pull{}
	maps.Copy(pulls, known)
	for _, target := range targets {
		if _, isKnown := pulls[target.Series]; isKnown || target.WithoutPull {
			continue
		}
		pull, err := f.Client.FindPull(ctx, target.Branch, pullMarker(target), target.PullRequest)
		if err != nil {
			return pulls, err
		}
		if pull == nil {
			pulls[target.Series] = turn.Pull{}
			continue
		}
		f.pulls[target.Series] = *pull
		pulls[target.Series] = turn.Pull{
			Number:   pull.Number,
			Head:     pull.Head,
			Open:     pull.Open,
			Merged:   pull.Merged,
			Reopened: target.Ended && (pull.Open || pull.Merged),
		}
	}
	return pulls, nil
}

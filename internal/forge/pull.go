package forge

import (
	"cmp"
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// ActionsBot is the author of what GITHUB_TOKEN writes.
const ActionsBot = "github-actions[bot]"

// unpublished gives, oldest first, the records of each pull request that is not up to date, and is this beat's to write.
func unpublished(turn decide.Turn) (pulls [][]spine.Record) {
	live := slices.DeleteFunc(slices.Clone(turn.Spine.Ledger.Items), func(r spine.Record) bool { return !r.Target.Live() || r.Target.WithoutPull })
	slices.SortStableFunc(live, func(a, b spine.Record) int { return cmp.Compare(a.Target.Trace, b.Target.Trace) })
	for _, record := range live {
		if i := slices.IndexFunc(pulls, func(p []spine.Record) bool { return p[0].Target.Series == record.Target.Series }); i >= 0 {
			pulls[i] = append(pulls[i], record)
		} else {
			pulls = append(pulls, []spine.Record{record})
		}
	}
	return slices.DeleteFunc(pulls, func(records []spine.Record) bool {
		return !slices.ContainsFunc(records, func(r spine.Record) bool { return !r.Target.Published && !turn.LeftToAnother(r.Target.Commit) })
	})
}

func (f *Forge) publish(ctx context.Context, want Wanted, links render.Links, records []spine.Record, done *Converged) error {
	var proposals []render.Proposal
	for _, record := range records {
		proposals = append(proposals, proposalOf(want.Spine, record))
	}
	target := records[0].Target
	spec := func(author string) ghclient.PullSpec {
		return ghclient.PullSpec{
			Branch: target.Branch, Base: want.Snapshot.Base, Marker: pullMarker(target),
			Title: render.PullTitle(proposals), Body: f.Secrets.Scrub(render.PullBody(proposals, links, author == ActionsBot)),
		}
	}
	pull, err := f.pullFor(ctx, target, spec(f.LikelyAuthor))
	if err != nil || !pull.Open {
		return err
	}
	done.Numbers[target.Branch] = pull.Number
	if !done.try(f.Client.UpdatePull(ctx, pull, spec(pull.Author))) {
		return nil
	}
	for i, record := range records {
		status := ghclient.Status{Context: "loopbeat/verify", URL: links.To(record.Target.Trace)}
		status.State, status.Description = render.CommitStatus(proposals[i].Trace)
		if !record.Target.Published && done.try(f.Client.EnsureStatus(ctx, record.Target.Commit, status)) {
			done.Pulls[record.Target.Commit] = pull.Number
		}
	}
	return nil
}

// pullFor looks afresh, since the pull request may have ended while the agent worked.
func (f *Forge) pullFor(ctx context.Context, target spine.Target, spec ghclient.PullSpec) (ghclient.Pull, error) {
	if target.PullRequest != 0 {
		if pull, err := f.Client.FindPull(ctx, target.Branch, spec.Marker, target.PullRequest); err != nil {
			return ghclient.Pull{}, err
		} else if pull != nil {
			return *pull, nil
		}
	}
	return f.Client.CreatePull(ctx, spec)
}

func proposalOf(sp *spine.Spine, record spine.Record) render.Proposal {
	proposal := render.Proposal{Spend: record.Spend, TracePath: record.Target.Trace}
	if record.Issue != nil {
		proposal.Closes = record.Issue.Number
	}
	var err error
	proposal.Trace, err = sp.Trace(proposal.TracePath)
	if err != nil {
		proposal.Trace = spine.Trace{
			Item: record.ID, Title: record.Title, Engine: cmp.Or(record.Owner, "an agent"),
			Warnings: []string{"The evidence for this work is no longer in the spine."},
		}
	}
	return proposal
}

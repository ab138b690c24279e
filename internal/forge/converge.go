package forge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// Converged is how far converge came. Whatever is missing, the next beat does from the spine alone.
type Converged struct {
	decide.Published
	Numbers  map[string]int // pull requests by branch
	Refused  error          // pull requests that could not be opened
	Warnings []error        // statuses and issues that could not be written
}

// Converge opens the pull requests, statuses and issues that the spine calls for. It can be repeated at will.
func (f *Forge) Converge(ctx context.Context, spineStore *store.Store, snapshot *store.Snapshot, loop config.Loop) Converged {
	done := Converged{Published: decide.Published{Pulls: map[string]int{}}, Numbers: map[string]int{}}
	for _, records := range unpublished(snapshot.Spine.Ledger) {
		done.Refused = errors.Join(done.Refused, f.publish(ctx, snapshot, records, &done))
	}
	if loop.Mirror != "off" {
		if err := f.mirror(ctx, snapshot, loop, &done.Published); err != nil {
			done.Warnings = append(done.Warnings, err)
		}
	}
	if err := f.reviewSpine(ctx, spineStore, snapshot); err != nil {
		done.Warnings = append(done.Warnings, err)
	}
	return done
}

// unpublished gives, oldest first, the records of each pull request that is not up to date.
func unpublished(ledger spine.Ledger) (pulls [][]spine.Record) {
	covered := slices.DeleteFunc(slices.Clone(ledger.Items), func(r spine.Record) bool { return r.Status != spine.Covered || r.Target.WithoutPull })
	slices.SortStableFunc(covered, func(a, b spine.Record) int { return a.LastRun.Compare(b.LastRun) })
	for _, record := range covered {
		if i := slices.IndexFunc(pulls, func(p []spine.Record) bool { return p[0].Target.Series == record.Target.Series }); i >= 0 {
			pulls[i] = append(pulls[i], record)
		} else {
			pulls = append(pulls, []spine.Record{record})
		}
	}
	return slices.DeleteFunc(pulls, func(records []spine.Record) bool {
		return !slices.ContainsFunc(records, func(r spine.Record) bool { return !r.Target.Published })
	})
}

func (f *Forge) links(ctx context.Context, snapshot *store.Snapshot) (render.Links, error) {
	repository, err := f.Client.Repository(ctx)
	return render.Links{Repository: repository.URL, Branch: snapshot.StateBranch}, err
}

func (f *Forge) publish(ctx context.Context, snapshot *store.Snapshot, records []spine.Record, done *Converged) error {
	links, err := f.links(ctx, snapshot)
	if err != nil {
		return err
	}
	proposals, target := proposalsOf(snapshot.Spine, records), records[0].Target
	spec := ghclient.PullSpec{
		Branch: target.Branch, Base: snapshot.Base, Marker: pullMarker(target),
		Title: render.PullTitle(proposals), Body: f.Secrets.Scrub(render.PullBody(proposals, links)),
	}
	pull, err := f.Client.CreatePull(ctx, spec)
	if err != nil || !pull.Open {
		return err
	}
	done.Numbers[target.Branch] = pull.Number
	if err := f.Client.UpdatePull(ctx, pull, spec); err != nil {
		return err
	}
	for i, record := range records {
		if record.Target.Published {
			continue
		}
		status := ghclient.Status{Context: "loopbeat/verify", URL: links.To(proposals[i].TracePath)}
		status.State, status.Description = render.CommitStatus(proposals[i].Trace)
		if err := f.Client.EnsureStatus(ctx, record.Target.Commit, status); err != nil {
			done.Warnings = append(done.Warnings, err)
		} else {
			done.Pulls[record.Target.Commit] = pull.Number
		}
	}
	return nil
}

func proposalsOf(sp *spine.Spine, records []spine.Record) (proposals []render.Proposal) {
	for _, record := range records {
		proposal := render.Proposal{Spend: record.Spend}
		if len(record.Evidence) > 0 {
			proposal.TracePath = record.Evidence[len(record.Evidence)-1]
		}
		var err error
		if proposal.Trace, err = sp.Trace(proposal.TracePath); err != nil {
			proposal.Trace = spine.Trace{
				Item: record.ID, Title: record.Title, Engine: cmp.Or(record.Owner, "an agent"),
				Warnings: []string{"The evidence for this work is no longer in the spine."},
			}
		}
		proposals = append(proposals, proposal)
	}
	return proposals
}

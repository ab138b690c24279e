package forge

import (
	"context"
	"fmt"
	"strconv"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

func reviewMarker(review spine.BaseReview) string { return "spine/" + strconv.Itoa(review.Series) }

// reviewSpine keeps one pull request that shows the state branch's changes to the base.
func (f *Forge) reviewSpine(ctx context.Context, spineStore *store.Store, snapshot *store.Snapshot) error {
	review, due := snapshot.SpinePull()
	if !due {
		return nil
	}
	pull, err := f.reviewPull(ctx, review)
	if err != nil {
		return err
	}
	done, err := spineStore.UpdateSpinePull(ctx, review, pull)
	switch {
	case err != nil:
		return err
	case done.Held:
		return fmt.Errorf("#%d no longer follows the spine, since %s has a commit that is not the loop's; merge or close it, and a new one will", review.PullRequest, review.Branch)
	case done.Empty && pull.Open:
		return f.Client.ClosePull(ctx, review.PullRequest)
	case done.Commit == "" || done.PullRequest != 0:
		return nil
	}
	opened, err := f.Client.CreatePull(ctx, ghclient.PullSpec{
		Branch: done.Branch, Base: snapshot.Base, Marker: reviewMarker(done.BaseReview),
		Title: render.SpinePullTitle, Body: render.SpinePullBody(snapshot.Base, snapshot.StateBranch, snapshot.Spine.Paths.State),
	})
	if err != nil {
		return err
	}
	return spineStore.SpinePullOpened(ctx, done.Series, opened.Number)
}

func (f *Forge) reviewPull(ctx context.Context, review spine.BaseReview) (store.Pull, error) {
	if review.PullRequest == 0 {
		return store.Pull{}, nil
	}
	pull, err := f.Client.FindPull(ctx, review.Branch, reviewMarker(review), review.PullRequest)
	if pull == nil {
		return store.Pull{}, err
	}
	return store.Pull{Open: pull.Open, Merged: pull.Merged}, nil
}

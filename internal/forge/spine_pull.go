package forge

import (
	"context"
	"strconv"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

func spinePullMarker(recorded spine.BaseReview) string {
	return "spine/" + strconv.Itoa(recorded.Series)
}

// SpinePullState says what has become of the spine pull request. One that does not exist is neither open nor merged.
func (f *Forge) SpinePullState(ctx context.Context, recorded spine.BaseReview) (open, merged bool, err error) {
	if recorded.PullRequest == 0 {
		return false, false, nil
	}
	pull, err := f.Client.FindPull(ctx, recorded.Branch, spinePullMarker(recorded), recorded.PullRequest)
	if pull == nil {
		return false, false, err
	}
	return pull.Open, pull.Merged, nil
}

// OpenSpinePull opens the pull request that shows the state branch's changes to the base, and gives its number.
func (f *Forge) OpenSpinePull(ctx context.Context, recorded spine.BaseReview, base, body string) (int, error) {
	pull, err := f.Client.CreatePull(ctx, ghclient.PullSpec{
		Branch: recorded.Branch,
		Base:   base,
		Marker: spinePullMarker(recorded),
		Title:  render.SpinePullTitle,
		Body:   body,
	})
	return pull.Number, err
}

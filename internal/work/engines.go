package work

import (
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
)

// Engines are a loop's agents, ready to run. Reviewer is nil where there is no review.
type Engines struct{ Maker, Reviewer *engine.Engine }

// PrepareEngines finds a missing key or program before anything is claimed.
func PrepareEngines(ctx context.Context, loop config.Loop, host engine.Host) (e Engines, err error) {
	e.Maker, err = engine.Prepare(ctx, loop.Engine, host)
	if err != nil {
		return Engines{}, err
	}
	err = e.Maker.Connect(loop.MCP)
	if err != nil {
		return Engines{}, err
	}
	if spec, reviews := loop.ReviewEngine(); reviews && loop.Level >= config.DraftPulls {
		e.Reviewer, err = engine.Prepare(ctx, spec, host)
		if err != nil {
			return Engines{}, fmt.Errorf("reviewer: %w", err)
		}
	}
	return e, nil
}

// Subscription reports whether no call of theirs has a price.
func (e Engines) Subscription() bool {
	return e.Maker != nil && e.Maker.Subscription() && (e.Reviewer == nil || e.Reviewer.Subscription())
}

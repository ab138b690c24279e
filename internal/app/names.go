package app

import (
	"context"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/overview"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/render"
)

// Names gives the loops and the unfinished items, as far as they can be read. It asks GitHub nothing.
func (s *Session) Names(ctx context.Context) (loops []string, items []render.Entry, err error) {
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	view := observe.View{Snapshot: snapshot}
	view.Policy, _ = policy.Read(snapshot, s.overrides())
	loops = slices.Collect(maps.Keys(snapshot.Spine.Budget.Loops))
	for _, loop := range view.Policy.Loops {
		loops = append(loops, loop.Name)
	}
	slices.Sort(loops)
	return slices.Compact(loops), overview.Queue(view.Turn()), nil
}

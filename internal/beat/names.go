package beat

import (
	"context"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/render"
)

// Names gives the loops and the unfinished items, as far as they can be read. It asks GitHub nothing.
func (s *Session) Names(ctx context.Context) (loops []string, items []render.Entry, err error) {
	b := s.newBeat()
	b.snapshot, err = s.store.Read(ctx)
	if err != nil {
		return nil, nil, err
	}
	b.rules, _ = s.rulesOf(b.snapshot)
	loops = slices.Collect(maps.Keys(b.snapshot.Spine.Budget.Loops))
	for _, loop := range b.rules.loops {
		loops = append(loops, loop.Name)
	}
	slices.Sort(loops)
	return slices.Compact(loops), b.describe(b.glance(b.snapshot), b.rules.loop.Name).Queue, nil
}

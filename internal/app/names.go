package app

import (
	"context"
	"maps"
	"slices"

	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/render"
)

// Names gives the loops and the unfinished items, as far as they can be read. It asks GitHub nothing.
// An item without an id has in its place a word that commands take for it.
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
	var entries []queue.Entry
	for _, candidate := range view.Turn().Candidates() {
		entries = append(entries, queue.List(candidate)...)
	}
	for i, name := range queue.Names(entries) {
		items = append(items, render.Entry{ID: name, Title: entries[i].Title, Status: entries[i].Status})
	}
	return slices.Compact(loops), items, nil
}

package app

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

// History gives the run log, oldest first: all of it, or the loop's that was asked for.
func (s *Session) History(ctx context.Context) ([]spine.Entry, error) {
	snapshot, err := s.store.Read(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := snapshot.Past(); err != nil {
		return nil, err
	}
	return s.history(snapshot)
}

func (s *Session) history(snapshot *store.Snapshot) ([]spine.Entry, error) {
	unreadable := slices.DeleteFunc(slices.Clone(snapshot.Problems), func(p spine.Problem) bool {
		return p.File != snapshot.Spine.Paths.Log
	})
	log, err := snapshot.Spine.History(snapshot.Now)
	if err != nil {
		return nil, err
	}
	log = slices.DeleteFunc(log, func(e spine.Entry) bool { return s.Loop != "" && e.Loop != s.Loop })
	if _, _, err := policy.Loops(snapshot, s.overrides()); err != nil && len(log) == 0 {
		return nil, fault.Usage(err)
	}
	return log, fault.Usage(unreadable.Err())
}

package decide_test

import (
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// endBeat claims an item and settles it with an outcome that uses no attempt.
func (w *world) endBeat(beatID string, outcome spine.Outcome, resets time.Time, meanwhile *spine.Pause) {
	a, _ := w.claim(beatID)
	w.update(beatID, func(tn turn.Turn) {
		if meanwhile != nil {
			tn.Ledger().Pause = meanwhile
		}
		trace := spine.Trace{Beat: beatID, Loop: tn.Loop.Name, Item: a.Item.ID, Started: w.now, Outcome: outcome}
		result := handoff.Result{Trace: trace, Next: handoff.TryAgainFree, LimitResets: resets}
		if _, _, err := decide.Settle(tn, a, result); err != nil {
			w.t.Fatal(err)
		}
	})
}

func (w *world) isPausedAfter(wait time.Duration) (paused bool) {
	w.update("", func(tn turn.Turn) { _, paused = decide.Paused(tn.Spine.Budget, tn.Loop.Name, w.now.Add(wait)) })
	return paused
}

func TestAUsageLimitPausesTheLoopUntilItsReset(t *testing.T) {
	const day = 24 * time.Hour
	for resetsIn, lasts := range map[time.Duration]time.Duration{time.Hour: time.Hour, 900 * day: 8 * day} {
		w := newWorld(t)
		w.endBeat("a", spine.Halted, w.now.Add(resetsIn), nil)
		if !w.isPausedAfter(lasts-time.Second) || w.isPausedAfter(lasts) {
			t.Errorf("with a reset in %s, the pause does not last %s", resetsIn, lasts)
		}
	}
}

func TestAUsageLimitLeavesAPersonsPause(t *testing.T) {
	w := newWorld(t)
	w.endBeat("a", spine.Halted, w.now.Add(time.Hour), &spine.Pause{By: "ada", At: w.now})
	if !w.isPausedAfter(2 * time.Hour) {
		t.Error("the pause ends with the limit")
	}
}

func TestFailuresPauseALoopWhoseEarlierPauseHasRunOut(t *testing.T) {
	w := newWorld(t)
	w.endBeat("a", spine.Halted, w.now.Add(time.Hour), nil)
	w.now = w.now.Add(2 * time.Hour)
	for _, beatID := range []string{"b", "c", "d"} {
		w.fail(beatID, handoff.Block)
	}
	if !w.isPausedAfter(time.Hour) {
		t.Error("failures on three items did not pause it")
	}
}

package decide_test

import (
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// runLate claims T1 as the beat "a", and lets that claim run out.
func (w *world) runLate() handoff.Assignment {
	late, _ := w.claim("a")
	w.now = w.now.Add(time.Hour)
	w.update("other", func(tn turn.Turn) {
		if err := decide.Reconcile(tn); err != nil {
			w.t.Fatal(err)
		}
	})
	return late
}

func TestTheNextBeatGoesOnFromLateWork(t *testing.T) {
	w := newWorld(t)
	late := w.runLate()
	settled, _ := w.settle(late, budget.Dollar)
	again, changed := w.settle(late, budget.Dollar)
	if len(settled.Moves) != 1 || len(again.Moves)+changed != 0 || w.spent().Cost != 2*budget.Dollar {
		t.Fatalf("moves %v then %v, %d files changed, spent %v", settled.Moves, again.Moves, changed, w.spent())
	}
	w.facts.Branches = map[string]string{settled.Branch: "by-a"}
	next, _ := w.claim("b")
	if kept := next.Record.Checkpoint; kept == nil || kept.Commit != "by-a" || kept.Phase != spine.Reviewing {
		t.Errorf("the next beat takes %s from %+v", next.Item.ID, kept)
	}
}

func TestLateWorkDoesNotHinderTheBeatThatTookOver(t *testing.T) {
	w := newWorld(t)
	late := w.runLate()
	next, _ := w.claim("b")
	kept, _ := w.settle(late, budget.Dollar)
	w.facts.Branches = map[string]string{kept.Branch: "by-a"}
	settled, _ := w.settle(next, budget.Dollar)
	if kept.Outcome != spine.Waiting || settled.Outcome != spine.Proposed || len(settled.Moves) != 1 {
		t.Errorf("got %+v and then %+v", kept, settled)
	}
}

func TestLateWorkOutlastsTheFailureOfTheBeatThatTookOver(t *testing.T) {
	nothingYet := &spine.Checkpoint{Phase: spine.Planning, Start: "base"}
	for name, result := range map[string]handoff.Result{
		"red work":  {Trace: spine.Trace{Outcome: spine.Failed}, Checkpoint: &spine.Checkpoint{Commit: "by-b"}},
		"an outage": {Trace: spine.Trace{Outcome: spine.Failed}, Next: handoff.TryAgainFree, Checkpoint: nothingYet},
		"a pause":   {Trace: spine.Trace{Outcome: spine.Halted}, Next: handoff.TryAgainFree, Checkpoint: nothingYet},
	} {
		w := newWorld(t)
		late := w.runLate()
		next, _ := w.claim("b")
		w.settle(late, budget.Dollar)
		w.update("b", func(tn turn.Turn) {
			_, _, err := decide.Settle(tn, next, result)
			if kept := tn.Record("T1").Checkpoint; err != nil || kept.Commit != "by-a" {
				t.Errorf("%s: %v; the checkpoint is %+v", name, err, kept)
			}
		})
	}
}

func TestLateWorkDoesNotReplaceNewerWork(t *testing.T) {
	w := newWorld(t)
	late := w.runLate()
	w.update("other", func(tn turn.Turn) {
		tn.Record("T1").Checkpoint = &spine.Checkpoint{Phase: spine.Making, Commit: "newer"}
	})
	settled, _ := w.settle(late, budget.Dollar)
	if len(settled.Moves) != 1 || settled.Moves[0].Branch != config.KeptWorkPrefix+"a" {
		t.Errorf("got %+v", settled)
	}
	w.update("", func(tn turn.Turn) {
		if kept := tn.Record("T1").Checkpoint; kept.Commit != "newer" {
			t.Errorf("the checkpoint is %+v", kept)
		}
	})
}

func TestLateWorkOnATickedItemIsDropped(t *testing.T) {
	w := newWorld(t)
	late := w.runLate()
	w.files[".loop/state.md"].Data = []byte("## Queue\n\n- [x] **T1** — One\n")
	if settled, _ := w.settle(late, budget.Dollar); len(settled.Moves) > 0 {
		t.Errorf("got %+v", settled)
	}
}

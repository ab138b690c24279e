package decide_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
)

func TestEachItemGetsOneTurnOnARedBase(t *testing.T) {
	w := newWorld(t)
	var got []string
	for i := range 3 {
		got = append(got, w.fail(fmt.Sprint("b", i), handoff.WaitForBase))
		w.now = w.now.Add(59 * time.Minute)
		if _, choice := w.claim("early"); choice.Reason.Code != handoff.WaitsForBase {
			t.Fatalf("within the hour after %v, the choice is %+v", got, choice)
		}
		w.now = w.now.Add(time.Minute)
	}
	if want := []string{"T1", "T2", "T3"}; !slices.Equal(got, want) {
		t.Errorf("the turns went to %v, want %v", got, want)
	}
	if _, choice := w.claim("later"); choice.Reason.Code != handoff.WaitsForBase {
		t.Errorf("after every item's turn, the choice is %+v", choice)
	}

	w.facts.BaseCode = "changed"
	if a, choice := w.claim("changed"); a.Item.ID != "T1" {
		t.Errorf("on a new base, the choice is %+v", choice)
	}
}

func TestAnItemThatIsAskedForHasItsTurnOnARedBaseAtOnce(t *testing.T) {
	w := newWorld(t)
	w.fail("a", handoff.WaitForBase)
	for id, want := range map[string]handoff.Code{"T1": handoff.WaitsForBase, "T3": ""} {
		w.update("b", func(tn turn.Turn) {
			choice, err := decide.Choose(tn, tn.Spine.Budget, id)
			if err != nil || choice.Reason.Code != want {
				t.Errorf("for %s, the choice is %+v (%v)", id, choice, err)
			}
		})
	}
}

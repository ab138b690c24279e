package decide_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func TestWorkThatAdvancesUsesNoAttemptUpToABound(t *testing.T) {
	const free, charged = handoff.GoOn, handoff.TryAgain
	for name, c := range map[string]struct {
		beats    []handoff.Next
		attempts int
		stop     handoff.Code
	}{
		"below the bound":      {[]handoff.Next{free, free, free, free, free}, 0, ""},
		"at the bound":         {[]handoff.Next{free, free, free, free, free, free}, 0, handoff.BeatsUsedUp},
		"attempts count to it": {[]handoff.Next{free, charged, free, free, free, charged}, 2, handoff.BeatsUsedUp},
		"attempts still end":   {[]handoff.Next{charged, free, charged, charged}, 3, handoff.AttemptsUsedUp},
	} {
		w := newWorld(t)
		for i, next := range c.beats {
			if id := w.fail(fmt.Sprint("b", i), next); id != "T1" {
				t.Fatalf("%s: beat %d took %q", name, i+1, id)
			}
		}
		var record spine.Record
		w.update("", func(tn turn.Turn) { record = *tn.Record("T1") })
		if stop := handoff.StopReason(record).Code; record.Attempts != c.attempts || stop != c.stop {
			t.Errorf("%s: %d attempts, and the stop %q", name, record.Attempts, stop)
		}
		if c.stop == handoff.BeatsUsedUp && !strings.Contains(w.stateText(), "unfinished after 6 beats") {
			t.Errorf("%s: the state file says\n%s", name, w.stateText())
		}
	}
}

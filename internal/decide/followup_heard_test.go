package decide_test

import (
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func TestFeedbackIsHeardAgainOnlyAfterUnfinishedWork(t *testing.T) {
	for name, c := range map[string]struct {
		outcome    spine.Outcome
		code       handoff.Code
		next       handoff.Next
		heardAgain bool
	}{
		"a change":                   {outcome: spine.Proposed},
		"a report":                   {outcome: spine.Reported, code: handoff.Reported},
		"no change, and a question":  {outcome: spine.Waiting, code: handoff.NothingChanged, next: handoff.Block},
		"no change, and no progress": {outcome: spine.Failed, code: handoff.NothingChanged, next: handoff.NoProgress},
		"a failed attempt":           {outcome: spine.Failed, next: handoff.TryAgain, heardAgain: true},
		"a stop at a cap":            {outcome: spine.OverBudget, next: handoff.GoOn, heardAgain: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := sharingABranch(t, "stack")
			w.propose("a", true)
			id := w.propose("b", true)
			followUpOn := func(beatID, comment string) handoff.Assignment {
				w.now = w.now.Add(time.Minute)
				w.facts.Pulls = map[string]turn.Pull{"a": {Number: 7, Open: true, Feedback: comment, HeardAt: w.now}}
				w.retry(id, "")
				a, _ := w.claim(beatID)
				if !strings.Contains(a.Record.Feedback, comment) {
					t.Fatalf("the follow-up on %q hears %q", comment, a.Record.Feedback)
				}
				return a
			}

			a := followUpOn("c", "Call it n.")
			trace := spine.Trace{Item: id, Loop: config.DefaultLoop, Outcome: c.outcome, ReasonCode: string(c.code)}
			trace.Start = "by-b"
			trace.Commit = "by-c"
			w.update("c", func(tn turn.Turn) {
				if _, _, err := decide.Settle(tn, a, handoff.Result{Trace: trace, Next: c.next}); err != nil {
					t.Fatal(err)
				}
			})

			heard := followUpOn("d", "Add a test.").Record.Feedback
			if strings.Contains(heard, "Call it n.") != c.heardAgain {
				t.Errorf("the next follow-up hears %q", heard)
			}
		})
	}
}

package decide_test

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const branchOfT1 = "loopbeat/default/T1"

// proposedT1 is a world in which beat a has pushed T1, and no pull request is noted for it.
func proposedT1(t *testing.T, per string) *world {
	w := newWorld(t)
	w.files[config.Path].Data = []byte("pull_requests: {per: " + per + "}")
	w.facts.GitHub = true
	a, _ := w.claim("a")
	w.settle(a, budget.Dollar/10)
	w.facts.Branches = map[string]string{branchOfT1: "by-a"}
	return w
}

func (w *world) recordOf(id string) (record spine.Record) {
	w.update("", func(tn turn.Turn) { record = *tn.EnsureRecord(id, "") })
	return record
}

func TestABeatWhoseClaimWasReleasedDoesNotClaimAgain(t *testing.T) {
	w := newWorld(t)
	w.claim("a")
	w.now = w.now.Add(time.Hour)
	if again, choice := w.claim("a"); choice.Outcome != spine.Idle || w.spent().Cost != 2*budget.Dollar {
		t.Errorf("it claims %+v, and the day has %+v", again.Claim, w.spent())
	}
}

func TestAMissingBranchIsJudgedOnlyOnFreshFacts(t *testing.T) {
	for stale, want := range map[bool]string{true: "", false: "T1"} {
		w := proposedT1(t, "item")
		w.facts.Branches = nil
		w.facts.Pulls = map[string]turn.Pull{"a": {}}
		w.facts.Stale = stale
		if next, _ := w.claim("b"); next.Item.ID != want {
			t.Errorf("stale: %t; the next beat takes %q", stale, next.Item.ID)
		}
	}
}

func TestNoFollowUpStartsOnABranchThatHasJustGone(t *testing.T) {
	w := proposedT1(t, "item")
	w.update("", func(tn turn.Turn) { tn.Record("T1").Status = spine.Open })
	w.facts.Branches = nil
	w.facts.Pulls = map[string]turn.Pull{"a": {Number: 1, Head: "by-a", Open: true}}
	w.facts.Stale = true
	if next, _ := w.claim("b"); next.Item.ID != "T2" {
		t.Errorf("the next beat takes %q", next.Item.ID)
	}
}

func TestStackedWorkMergedUnderAPersonsCommitIsDone(t *testing.T) {
	for landed, want := range map[bool]spine.Status{true: spine.Done, false: spine.Open} {
		w := proposedT1(t, "loop")
		w.update("", func(tn turn.Turn) { tn.Record("T1").Target.PullRequest = 1 })
		w.facts.Pulls = map[string]turn.Pull{"a": {Number: 1, Head: "theirs", Merged: true}}
		w.facts.Landed = map[string]bool{"by-a": landed}
		asks := w.facts.NeedsLanded(w.recordOf("T1").Target)
		w.claim("b")
		if !asks || w.recordOf("T1").Status != want {
			t.Errorf("landed: %t; the base is asked: %t; T1 is %s", landed, asks, w.recordOf("T1").Status)
		}
	}
}

func TestALateHolderIsKnownAfterItsLogEntryIsArchived(t *testing.T) {
	w := newWorld(t)
	late, _ := w.claim("a")
	w.now = w.now.Add(time.Hour)
	w.update("b", func(tn turn.Turn) { _ = decide.Reconcile(tn) })
	w.files[".loop/run-log.md"] = &fstest.MapFile{}
	if settled, _ := w.settle(late, budget.Dollar); settled.Reason.Code != handoff.ClaimReleased || w.spent().Cost != 2*budget.Dollar {
		t.Errorf("%+v, and the day has %+v", settled, w.spent())
	}
}

func TestALateHolderGivesAnArchivedItemNoNewRecord(t *testing.T) {
	w := newWorld(t)
	late, _ := w.claim("a")
	w.now = w.now.Add(time.Hour)
	w.update("b", func(tn turn.Turn) {
		_ = decide.Reconcile(tn)
		tn.Ledger().Items = nil
	})
	w.settle(late, 3*budget.Dollar)
	w.update("", func(tn turn.Turn) {
		if record := tn.Record("T1"); record != nil || w.spent().Cost != 3*budget.Dollar {
			t.Errorf("T1 has %+v, and the day %+v", record, w.spent())
		}
	})
}

func TestSkipKeepsFollowingWorkThatIsInAStacksPullRequest(t *testing.T) {
	w := proposedT1(t, "loop")
	b, _ := w.claim("b")
	w.settle(b, budget.Dollar/10)
	w.update("", func(tn turn.Turn) {
		tn.Record("T1").Target.PullRequest = 1
		if _, err := steer.Apply(tn, steer.Command{Verb: steer.Skip, Item: "T2"}); err != nil || !tn.Record("T2").Target.Live() {
			t.Errorf("%v; T2 has %+v", err, tn.Record("T2").Target)
		}
	})
}

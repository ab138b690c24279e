package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// world is a spine in memory. Each update reads it anew, as the store does.
type world struct {
	t     *testing.T
	files fstest.MapFS
	now   time.Time
	facts turn.Facts
}

func newWorld(t *testing.T) *world {
	return &world{t: t, now: time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC), files: fstest.MapFS{
		".loop/state.md":  {Data: []byte("## Queue\n\n- [ ] **T1** — One\n- [ ] **T2** — Two\n- [ ] **T3** — Three\n")},
		".loop/budget.md": {Data: []byte("daily: {max_cost_usd: 5}\nper_run: {max_cost_usd: 2, max_duration_seconds: 600}\n")},
		config.Path:       {Data: []byte("pull_requests: {per: item}")},
	}}
}

func (w *world) update(seed string, apply func(turn.Turn)) (changed int) {
	settings, _ := config.Load(w.files)
	sp := spine.Read(w.files, w.files, spine.Paths{}, w.now)
	if err := sp.Problems.Err(); err != nil {
		w.t.Fatal(err)
	}
	apply(turn.Turn{Spine: sp, Loops: settings.Loops(), Loop: settings.Loops()[0], Facts: w.facts, Now: w.now, BeatID: seed})
	for name, content := range sp.Changes() {
		w.files[name] = &fstest.MapFile{Data: content}
	}
	return len(sp.Changes())
}

func (w *world) claim(seed string) (a handoff.Assignment, choice decide.Choice) {
	w.update(seed, func(tn turn.Turn) {
		err := decide.Reconcile(tn)
		choice, _ = decide.Choose(tn, tn.Spine.Budget, "")
		if err == nil && choice.Outcome == "" {
			a, err = decide.Claim(tn, choice, spine.Holder{}, "")
		}
		if err != nil {
			w.t.Fatal(err)
		}
	})
	return a, choice
}

func (w *world) settle(a handoff.Assignment, cost budget.MicroUSD) (settled decide.Settlement, changed int) {
	spend := budget.Spend{Cost: cost}
	result := handoff.Result{
		Trace:    spine.Trace{Item: a.Item.ID, Loop: config.DefaultLoop, Outcome: spine.Proposed, Spend: spend, Start: "base", Commit: "by-" + a.Claim.ID},
		Receipts: []spine.Receipt{{Iteration: 1, Claim: a.Claim.ID, At: w.now, Spend: spend}},
	}
	changed = w.update(a.Claim.ID, func(tn turn.Turn) { settled, _, _ = decide.Settle(tn, a, result) })
	return settled, changed
}

func (w *world) spent() (total budget.Total) {
	w.update("", func(tn turn.Turn) { total = budget.Sum(tn.Spine.Charges(w.now), "", w.now).Daily })
	return total
}

func TestOpenClaimsShareTheDayAndTakeDifferentItems(t *testing.T) {
	w := newWorld(t)
	var got []string
	for _, seed := range []string{"a", "b", "c"} {
		a, _ := w.claim(seed)
		got = append(got, a.Item.ID+" "+a.Claim.Reserved.Cost.String())
	}
	if want := "T1 $2.00, T2 $2.00, T3 $1.00"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAnEarlierSettlementGivesTheCommitThatWasRecorded(t *testing.T) {
	w := newWorld(t)
	a, _ := w.claim("a")
	w.settle(a, budget.Dollar)
	w.update("", func(tn turn.Turn) {
		if trace := decide.SettledBefore(tn.Spine, "a").Trace; trace == nil || trace.Commit != "by-a" {
			t.Errorf("its trace is %+v", trace)
		}
	})
}

func TestSettlingTwiceChangesNothing(t *testing.T) {
	w := newWorld(t)
	a, _ := w.claim("a")
	first, _ := w.settle(a, budget.Dollar)
	again, changed := w.settle(a, budget.Dollar)
	if len(first.Moves) != 1 || len(again.Moves)+changed != 0 || w.spent().Cost != budget.Dollar {
		t.Errorf("moves %v then %v, %d files changed, spent %v", first.Moves, again.Moves, changed, w.spent())
	}
}

func TestAClaimLastsUntilFiveMinutesAfterItsDeadline(t *testing.T) {
	for wait, want := range map[time.Duration]string{15 * time.Minute: "T2", 15*time.Minute + time.Second: "T1"} {
		w := newWorld(t)
		w.claim("a")
		w.now = w.now.Add(wait)
		if next, _ := w.claim("b"); next.Item.ID != want || w.spent().Cost != 4*budget.Dollar {
			t.Errorf("after %s the next beat takes %s, and %v is charged", wait, next.Item.ID, w.spent())
		}
	}
}

func TestALateHolderPushesNothingAndIsCountedOnce(t *testing.T) {
	for cost, want := range map[budget.MicroUSD]budget.MicroUSD{budget.Dollar: 2_100_000, 2_500_000: 2_600_000} {
		w := newWorld(t)
		late, _ := w.claim("a")
		w.now = w.now.Add(time.Hour)
		next, _ := w.claim("b")
		w.settle(next, 100_000)
		settled, _ := w.settle(late, cost)
		w.settle(late, cost)
		if got := w.spent(); settled.Outcome != spine.Failed || len(settled.Moves) > 0 || got.Cost != want || got.Runs != 2 {
			t.Errorf("a late %s: %+v, and the day has %+v", cost, settled, got)
		}
	}
}

func TestADuplicateIDBlocksBoth(t *testing.T) {
	w := newWorld(t)
	w.files[".loop/state.md"].Data = []byte("## Queue\n\n- [ ] **T1** — One\n- [ ] **T1** — Other\n")
	if _, choice := w.claim("a"); choice.Reason.Text != "nothing is ready: T1 is blocked, and 1 more cannot start" {
		t.Errorf("got %+v", choice)
	}
}

func TestACommandByWordsCanBeAppliedAgain(t *testing.T) {
	w := newWorld(t)
	w.files[".loop/state.md"].Data = []byte("## Queue\n\n- [ ] Mow the lawn\n- [ ] Mow the lawn edges\n")
	var ids []string
	skip := func(tn turn.Turn) {
		id, err := steer.Apply(tn, steer.Command{Verb: steer.Skip, Item: "mow the lawn"})
		ids = append(ids, id)
		if err != nil {
			t.Fatal(err)
		}
	}
	w.update("a", skip)
	if changed := w.update("a", skip); changed != 0 || ids[0] != ids[1] {
		t.Errorf("the second time changed %d files, and the ids are %q", changed, ids)
	}
	if a, _ := w.claim("b"); a.Item.Title != "Mow the lawn edges" {
		t.Errorf("the next item is %q", a.Item.Title)
	}
}

func TestAnApprovalMustFollowItsRequest(t *testing.T) {
	w := newWorld(t)
	w.update("a", func(tn turn.Turn) {
		asked := item.Event{Kind: item.ApprovalAsked, Gate: "plan", Covers: "p", At: w.now}
		if err := decide.ApplyEvent(tn, tn.EnsureRecord("T1", ""), asked); err != nil {
			t.Fatal(err)
		}
		_, early := steer.Apply(tn, steer.Command{Verb: steer.Approve, Item: "T1", At: w.now.Add(-time.Second)})
		_, inTime := steer.Apply(tn, steer.Command{Verb: steer.Approve, Item: "T1", At: w.now})
		if early == nil || inTime != nil {
			t.Errorf("early: %v; in time: %v", early, inTime)
		}
	})
}

func TestTheCursorNeverPassesACommand(t *testing.T) {
	w := newWorld(t)
	w.facts.Comments = turn.Comments{Read: w.now, Many: true, Commands: []turn.Comment{{ID: 1, Author: "m", Body: "/loop pause", At: w.now.Add(-time.Hour)}}}
	for range 2 {
		w.update("a", func(tn turn.Turn) {
			err := decide.Reconcile(tn)
			steer.ApplyComments(tn)
			if err != nil || tn.Ledger().Pause == nil || len(tn.Ledger().Comments.Replies) != 1 {
				t.Errorf("%v; the ledger is %+v", err, tn.Ledger())
			}
		})
	}
}

func TestOldLessonsMakeWay(t *testing.T) {
	w := newWorld(t)
	for i := range inbox.MostOpenNotes + 2 {
		w.update(fmt.Sprint(i), func(tn turn.Turn) { inbox.AddNotes(tn, spine.Lessons, []string{fmt.Sprint("Lesson ", i)}) })
	}
	w.update("", func(tn turn.Turn) {
		if lessons := tn.State().Items(spine.Lessons); len(lessons) != inbox.MostOpenNotes || lessons[0].Text != "Lesson 2" {
			t.Errorf("%d lessons, the first %+v", len(lessons), lessons[0])
		}
	})
}

func TestAGoalWithoutAScoreIsBounded(t *testing.T) {
	newWorld(t).update("a", func(tn turn.Turn) {
		record := tn.EnsureRecord("T1", "")
		for step := 1; step <= decide.MostSteps; step++ {
			if err := decide.CountStep(tn, record, spine.Goal{}); err != nil {
				t.Fatal(err)
			}
			if (record.Status == spine.Blocked) != (step == decide.MostSteps) {
				t.Errorf("after step %d it is %s", step, record.Status)
			}
		}
	})
}

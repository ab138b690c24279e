package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/inbox"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

const blockedQueue = "## Queue\n\n- [ ] **T1** — One\n\n## High Priority\n"

func (w *world) stateText() string { return string(w.files[statePath].Data) }

func (w *world) editState(old, replacement string) {
	w.t.Helper()
	if !strings.Contains(w.stateText(), old) {
		w.t.Fatalf("%q is not in\n%s", old, w.stateText())
	}
	w.files[statePath] = &fstest.MapFile{Data: []byte(strings.Replace(w.stateText(), old, replacement, 1))}
}

// fail has a beat claim the next item and end it as failed.
func (w *world) fail(beatID string, next handoff.Next) string {
	a, _ := w.claim(beatID)
	trace := spine.Trace{Item: a.Item.ID, Loop: config.DefaultLoop, Outcome: spine.Failed, Reason: "Which region?"}
	w.update(beatID, func(tn turn.Turn) {
		if _, _, err := decide.Settle(tn, a, handoff.Result{Trace: trace, Next: next}); err != nil {
			w.t.Fatal(err)
		}
	})
	return a.Item.ID
}

func TestOnlyDifferentItemsFailingPauseTheLoop(t *testing.T) {
	w := newWorld(t)
	var got []string
	for i := range 7 {
		got = append(got, w.fail(fmt.Sprint("b", i), handoff.TryAgain))
	}
	_, choice := w.claim("next")
	if want := "T1 T1 T1 T2 T2 T2 T3"; strings.Join(got, " ") != want || choice.Outcome != spine.Halted {
		t.Errorf("beats failed on %v, and the next is %+v", got, choice)
	}
	if !strings.Contains(w.stateText(), "The loop paused itself: 7 beats failed in a row, on 3 items") {
		t.Errorf("the state file says\n%s", w.stateText())
	}
}

func TestAnAnswerReachesTheAgentAndStays(t *testing.T) {
	for name, edit := range map[string][2]string{
		"on the next line":  {"by: loop -->\n", "by: loop -->\n  Use eu-west-1.\n"},
		"in a list":         {"by: loop -->\n", "by: loop -->\n  - Use eu-west-1.\n"},
		"after the comment": {"by: loop -->\n", "by: loop --> Use eu-west-1.\n"},
		"in the question":   {"Which region?", "Which region? Use eu-west-1."},
		"no answer":         {"Which region?", "Which  region?"},
	} {
		w := newWorld(t)
		w.files[statePath].Data = []byte(blockedQueue)
		w.fail("a", handoff.Block)
		w.editState(edit[0], edit[1])
		w.update("person", func(tn turn.Turn) {
			if _, err := steer.Apply(tn, steer.Command{Verb: steer.Retry, Item: "T1"}); err != nil {
				t.Fatal(err)
			}
		})
		a, _ := w.claim("b")
		answered := name != "no answer"
		isKept := strings.Contains(w.stateText(), "- [x] ") && strings.Contains(w.stateText(), "eu-west-1")
		isRemoved := !strings.Contains(w.stateText(), "region")
		if strings.Contains(a.Record.NextInput, "eu-west-1") != answered || isKept != answered || isRemoved == answered {
			t.Errorf("%s: the agent is told %q, and the file is\n%s", name, a.Record.NextInput, w.stateText())
		}
	}
}

func TestRetitlingAnIssueCutsNothing(t *testing.T) {
	long := strings.Repeat("A long sentence. ", 10) + "The end."
	for _, c := range []struct{ entry, shown, want string }{
		{"Old <!-- id: H -->\n  - a detail\n", "Old", "New <!-- id: H -->\n  - a detail\n"},
		{long + " <!-- id: H -->\n", long[:119] + "…", "New — " + long + " <!-- id: H -->\n"},
		{"Earlier — " + long + " <!-- id: H -->\n", "Earlier", "New — " + long + " <!-- id: H -->\n"},
	} {
		w := newWorld(t)
		w.files[statePath].Data = []byte("## High Priority\n\n- [ ] " + c.entry)
		w.update("a", func(tn turn.Turn) {
			key := spine.Key{Loop: config.DefaultLoop, ID: "H"}
			text := turn.Digest(inbox.Entries(tn)["H"].Text)
			mirror := spine.Mirror{Key: key, Issue: 1, Text: text, Title: turn.Digest(c.shown)}
			tn.Ledger().Mirrors = []spine.Mirror{mirror}
			tn.Facts.HasIssues = true
			tn.Facts.Mirrors = map[spine.Key]turn.MirrorIssue{key: {Was: mirror, Open: true, Title: "New"}}
			inbox.ReconcileMirrors(tn)
		})
		if want := "## High Priority\n\n- [ ] " + c.want; w.stateText() != want {
			t.Errorf("got\n%s\nwant\n%s", w.stateText(), want)
		}
	}
}

func TestAnItemThatLostItsIDIsRecognised(t *testing.T) {
	const plain = "## Queue\n\n- [ ] Speed up the import\n"
	for _, lostDuringBeat := range []bool{false, true} {
		w := newWorld(t)
		w.facts.GitHub = true
		w.files[statePath].Data = []byte(plain)
		a, _ := w.claim("a")
		if lostDuringBeat {
			w.files[statePath].Data = []byte(plain)
		}
		settled, _ := w.settle(a, budget.Dollar/10)
		w.files[statePath].Data = []byte("## Queue\n\n- [ ] Fix the export\n- [ ] speed up the import.\n")
		w.facts.Branches = map[string]string{settled.Branch: "by-a"}
		second, _ := w.claim("b")
		third, _ := w.claim("c")
		if settled.Outcome != spine.Proposed || second.Item.Title != "Fix the export" || third.Item.ID != "" {
			t.Errorf("%s, and then %q and %q are claimed", settled.Outcome, second.Item.Title, third.Item.Title)
		}
	}
}

func TestAnItemRemovedDuringItsBeatIsOnlyKept(t *testing.T) {
	for _, replacement := range []string{"", "- [x] **T1** — One\n"} {
		w := newWorld(t)
		a, _ := w.claim("a")
		w.editState("- [ ] **T1** — One\n", replacement)
		settled, _ := w.settle(a, budget.Dollar)
		record := w.recordOf("T1")
		if settled.Outcome != spine.Waiting || record.Target.Live() || record.Checkpoint.Commit != "by-a" {
			t.Errorf("%+v, and T1 has %+v", settled, record)
		}
	}
}

func TestAnOpenBoxUnderAFinishedIDIsWarnedOf(t *testing.T) {
	w := newWorld(t)
	w.files[statePath].Data = []byte("## Queue\n\n- [x] S3: Old\n- [ ] S3: New\n- [x] S4: By hand\n- [ ] S4: More\n")
	w.update("a", func(tn turn.Turn) {
		tn.EnsureRecord("S3", "Old").Status = spine.Done
		warnings := queue.Warnings(tn)
		entries := queue.List(tn)
		if len(warnings) != 1 || warnings[0].Line != 4 || len(entries) != 1 || entries[0].Status != spine.Open {
			t.Errorf("the warnings are %v, and the queue is %+v", warnings, entries)
		}
	})
}

func TestAClashingBranchIsFoundBeforeAnySpend(t *testing.T) {
	for branch, want := range map[string]string{
		"loopbeat":              "failed: the branch loopbeat keeps git from creating",
		"loopbeat/default":      "failed: the branch loopbeat/default keeps git from creating",
		"loopbeat/default/T1/x": "T2: ",
		"loopbeat/other":        "T1: ",
	} {
		w := newWorld(t)
		w.facts.Branches = map[string]string{branch: "theirs"}
		a, choice := w.claim("a")
		if got := a.Item.ID + string(choice.Outcome) + ": " + choice.Reason.Text; !strings.HasPrefix(got, want) {
			t.Errorf("with the branch %s: %s", branch, got)
		}
	}
}

func TestLoopsThatCameToShareAFileUseTheirOwnRecord(t *testing.T) {
	w := newWorld(t)
	w.update("", func(tn turn.Turn) {
		tn.Ledger().Items = []spine.Record{
			{Key: spine.Key{Loop: "removed", ID: "T1"}, Status: spine.Done},
			{Key: spine.Key{Loop: config.DefaultLoop, ID: "T1"}, Status: spine.Open},
		}
	})
	if a, _ := w.claim("a"); a.Record.Loop != config.DefaultLoop || a.Item.ID != "T1" {
		t.Errorf("it claims %+v", a.Record)
	}
}

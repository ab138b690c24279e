package decide_test

import (
	"slices"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// reply has a beat take in a maintainer's comment on issue 7 that is no command.
func (w *world) reply(body string, written time.Time) {
	comment := turn.Comment{ID: written.Unix(), Issue: 7, Author: "ann", Body: body, At: written}
	comment.IsReply = true
	w.update("reader", func(tn turn.Turn) {
		tn.Facts.Comments = turn.Comments{Commands: []turn.Comment{comment}, Read: w.now}
		if err := decide.Reconcile(tn); err != nil {
			w.t.Fatal(err)
		}
		steer.ApplyComments(tn)
	})
}

func (w *world) retry(id, note string) {
	w.update("person", func(tn turn.Turn) {
		if _, err := steer.Apply(tn, steer.Command{Verb: steer.Retry, Item: id, Text: note}); err != nil {
			w.t.Fatal(err)
		}
	})
}

// askedInAnIssue gives a world in which T1 is blocked, and its entry's issue has no recorded number yet.
func askedInAnIssue(t *testing.T) *world {
	w := newWorld(t)
	w.facts.GitHub = true
	w.facts.HasIssues = true
	w.fail("a", handoff.Block)
	return w
}

func TestWordsThatComeDuringABeatGetAFollowUp(t *testing.T) {
	w := newWorld(t)
	w.facts.GitHub = true
	w.retry("T1", "Use two.")
	a, _ := w.claim("a")
	w.retry("T1", "No, three.")
	settled, _ := w.settle(a, budget.Dollar/10)
	record := w.recordOf("T1")
	if record.Status != spine.Open || !record.Target.Live() || !slices.Equal(record.Notes, []string{"No, three."}) {
		t.Fatalf("after the beat T1 is %+v", record)
	}
	w.facts.Branches = map[string]string{settled.Branch: "by-a"}
	followUp, _ := w.claim("b")
	w.settle(followUp, budget.Dollar/10)
	if record := w.recordOf("T1"); record.Status != spine.Covered || len(record.Notes) > 0 {
		t.Errorf("after the follow-up T1 is %+v", record)
	}
}

func TestAReplyWakesEveryItemThatAskedThere(t *testing.T) {
	w := newWorld(t)
	w.fail("a", handoff.Block)
	w.fail("b", handoff.Block)
	w.update("", func(tn turn.Turn) {
		tn.Record("T1").Question.On = 7
		tn.Record("T2").Question.On = 7
	})
	w.reply("Use eu-west-1.", w.now)
	for _, id := range []string{"T1", "T2"} {
		if record := w.recordOf(id); record.Status != spine.Open || len(record.Notes) != 1 {
			t.Errorf("%s is %s, with the notes %q", id, record.Status, record.Notes)
		}
	}
}

func TestAReplyCountsOnAnIssueThatWasClosedWithIt(t *testing.T) {
	w := askedInAnIssue(t)
	w.update("", func(tn turn.Turn) {
		mirror := &tn.Ledger().Mirrors[0]
		mirror.Issue = 7
		w.facts.Mirrors = map[spine.Key]turn.MirrorIssue{mirror.Key: {Was: *mirror, Open: false}}
	})
	w.reply("Use eu-west-1.", w.now)
	if record := w.recordOf("T1"); record.Status != spine.Open || len(record.Notes) != 1 {
		t.Errorf("T1 is %s, with the notes %q", record.Status, record.Notes)
	}
}

func TestTheCursorWaitsForTheNumberOfAQuestionsIssue(t *testing.T) {
	w := askedInAnIssue(t)
	replied := w.now.Add(time.Minute)
	w.now = w.now.Add(time.Hour)
	w.facts.Comments.Read = w.now
	w.claim("b")
	w.update("", func(tn turn.Turn) { tn.Ledger().Mirrors[0].Issue = 7 })
	w.reply("Use eu-west-1.", replied)
	if record := w.recordOf("T1"); record.Status != spine.Open {
		t.Errorf("T1 is %s", record.Status)
	}
}

func TestAnAfterthoughtIsKeptAndAnswersNoLaterQuestion(t *testing.T) {
	w := newWorld(t)
	w.facts.GitHub = true
	w.facts.TakenBy = map[int]int{7: 0}
	w.files[statePath].Data = []byte("## Queue\n")
	w.update("", func(tn turn.Turn) { tn.EnsureRecord("issue-7", "One").Issue = &spine.Issue{Number: 7} })
	w.fail("a", handoff.Block)
	w.reply("Use two.", w.now)
	duringTheBeat := w.now.Add(time.Minute)
	w.now = w.now.Add(2 * time.Minute)
	w.fail("b", handoff.Block)
	w.reply("No, three.", duringTheBeat)
	record := w.recordOf("issue-7")
	if record.Status != spine.Blocked || !slices.Equal(record.Notes, []string{"Use two.", "No, three."}) {
		t.Errorf("it is %s, with the notes %q", record.Status, record.Notes)
	}
}

func TestAReplyIsNotForAnotherLoopsItemOfTheSameID(t *testing.T) {
	w := askedInAnIssue(t)
	w.update("", func(tn turn.Turn) {
		ledger := *tn.Ledger()
		ledger.Mirrors[0].Issue = 7
		other := *tn.Record("T1")
		other.Loop = "other"
		ledger.Items = append(ledger.Items, other)
		hearers := decide.WhoHears(ledger, 7, w.now)
		if len(hearers) != 1 || hearers[0].Loop != config.DefaultLoop {
			t.Errorf("the reply is for %+v", hearers)
		}
	})
}

func TestAQuestionGoesToAPullRequestWhoseNumberIsNotRecorded(t *testing.T) {
	w := newWorld(t)
	w.facts.GitHub = true
	a, _ := w.claim("a")
	w.settle(a, budget.Dollar/10)
	w.facts.Pulls = map[string]turn.Pull{"a": {Number: 7, Open: true}}
	w.update("b", func(tn turn.Turn) {
		blocked := item.Event{Kind: item.Blocked, Reason: handoff.Reason{Text: "it conflicts"}}
		if err := decide.ApplyEvent(tn, tn.Record("T1"), blocked); err != nil {
			t.Fatal(err)
		}
	})
	if on := w.recordOf("T1").Question.On; on != 7 {
		t.Errorf("it asks on #%d", on)
	}
}

func TestARetryAfterClosingKeepsAPersonsCommitBelowAFollowUp(t *testing.T) {
	for _, c := range []struct {
		start     string
		published bool // false if the pull request was closed while the follow-up worked
		want      spine.Status
	}{
		{"base", true, spine.Open},
		{"by-a-person", true, spine.Blocked},
		{"by-a-person", false, spine.Blocked},
	} {
		w := newWorld(t)
		w.facts.GitHub = true
		a, _ := w.claim("a")
		settled, _ := w.settle(a, budget.Dollar/10)
		w.update("", func(tn turn.Turn) {
			tn.Record("T1").Target.Start = c.start
			tn.Record("T1").Target.HasPeoplesCommits = c.start == "by-a-person"
			tn.Record("T1").Target.PullRequest = 7
			tn.Record("T1").Target.Published = c.published
		})
		w.facts.Branches = map[string]string{settled.Branch: "by-a"}
		w.facts.Pulls = map[string]turn.Pull{"a": {Number: 7}}
		w.claim("sees-it-closed")
		w.retry("T1", "")
		w.claim("b")
		if got := w.recordOf("T1").Status; got != c.want {
			t.Errorf("%+v: T1 is %s", c, got)
		}
	}
}

package item

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// wantTransitions has a row for each event, and a column for each state in the order of States.
// A dash is an event that is refused in that state.
const wantTransitions = `
                              | open    | covered | paused  | blocked | skipped | done
claimed                       | open    | -       | -       | -       | -       | -
proposed                      | covered | covered | covered | covered | covered | covered
finished                      | done    | done    | done    | done    | done    | done
split                         | open    | -       | -       | -       | -       | -
round ended                   | open    | open    | open    | open    | open    | open
approval asked                | paused  | -       | -       | -       | paused  | -
blocked                       | blocked | blocked | -       | -       | -       | -
merged                        | done    | done    | done    | done    | done    | done
closed                        | skipped | skipped | skipped | skipped | skipped | skipped
reopened                      | open    | covered | paused  | blocked | skipped | -
step ended                    | open    | covered | paused  | blocked | skipped | done
branch deleted                | open    | open    | open    | open    | open    | open
missed its pull request       | open    | open    | open    | open    | open    | open
feedback given                | -       | open    | -       | -       | -       | -
pull request failing          | -       | open    | -       | -       | -       | -
approved                      | -       | -       | open    | -       | -       | -
retried                       | open    | open    | open    | open    | open    | -
skipped                       | skipped | skipped | skipped | skipped | skipped | -
skip ended                    | -       | -       | -       | -       | open    | -
skip ended with work proposed | -       | -       | -       | -       | covered | -
labelled                      | open    | open    | open    | open    | open    | open
withdrawn                     | skipped | skipped | skipped | skipped | skipped | -
goal changed                  | -       | -       | -       | -       | -       | open`

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

// fullRecord has something in every field that a transition may change.
func fullRecord(status spine.Status) spine.Record {
	return spine.Record{
		Key:           spine.Key{Loop: "default", ID: "T1"},
		Status:        status,
		Issue:         &spine.Issue{Number: 7, Text: "Words"},
		Target:        spine.Target{Branch: "b", Start: "s", Commit: "c", PullRequest: 8},
		Attempts:      2,
		Repairs:       1,
		Approval:      &spine.Approval{Gate: "plan", Asked: noon},
		Checkpoint:    &spine.Checkpoint{Phase: spine.Making, Granted: make([]string, 0, 4)},
		NextInput:     "Earlier",
		Feedback:      "Rename it",
		StopCondition: "Why",
		SkipUntil:     noon,
	}
}

func TestEveryPairOfStateAndEvent(t *testing.T) {
	rows := strings.Split(wantTransitions, "\n")[2:]
	if len(rows) != len(table) {
		t.Fatalf("the test has %d events, and the table %d", len(rows), len(table))
	}
	for _, row := range rows {
		cells := strings.Split(row, "|")
		kind := Kind(strings.TrimSpace(cells[0]))
		for i, from := range States() {
			before := fullRecord(from)
			after, effects, err := Apply(before, Event{Kind: kind})
			got := string(after.Status)
			if err != nil {
				got = "-"
			}
			if want := strings.TrimSpace(cells[i+1]); got != want {
				t.Errorf("%s, then %s: got %s, want %s", from, kind, got, want)
			}
			if !reflect.DeepEqual(before, fullRecord(from)) {
				t.Errorf("%s, then %s: the given record was changed", from, kind)
			}
			if err != nil && (!reflect.DeepEqual(after, before) || effects != nil) {
				t.Errorf("%s, then %s: refused, yet gives %+v and %v", from, kind, after, effects)
			}
		}
	}
}

// An item that waits for a person has an inbox entry, and loses it when it stops waiting for one.
func TestEffectsFollowTheStatus(t *testing.T) {
	for _, row := range table {
		needsPerson := row.to == spine.Blocked || row.to == AwaitingApproval
		if slices.Contains(row.effects, AddInboxEntry) != needsPerson {
			t.Errorf("%s leads to %q with the effects %v", row.event, row.to, row.effects)
		}
		if slices.Contains(row.effects, TickBox) != (row.to == spine.Done) {
			t.Errorf("%s leads to %q with the effects %v", row.event, row.to, row.effects)
		}
	}
}

func mustApply(t *testing.T, record spine.Record, events ...Event) spine.Record {
	t.Helper()
	for _, event := range events {
		var err error
		record, _, err = Apply(record, event)
		if err != nil {
			t.Fatal(err)
		}
	}
	return record
}

func TestAClosedPullRequestThatIsReopenedAndMerged(t *testing.T) {
	closed := mustApply(t, fullRecord(spine.Covered), Event{Kind: Closed})
	if closed.Target.Live() || handoff.Code(closed.StopCode) != handoff.Closed || closed.Checkpoint != nil {
		t.Errorf("closed: %+v", closed)
	}
	reopened := mustApply(t, closed, Event{Kind: Retried}, Event{Kind: Reopened})
	if !reopened.Target.Live() || reopened.Target.PullRequest != 8 || reopened.StopCode != "" {
		t.Errorf("reopened: %+v", reopened)
	}
	merged := mustApply(t, reopened, Event{Kind: Merged})
	if merged.Target.Live() || handoff.Code(merged.StopCode) != handoff.Merged || merged.Issue.Text != "" {
		t.Errorf("merged: %+v", merged)
	}
}

func TestWorkThatMissedItsPullRequestIsKept(t *testing.T) {
	got := mustApply(t, fullRecord(spine.Covered), Event{Kind: MissedPull})
	want := spine.Checkpoint{Phase: spine.Verifying, Branch: "b", Start: "s", Commit: "c"}
	if !reflect.DeepEqual(*got.Checkpoint, want) || got.Target != (spine.Target{}) {
		t.Errorf("got %+v and %+v", got.Checkpoint, got.Target)
	}
}

func TestApprovalOpensTheGateAndARetryDoesNot(t *testing.T) {
	waiting := fullRecord(AwaitingApproval)
	approved := mustApply(t, waiting, Event{Kind: Approved, By: "maintainer", At: noon})
	if !slices.Equal(approved.Checkpoint.Granted, []string{"plan"}) || !WasApprovedAt(approved, noon) {
		t.Errorf("approved: %+v, %+v", approved.Checkpoint, approved.Approval)
	}
	note := Event{Kind: Retried, Note: "Try less"}
	retried := mustApply(t, waiting, note, note)
	if retried.Checkpoint.Phase != "" || retried.Approval.Decision != "declined" || retried.Attempts != 0 {
		t.Errorf("retried: %+v, %+v", retried, retried.Approval)
	}
	if !slices.Equal(retried.Notes, []string{"Try less"}) || retried.NextInput != "Earlier" {
		t.Errorf("the next attempt is told %q and %q", retried.Notes, retried.NextInput)
	}
}

func TestWhatIsDueAfterASkip(t *testing.T) {
	skip := Event{Kind: Skipped, Until: noon}
	plain := spine.Record{Status: spine.Open}
	agents := mustApply(t, plain, Event{Kind: ApprovalAsked, Gate: AgentItemGate})
	for name, c := range map[string]struct {
		record spine.Record
		now    time.Time
		isGoal bool
		want   Kind
	}{
		"too early":       {record: mustApply(t, plain, skip), now: noon.Add(-time.Second)},
		"no date":         {record: mustApply(t, plain, Event{Kind: Skipped}), now: noon},
		"plain":           {record: mustApply(t, plain, skip), now: noon, want: SkipEnded},
		"proposed":        {record: mustApply(t, fullRecord(spine.Covered), skip), now: noon, want: SkipEndedProposed},
		"a goal's step":   {record: mustApply(t, fullRecord(spine.Open), skip), now: noon, isGoal: true, want: SkipEnded},
		"an agent's idea": {record: mustApply(t, agents, skip), now: noon, want: ApprovalAsked},
	} {
		if got := DueAfterSkip(c.record, c.now, c.isGoal); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

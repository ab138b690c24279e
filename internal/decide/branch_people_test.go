package decide_test

import (
	"cmp"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// finishWork settles an assignment with an outcome, and moves the branches as the settlement says.
func (w *world) finishWork(a handoff.Assignment, outcome spine.Outcome, parts ...string) {
	trace := spine.Trace{Item: a.Item.ID, Loop: config.DefaultLoop, Outcome: outcome}
	trace.Start = cmp.Or(a.Stack.Commit, "base")
	if outcome == spine.Proposed {
		trace.Commit = "by-" + a.Claim.ID
	}
	w.update(a.Claim.ID, func(tn turn.Turn) {
		settled, _, err := decide.Settle(tn, a, handoff.Result{Trace: trace, Parts: parts})
		if err != nil {
			w.t.Fatal(err)
		}
		for _, move := range settled.Moves {
			w.facts.Branches[move.Branch] = move.To
		}
	})
}

// propose has a beat propose the next item in the pull request 7, and gives its id.
func (w *world) propose(beatID string, published bool) string {
	a, _ := w.claim(beatID)
	w.finishWork(a, spine.Proposed)
	w.update("", func(tn turn.Turn) {
		tn.Record(a.Item.ID).Target.PullRequest = 7
		tn.Record(a.Item.ID).Target.Published = published
	})
	return a.Item.ID
}

// sharingABranch gives a world whose next two items go in one pull request, as a stack or as parts.
func sharingABranch(t *testing.T, kind string) *world {
	w := newWorld(t)
	w.facts.GitHub = true
	w.facts.Branches = map[string]string{}
	if kind == "stack" {
		w.files[config.Path].Data = []byte("pull_requests: {per: loop}")
		w.files[statePath].Data = []byte("## Queue\n\n- [ ] **T1** — One\n- [ ] **T2** — Two\n")
		return w
	}
	w.files[statePath].Data = []byte("## Queue\n\n- [ ] **T1** — One\n")
	a, _ := w.claim("plans")
	w.finishWork(a, spine.Waiting, "First half", "Second half")
	return w
}

func TestARetryKeepsAPersonsCommitInsideAClosedSharedBranch(t *testing.T) {
	for _, kind := range []string{"stack", "parts"} {
		for name, c := range map[string]struct {
			below     string // the tip that a follow-up is built on
			published bool   // false if the pull request was closed while the follow-up worked
			want      spine.Status
		}{
			"only the loop's":    {"by-b", true, spine.Open},
			"a person's":         {"by-a-person", true, spine.Blocked},
			"closed during work": {"by-a-person", false, spine.Blocked},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				w := sharingABranch(t, kind)
				first := w.propose("a", true)
				branch := w.recordOf(first).Target.Branch
				second := w.propose("b", true)
				w.facts.Branches[branch] = c.below
				w.retry(second, "Once more.")
				w.propose("follow-up", c.published)
				w.facts.Pulls = map[string]turn.Pull{"a": {Number: 7}}
				w.claim("sees-it-closed")
				if got := w.recordOf(second); got.Status != spine.Skipped || w.facts.Branches[branch] != "by-follow-up" {
					t.Fatalf("after the closing, the second item is %+v", got)
				}
				w.retry(first, "")
				w.claim("c")
				if got := w.recordOf(first).Status; got != c.want {
					t.Fatalf("after a retry, %s is %s", first, got)
				}
				if c.want != spine.Blocked {
					return
				}
				delete(w.facts.Branches, branch)
				w.retry(first, "")
				if a, _ := w.claim("d"); a.Item.ID != first {
					t.Errorf("with the branch deleted, %s is %+v", first, w.recordOf(first))
				}
			})
		}
	}
}

func TestPeoplesCommitsAreGuardedUntilTheyAreMerged(t *testing.T) {
	for _, kind := range []string{"stack", "parts"} {
		w := sharingABranch(t, kind)
		first := w.propose("a", true)
		second := w.propose("b", true)
		w.facts.Branches[w.recordOf(first).Target.Branch] = "by-a-person"
		for _, beatID := range []string{"on-theirs", "on-its-own"} {
			w.retry(second, "Once more.")
			w.propose(beatID, true)
		}
		for _, id := range []string{first, second} {
			if target := w.recordOf(id).Target; !target.HasPeoplesCommits {
				t.Errorf("%s: after two follow-ups, %s has %+v", kind, id, target)
			}
		}
		w.facts.Pulls = map[string]turn.Pull{"a": {Number: 7, Merged: true}}
		w.claim("sees-it-merged")
		for _, id := range []string{first, second} {
			if target := w.recordOf(id).Target; target.HasPeoplesCommits {
				t.Errorf("%s: after the merge, %s has %+v", kind, id, target)
			}
		}
	}
}

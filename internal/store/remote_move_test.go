package store

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

func TestTheFirstWriteGoesToTheStateBranch(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	r.holds("loopbeat-state: a")
	r.is(r.git("log --format=%s main"), "Start")
}

func TestWithoutAReadableConfigOnlyProtectionMovesState(t *testing.T) {
	const gh013 = "error: GH013: Repository rule violations found for $ref.\n"
	for words, moves := range map[string]bool{
		gh006: true,
		gh013 + "- Changes must be made through a pull request.":           true,
		"GitLab: You are not allowed to push code to protected branches.":  true,
		"Branch $ref can only be modified through pull requests.":          true,
		gh013 + "- GITHUB PUSH PROTECTION\n - Push cannot contain secrets": false,
		"Permission to o/r.git denied to github-actions[bot].":             false,
		"Internal Server Error": false,
	} {
		t.Run(words, func(t *testing.T) {
			r := newRig(t)
			r.edit("main", "echo 'spine: [' >.loop/config.yaml")
			r.refuse("refs/heads/main", words)
			r.is(r.claim(r.open(), "a") == nil, moves)
			r.holds(map[bool]string{true: "loopbeat-state: a", false: "main:"}[moves])
		})
	}
}

func TestARefusedWorkBranchTakesItsRecordWithIt(t *testing.T) {
	r := newRig(t)
	r.refuse("refs/heads/loopbeat/*", gh006)
	s := r.open()
	work, err := r.readFrom(s).Tree.With(map[string][]byte{"work": {}}, "Work")
	r.ok(err)
	_, err = s.Update(r.Context(), func(snapshot *Snapshot) (Change, error) {
		addClaim(snapshot, "a")
		return Change{Moves: []gitrepo.Move{{Branch: "loopbeat/default/T1", To: work}}}, nil
	})
	r.says(err, "refuses pushes to loopbeat/default/T1")
	r.holds("loopbeat-state:")
}

func TestTwoMovesAgree(t *testing.T) {
	r := newRig(t)
	r.protect()
	r.ok(r.claim(r.open(), "a", func() { r.ok(r.claim(r.open(), "b")) }))
	r.holds("loopbeat-state: b a")
	r.is(r.git("log --format=%s loopbeat-state | grep -c 'move state'"), "1")
}

func TestNoClaimIsLostInACrowd(t *testing.T) {
	r := newRig(t)
	r.protect()
	var writers sync.WaitGroup
	for id, s := range map[string]*Store{"a": r.open(), "b": r.open(), "c": r.open("BYPASS=1"), "d": r.open("BYPASS=1")} {
		writers.Go(func() { r.is([]error{r.claim(s, id+"1"), r.claim(s, id+"2")}, []error{nil, nil}) })
	}
	writers.Wait()
	var ids []string
	for _, claim := range r.read().Spine.Ledger.Claims {
		ids = append(ids, claim.ID)
	}
	r.is(slices.Sorted(slices.Values(ids)), []string{"a1", "a2", "b1", "b2", "c1", "c2", "d1", "d2"})
}

func TestABrokenLedgerOnEitherBranch(t *testing.T) {
	r := newRig(t)
	r.protect()
	r.ok(r.claim(r.open(), "a"))
	r.edit("main", "echo 'version: [' >.loop/ledger.yaml")
	r.is(strings.Contains(fmt.Sprint(r.read().Problems), "edits on main are not taken in"), true)
	r.ok(r.claim(r.open(), "b"))

	r.edit(config.AutoStateBranch, "echo 'version: [' >.loop/ledger.yaml")
	_, err := r.open().Update(t.Context(), func(snapshot *Snapshot) (Change, error) {
		snapshot.Spine.State.Tick("T1")
		return Change{}, nil
	})
	r.says(err, "the ledger cannot be read")
}

func TestAMoveBringsWhatAnOlderReleaseWroteDuringIt(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.ok(r.claim(r.open(), "early"))
	r.leaveToAuto()
	mover := r.open()
	r.says(mover.backend.(*remoteBackend).startMove(t.Context(), config.AutoStateBranch), "state is moving")
	r.holds("loopbeat-state: early") // a mover killed here has lost nothing

	// This one's push is not yet checked when the mover reads the base.
	r.ok(r.claim(mover, "beat", func() { r.edit("main", "sed -i.bak s/early/edited/ .loop/ledger.yaml; rm .loop/*.bak") }))
	r.holds("loopbeat-state: edited beat")
}

func TestAWriteIsMadeUnderTheBasesLatestPolicy(t *testing.T) {
	r := newRig(t)
	r.protect()
	s := r.open()
	r.ok(r.claim(s, "a"))
	r.edit("main", "echo 'kill_switch: {enabled: true}' >.loop/budget.md")
	snapshot, err := s.Update(t.Context(), func(snapshot *Snapshot) (Change, error) {
		if len(snapshot.Spine.Budget.Pauses("default", snapshot.Now)) == 0 {
			addClaim(snapshot, "b")
		}
		return Change{}, nil
	})
	r.ok(err)
	r.is(snapshot.Tree.Commit, r.git("rev-parse main"))
	r.holds("loopbeat-state: a")
}

// obey runs the nth command that an error gives.
func (r rig) obey(err error, n int) {
	r.says(err, "run: ")
	r.sh("git fetch -q origin; " + regexp.MustCompile(`run: (.*?)(?:\. |$)`).FindAllStringSubmatch(err.Error(), -1)[n][1])
}

func TestALostRecordStopsTheLoopAndSaysWhatToDo(t *testing.T) {
	for name, lose := range map[string]func(rig){
		"is gone":             func(r rig) { r.git("branch -D loopbeat-state") },
		"has lost its ledger": func(r rig) { r.edit(config.AutoStateBranch, "rm .loop/ledger.yaml") },
	} {
		for way, want := range []string{"loopbeat-state: a b", "loopbeat-state: b"} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t)
				r.protect()
				r.ok(r.claim(r.open(), "a"))
				lose(r)
				err := r.claim(r.open(), "b")
				r.says(err, name)
				r.obey(err, way)
				r.ok(r.claim(r.open(), "b"))
				r.holds(want)
			})
		}
	}
}

func TestAStateBranchThatWasSetBackStopsTheLoop(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	r.ok(r.beat(r.open(), "b", ""))
	r.edit(config.AutoStateBranch, "git revert -n HEAD")
	err := r.claim(r.open(), "c")
	r.says(err, "has been set back")
	r.obey(err, 0)
	r.is(r.spent(), 1)
}

func TestTheLogOnTheBaseShowsThatARecordIsGone(t *testing.T) {
	r := newRig(t)
	r.ok(r.beat(r.open(), "a", "copy"))
	r.sh("git push -q origin :loopbeat-state :" + backupRefs + config.AutoStateBranch)
	err := r.claim(r.open(), "b")
	r.says(err, "is gone")
	r.obey(err, 0)
	r.ok(r.claim(r.open(), "b"))
	r.is(r.spent(), 1) // the log stands in for the receipt
}

func TestAHostWithoutOtherRefs(t *testing.T) {
	r := newRig(t)
	r.protect()
	r.git("config receive.hideRefs refs/loopbeat")
	s := r.open()
	r.ok(r.claim(s, "a"))
	r.holds("loopbeat-state: a")
	r.git("branch -D loopbeat-state")
	_, err := s.Read(t.Context())
	r.says(err, "is gone")
}

func TestChangingTheNamedBranchKeepsTheRecord(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.ok(r.claim(r.open(), "a"))
	r.edit("main", "echo 'spine: {branch: ops/loop}' >.loop/config.yaml")
	r.ok(r.claim(r.open(), "b"))
	r.holds("ops/loop: a b")
	r.edit("main", "echo 'spine: [' >.loop/config.yaml")
	r.holds("ops/loop: a b")

	r.edit("main", "echo 'spine: {branch: main}' >.loop/config.yaml; git add -A; git commit -qm Back; git fetch -q origin; git merge -q --no-commit origin/ops/loop")
	r.obey(r.claim(r.open(), "c"), 0)
	r.ok(r.claim(r.open(), "c"))
	r.edit("main", "rm .loop/config.yaml")
	r.holds("main: a b c")
}

func TestARenamedStateFileKeepsBothSidesEdits(t *testing.T) {
	r := newRig(t)
	r.protect()
	r.ok(r.claim(r.open(), "a"))
	r.edit(config.AutoStateBranch, "echo '- [ ] two' >>.loop/state.md")
	r.edit("main", "git mv .loop/state.md TODO.md; echo '- [ ] three' >>TODO.md; echo 'spine: {state: TODO.md}' >.loop/config.yaml")
	r.is(queue(r.read()), "one two three")
	r.ok(r.claim(r.open(), "b"))
	r.is(queue(r.read()), "one two three")
}

func TestARewrittenBaseLosesNoItem(t *testing.T) {
	r := newRig(t)
	r.protect()
	r.ok(r.claim(r.open(), "a"))
	r.edit("main", "echo '- [ ] two' >>.loop/state.md")
	r.ok(r.claim(r.open(), "b"))
	r.edit(config.AutoStateBranch, "sed -i.bak 's/taken: .*/taken: abcdef0123456789abcdef0123456789abcdef01/' .loop/ledger.yaml; rm .loop/*.bak")
	r.edit("main", "echo '- [ ] three' >>.loop/state.md; sed -i.bak /two/d .loop/state.md; rm .loop/*.bak")
	r.is(queue(r.read()), "one two three")
}

func (r rig) pause(s *Store) {
	r.Helper()
	_, err := s.Update(r.Context(), func(snapshot *Snapshot) (Change, error) {
		snapshot.Spine.Ledger.Pause = &spine.Pause{By: "me", At: snapshot.Now}
		return Change{}, nil
	})
	r.ok(err)
}

func TestAStaleStateBranchThatIsForcePushedClearsNoPause(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	r.pause(r.open())
	r.git("branch -f loopbeat-state loopbeat-state~")
	err := r.claim(r.open(), "b")
	r.says(err, "has been set back")
	r.obey(err, 0)
	r.is(r.read().Spine.Ledger.Pause.By, "me")
}

func TestABaseThatIsSetBackDuringAMoveTakesNothingWithIt(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.ok(r.beat(r.open(), "a", ""))
	r.ok(r.beat(r.open(), "b", ""))
	r.pause(r.open())
	r.leaveToAuto()
	r.says(r.open().backend.(*remoteBackend).startMove(t.Context(), config.AutoStateBranch), "state is moving")
	r.edit("main", "git revert -n HEAD~ HEAD~2")
	r.ok(r.claim(r.open(), "c"))
	r.is(r.spent(), 2)
	r.is(r.read().Spine.Ledger.Pause != nil, true)
}

func TestAPauseThatWasMadeInACheckoutIsNotIgnoredInSilence(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	r.edit("main", `printf 'version: 2\npause: {by: me, at: 2020-01-01T00:00:00Z}\n' >.loop/ledger.yaml`)
	r.is(strings.Contains(fmt.Sprint(r.read().Problems), "run loopbeat pause without --local"), true)
	r.pause(r.open())
	r.is(len(r.read().Problems), 0)
}

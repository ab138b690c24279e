package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// beat records a beat that spent one token and added its id to the queue. meanwhile is as for claim.
func (r rig) beat(s *Store, id, toBase string, meanwhile ...func()) error {
	_, err := s.Update(r.Context(), func(snapshot *Snapshot) (Change, error) {
		for ; len(meanwhile) > 0; meanwhile = meanwhile[1:] {
			meanwhile[0]()
		}
		change := Change{Message: id, ToBase: toBase}
		read := snapshot.Spine
		if slices.ContainsFunc(read.Log(), func(e spine.Entry) bool { return e.Beat == id }) {
			return change, nil
		}
		spend := budget.Spend{Tokens: 1}
		trace, err := read.AddTrace(spine.Trace{Item: id, Started: snapshot.Now})
		read.Ledger.Iteration++
		read.Append(spine.Entry{At: snapshot.Now, Beat: id, Item: id, Status: "completed", Spend: spend, Trace: trace})
		read.State.Add(spine.Queue, spine.Item{Text: id})
		return change, errors.Join(err, read.AddReceipt(spine.Receipt{At: snapshot.Now, Claim: id, Spend: spend}))
	})
	return err
}

// publish only brings the base up to date.
func (r rig) publish(s *Store) {
	r.Helper()
	_, err := s.Update(r.Context(), func(*Snapshot) (Change, error) { return Change{ToBase: "copy"}, nil })
	r.ok(err)
}

func (r rig) spent() int {
	snapshot := r.read()
	charges := snapshot.Spine.Charges(snapshot.Now)
	return int(budget.Sum(charges, "", snapshot.Now).Weekly.Tokens)
}

func (r rig) filesOnBase() []string {
	return strings.Fields(r.git("ls-tree -r --name-only main"))
}

func TestTheBaseGetsOneCommitOfTwoFiles(t *testing.T) {
	r := newRig(t)
	s := r.open()
	r.ok(r.beat(s, "a", ""))
	r.is(r.git("log --format=%s main"), "Start")
	r.publish(r.open()) // as after a kill
	r.is(r.git("log --format=%s main"), "loopbeat: copy [skip ci]\nStart")
	r.is(r.filesOnBase(), []string{".loop/run-log.md", ".loop/state.md"})
	r.is(r.git("diff --name-only main loopbeat-state -- .loop/run-log.md .loop/state.md"), "")

	// Neither a repeat nor a person's edit is news.
	r.edit("main", "echo '- [ ] two' >>.loop/state.md")
	tips := r.git("for-each-ref")
	r.publish(r.open())
	r.is(r.git("for-each-ref"), tips)
}

func TestAQuietPushHasNoSkipMarker(t *testing.T) {
	r := newRig(t)
	s := r.open()
	s.SetQuietPushes(func(context.Context) bool { return true })
	r.ok(r.beat(s, "a", "copy"))
	r.is(r.git("log -1 --format=%B main"), "loopbeat: copy\n\n"+CopyTrailer+" loopbeat-state")
	r.is(s.repo.LastWithout(t.Context(), r.git("rev-parse main"), SkipCI, CopyTrailer), r.git("rev-parse main~"))
}

func TestAnEditThatRacesTheCopyIsKept(t *testing.T) {
	r := newRig(t)
	s := r.open()
	r.ok(r.beat(s, "a", "copy"))
	r.ok(r.beat(s, "b", "copy", func() { r.edit("main", "echo '- [ ] two' >>.loop/state.md") }))
	for _, title := range []string{"one", "a", "b", "two"} {
		r.is(r.git("show main:.loop/state.md | grep -cw "+title), "1")
	}

	// What was copied is the ancestor of the next edit, so a removal holds.
	r.edit("main", "grep -vw b .loop/state.md >new; mv new .loop/state.md")
	r.is(slices.Sorted(strings.FieldsSeq(queue(r.read()))), []string{"a", "one", "two"})
}

func TestAnUnreadableStateFileOnTheBaseIsNotWrittenOver(t *testing.T) {
	r := newRig(t)
	r.ok(r.beat(r.open(), "a", ""))
	r.edit("main", `printf '<<<<<<< a\nmine\n=======\ntheirs\n>>>>>>> b\n' >>.loop/state.md`)
	r.publish(r.open())
	r.is(r.git("diff --name-only main~ main"), ".loop/run-log.md")
}

func TestABaseThatRefusesIsAskedOnceForEachPieceOfNews(t *testing.T) {
	r := newRig(t)
	r.hook("pre-receive", `while read old new ref; do [ $ref != refs/heads/main ] || { echo >>asked; echo "`+gh006+`"; exit 1; }; done`)
	r.ok(r.beat(r.open(), "a", "copy"))
	r.publish(r.open())
	r.is(r.sh("wc -l <$REMOTE/asked"), "1")
	r.is(r.spent(), 1)

	r.hook("pre-receive", "")
	r.ok(r.beat(r.open(), "b", "copy"))
	r.is(r.git("show main:.loop/run-log.md | grep -c '^## '"), "2")
}

func TestOnlyAutoWithoutReviewCopies(t *testing.T) {
	for _, settings := range []string{"{branch: ops}", "{review: true}"} {
		t.Run(settings, func(t *testing.T) {
			r := newRig(t)
			r.edit("main", "echo 'spine: "+settings+"' >.loop/config.yaml")
			r.ok(r.beat(r.open(), "a", "copy"))
			r.is(r.git("log --format=%s main"), "Edit\nStart")
		})
	}
}

func TestNothingDoneToTheBaseResetsTheSpend(t *testing.T) {
	for name, undo := range map[string]string{
		"revert":     "git checkout -q origin/main; git revert --no-edit HEAD; git push -q origin HEAD:main",
		"restore":    "git checkout -q origin/main; git restore -SW -s HEAD~ .; git commit -qm Back; git push -q origin HEAD:main",
		"force-push": "git push -qf origin origin/main~:refs/heads/main",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.keepOnBase()
			r.ok(r.beat(r.open(), "a", ""))
			r.leaveToAuto()
			r.ok(r.beat(r.open(), "b", "copy"))
			r.is(r.filesOnBase(), []string{".loop/run-log.md", ".loop/state.md"})
			r.edit(config.AutoStateBranch, "echo 'pause: {by: me, at: 2020-01-01T00:00:00Z}' >>.loop/ledger.yaml")

			r.sh("git fetch -q origin; " + undo)
			r.is(slices.Contains(r.filesOnBase(), spine.LedgerPath), true)
			r.is(r.spent(), 2)
			r.is(r.read().Spine.Ledger.Pause.By, "me")

			// The old ledger goes again, and the log is whole.
			r.ok(r.beat(r.open(), "c", "copy"))
			r.is(r.filesOnBase(), []string{".loop/run-log.md", ".loop/state.md"})
			r.is(r.git("show main:.loop/run-log.md | grep -c '^## '"), "3")
		})
	}
}

func TestTheRecordOfLocalBeatsStaysOnTheBaseAndCounts(t *testing.T) {
	r := newRig(t)
	r.ok(r.beat(r.open(), "a", "copy"))
	r.edit("main", `echo 'version: 1' >.loop/ledger.yaml
		printf '\n## %s — L\n\n- **Status:** completed\n- **Tokens:** 10 total\n- **Loopbeat claim:** local\n' $(date -u +%FT%TZ) >>.loop/run-log.md`)
	r.ok(r.beat(r.open(), "b", "copy"))
	r.is(r.spent(), 12)
	r.is(slices.Contains(r.filesOnBase(), spine.LedgerPath), true)
	r.is(r.git("show main:.loop/run-log.md | grep -c '^## '"), "3")
}

func TestAContractsFilesAreEditedOnTheBase(t *testing.T) {
	r := newRig(t)
	r.edit("main", `echo '{"tasks": []}' >TASKS.json; echo '{"iteration_id": 0}' >.loop/state.json; echo '# Log' >RUNLOG.md`)
	r.ok(r.beat(r.open(), "a", "copy"))
	r.edit(config.AutoStateBranch, "echo Ours >>RUNLOG.md")
	r.edit("main", `sed 's/{/{"mine": 1, /' .loop/state.json >new; mv new .loop/state.json; echo Theirs >>RUNLOG.md`)
	r.ok(r.beat(r.open(), "b", "copy"))
	r.is(r.git("show main:RUNLOG.md"), "# Log\nTheirs\nOurs")
	r.is(r.git(`show main:.loop/state.json | grep -c '"mine": 1.*"iteration_id": 2'`), "1")
}

func TestBrokenTasksOnTheBaseAreNotWrittenOver(t *testing.T) {
	r := newRig(t)
	r.edit("main", `echo '{"tasks": []}' >TASKS.json; echo '{"iteration_id": 0}' >.loop/state.json`)
	r.ok(r.beat(r.open(), "a", ""))
	r.edit("main", `echo '{"tasks": [mine' >TASKS.json`)
	r.publish(r.open())
	r.is(r.git("show main:TASKS.json"), `{"tasks": [mine`)
	r.is(r.git("show main:.loop/run-log.md | grep -c '^## '"), "1")
}

func TestANamedLoopsStateFileIsCopied(t *testing.T) {
	r := newRig(t)
	r.edit("main", "echo 'loops: {docs: {state: DOCS.md}}' >.loop/config.yaml; echo '- [ ] D1: write' >DOCS.md")
	_, err := r.open().Update(t.Context(), func(snapshot *Snapshot) (Change, error) {
		snapshot.readLoopStates()
		snapshot.Spine.StateAt("DOCS.md").Tick("D1")
		return Change{}, nil
	})
	r.ok(err)
	r.publish(r.open())
	r.is(r.git("show main:DOCS.md"), "- [x] D1: write")
}

// anotherToolsReceipt is a script that adds a receipt of ten tokens to today's file.
const anotherToolsReceipt = `mkdir -p .loop/receipts; echo '{"tokens": 10}' >>.loop/receipts/$(date -u +%F).jsonl`

func TestOtherToolsReceiptsOnTheBaseCountOnceAndStay(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.ok(r.beat(r.open(), "a", ""))
	r.edit("main", "rm .loop/config.yaml; "+anotherToolsReceipt)
	r.ok(r.beat(r.open(), "b", ""))
	r.is(r.spent(), 12)

	r.edit("main", anotherToolsReceipt)
	r.is(r.spent(), 22)
	r.publish(r.open())
	r.is(slices.Contains(r.filesOnBase(), spine.LedgerPath), false)
	r.is(r.spent(), 22)

	r.edit("main", "echo torn >>.loop/receipts/$(date -u +%F).jsonl")
	r.says(r.read().Problems.Err(), "on the base branch, this is not a receipt")
}

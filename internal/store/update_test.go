package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/spine"
)

func TestALostRaceIsAppliedAgainOnTheWinnersCommit(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a", func() { r.ok(r.claim(r.open(), "b")) }))
	r.holds("loopbeat-state: b a")
}

func TestAPushThatLandedUnreportedIsNotRepeated(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.hook("reference-transaction", `[ $1 != committed ] || { touch cut; kill -9 $PPID; }`)
	r.ok(r.claim(r.open(), "a"))
	r.is(r.sh("ls $REMOTE/cut >/dev/null; git --git-dir=$REMOTE log --format=%s"), "loopbeat: a [skip ci]\nEdit\nStart")
}

func TestAnUnreadableFileIsNotWrittenOver(t *testing.T) {
	r := newRig(t)
	r.edit("main", "echo 'version: [' >.loop/ledger.yaml")
	r.says(r.claim(r.open(), "a"), "the ledger cannot be read")
}

func TestAnIdleReadCostsNoRoundTripForTheStateBranch(t *testing.T) {
	r := newRig(t)
	trips := func() int {
		trace := filepath.Join(t.TempDir(), "trace")
		s := r.open("GIT_TRACE=" + trace)
		_, err := s.Read(t.Context())
		r.ok(err)
		_, err = s.Update(t.Context(), func(*Snapshot) (Change, error) { return Change{}, nil })
		r.ok(err)
		log, _ := os.ReadFile(trace)
		return strings.Count(string(log), "built-in: git upload-pack")
	}
	r.is(trips(), 2) // the clone, and the spine's blobs
	r.protect()
	r.ok(r.claim(r.open(), "a"))
	r.is(trips(), 3) // and the blobs that only the state branch has
}

func TestASnapshotKnowsWhetherAnUpdateWouldWrite(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	snapshot := r.read()
	r.is(snapshot.NeedsUpdate(Change{Message: "nothing"}), false)
	r.is(snapshot.NeedsUpdate(Change{Files: spine.Files{"notes.md": []byte("new")}}), true)
	r.is(snapshot.NeedsUpdate(Change{Moves: []gitrepo.Move{{Branch: "work"}}}), true)
	addClaim(snapshot, "b")
	r.is(snapshot.NeedsUpdate(Change{}), true)
}

// Package observe gathers what the rules need to know besides the spine, from git, GitHub and this machine.
package observe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// View is what one beat or command has seen: the spine, the policy and the facts.
type View struct {
	BeatID   string
	Snapshot *store.Snapshot // the spine as last read or written
	Policy   policy.Policy
	Facts    turn.Facts // Its BaseCode is that of the moment when they were gathered.

	MayKeepAside bool // work is about to go to the ref for refused work, so the rules need its tip
}

// At gives the view of a later snapshot, with the same policy and facts.
func (v View) At(snapshot *store.Snapshot) View {
	v.Snapshot = snapshot
	return v
}

// Turn readies the rules for the view's snapshot, with the facts as they were gathered.
func (v View) Turn() turn.Turn {
	for _, loop := range v.Policy.Loops {
		_ = v.Snapshot.Spine.AddLoop(loop.Name, loop.State) // policy.Read reports the problems.
	}
	return turn.Turn{
		Spine:  v.Snapshot.Spine,
		Loops:  v.Policy.Loops,
		Loop:   v.Policy.Loop,
		Named:  v.Policy.Named,
		Facts:  v.Facts,
		Now:    v.Snapshot.Now,
		BeatID: v.BeatID,

		TaskLists: v.Snapshot.TaskLists(),
	}
}

// FreshTurn is Turn, with the facts that must be as new as the snapshot: the work branches and the base's files.
func (v View) FreshTurn(ctx context.Context, spineStore *store.Store) (turn.Turn, error) {
	t := v.Turn()
	if v.Snapshot.Tree == nil {
		return t, nil
	}
	if needsBranches(t) {
		branches, err := spineStore.Branches(ctx)
		if err != nil {
			return t, err
		}
		t.Facts.Branches = branches
	}
	if v.MayKeepAside || slices.ContainsFunc(t.Ledger().Items, isKeptAside) {
		tips, err := spineStore.KeptWork(ctx)
		if err != nil {
			return t, err
		}
		maps.Copy(tips, t.Facts.Branches)
		t.Facts.Branches = tips
	}
	code, err := baseCode(v.Snapshot, t)
	t.Facts.BaseCode = code
	t.Facts.Stale = v.Facts.BaseCode != "" && v.Facts.BaseCode != code
	return t, err
}

func isKeptAside(record spine.Record) bool {
	return record.Checkpoint != nil && strings.HasPrefix(record.Checkpoint.Branch, config.KeptWorkPrefix)
}

// needsBranches spares a loop with nothing to do a round trip.
func needsBranches(t turn.Turn) bool {
	ledger := *t.Ledger()
	if len(ledger.Claims) > 0 || len(turn.ProposedWork(ledger)) > 0 || len(t.Facts.Intake) > 0 {
		return true
	}
	return slices.ContainsFunc(t.Loops, func(loop config.Loop) bool { return len(queue.List(t.As(loop.Name))) > 0 })
}

// baseCode identifies the base's files, less those that beats write.
func baseCode(snapshot *store.Snapshot, t turn.Turn) (string, error) {
	own := append(spine.EvidencePaths(), spine.LedgerPath, snapshot.Spine.Paths.Log)
	for _, owner := range t.PerStateFile() {
		own = append(own, owner.State().Path())
	}
	return snapshot.Tree.Digest(append(own, snapshot.TaskPaths()...))
}

package store

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// splitLedger is a script that stores the ledger in two parts, as a beat does with a large one.
const splitLedger = `cd .loop; mkdir ledger-parts
	head -c 100 ledger.yaml >ledger-parts/1-of-2-aaaaaaaaaaaaaaaa.txt
	tail -c +101 ledger.yaml >ledger-parts/2-of-2-bbbbbbbbbbbbbbbb.txt
	{ printf 'version: 2\ncontinued_in:\n'; ls ledger-parts | sed 's/^/  - /'; } >ledger.yaml; cd ..`

func (r rig) ledgerParts(branch string) int {
	return len(strings.Fields(r.git("ls-tree -r --name-only " + branch + " .loop/ledger-parts")))
}

func TestALedgerInPartsMovesWhole(t *testing.T) {
	r := newRig(t)
	r.keepOnBase()
	r.ok(r.claim(r.open(), "a"))
	r.edit("main", "rm .loop/config.yaml; "+splitLedger)
	r.ok(r.beat(r.open(), "b", "copy"))
	r.holds("loopbeat-state: a")
	r.is(r.filesOnBase(), []string{".loop/run-log.md", ".loop/state.md"})
	r.is(r.ledgerParts(config.AutoStateBranch), 0)
}

func TestALargeLedgerIsStoredInPartsOnTheStateBranch(t *testing.T) {
	r := newRig(t)
	r.ok(r.claim(r.open(), "a"))
	text := strings.Repeat("x", textfile.LedgerLimit/2)
	_, err := r.open().Update(t.Context(), func(snapshot *Snapshot) (Change, error) {
		snapshot.Spine.Ledger.Items = []spine.Record{{Status: spine.Open, NextInput: text}}
		return Change{}, nil
	})
	r.ok(err)
	r.is(r.ledgerParts(config.AutoStateBranch), 2)
	r.is(r.read().Spine.Ledger.Items[0].NextInput == text, true)

	r.edit(config.AutoStateBranch, "rm .loop/ledger-parts/2-of-*")
	r.says(r.claim(r.open(), "b"), "its part .loop/ledger-parts/2-of-2-", "is missing")
}

func TestALedgersPartsAreNoNewsForTheSpinePullRequest(t *testing.T) {
	r := newRig(t)
	r.edit("main", "echo 'spine: {review: true}' >.loop/config.yaml")
	r.ok(r.beat(r.open(), "a", ""))
	updated, err := r.open().UpdateSpinePull(t.Context(), spine.BaseReview{}, Pull{})
	r.ok(err)
	r.ok(r.open().SpinePullOpened(t.Context(), updated.Series, 1))
	r.edit(config.AutoStateBranch, splitLedger)
	seen, isDue := r.read().SpinePull()
	r.is(isDue, false)

	// The pull request has a ledger of its own, so the state branch's parts do not belong in it.
	r.edit("main", "echo '- [ ] two' >>.loop/state.md")
	_, err = r.open().UpdateSpinePull(t.Context(), seen, Pull{Open: true})
	r.ok(err)
	r.is(r.git("rev-parse "+spinePullBranch+"~"), r.git("rev-parse main"))
	r.is(r.ledgerParts(spinePullBranch), 0)
}

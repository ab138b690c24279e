package render

import (
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/proof"
)

// proofRow is the proposed items of one kind.
type proofRow struct {
	Kind      string
	Items, Of int
	Merged    string
}

// proofRows gives none where nothing was proposed.
func (r Report) proofRows() []proofRow {
	all := r.Proof.Tested.Proposed + r.Proof.Untested.Proposed
	if all == 0 {
		return nil
	}
	return []proofRow{
		{Kind: proof.Tested, Items: r.Proof.Tested.Proposed, Of: all, Merged: howOftenMerged(r.Proof.Tested)},
		{Kind: proof.Untested, Items: r.Proof.Untested.Proposed, Of: all, Merged: howOftenMerged(r.Proof.Untested)},
	}
}

func howOftenMerged(fates audit.Fates) string {
	decided := fates.Merged + fates.Closed
	if decided == 0 {
		return "none merged or closed"
	}
	return percent(fates.Merged, decided) + " merged, " + grouped(fates.Merged) + " of " + grouped(decided)
}

func (t *reportText) proofs() {
	rows := t.proofRows()
	if len(rows) > 0 {
		t.heading("Proof", counted(rows[0].Of, "proposed item"))
	}
	for _, row := range rows {
		drawn := t.bar(int64(row.Items), int64(row.Of), t.Width-62, asIs)
		t.row("%-14s  %s %7s %4s  %s", row.Kind, drawn, grouped(row.Items), percent(row.Items, row.Of), row.Merged)
	}
}

package audit

import (
	"github.com/loopbeat/loopbeat/internal/evidence"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
)

// Proofs counts proposed items by whether a test shows them.
type Proofs struct {
	Tested      Fates    `json:"tested"`
	Untested    Fates    `json:"untested"`
	TestedShare *float64 `json:"tested_share"`
}

// Fates is what became of the proposed items of one kind. Those that are neither merged nor closed count for no rate.
type Fates struct {
	Proposed  int      `json:"proposed"`
	Merged    int      `json:"merged"`
	Closed    int      `json:"closed"`
	MergeRate *float64 `json:"merge_rate"`
}

// proofs goes by each item's last proposal, since the items of one pull request can differ.
func (m *spanMeasurement) proofs() (p Proofs) {
	kinds := map[string]*Fates{proof.Tested: &p.Tested, proof.Untested: &p.Untested}
	for _, record := range m.items {
		fates, isKnown := kinds[record.Target.Proof]
		if !isKnown {
			continue
		}
		fates.Proposed++
		switch code := handoff.StopReason(record).Code; {
		case !record.Target.Ended:
		case code == handoff.Merged:
			fates.Merged++
		case code == handoff.Closed:
			fates.Closed++
		}
		fates.MergeRate = evidence.Ratio(fates.Merged, fates.Merged+fates.Closed)
	}
	p.TestedShare = evidence.Ratio(p.Tested.Proposed, p.Tested.Proposed+p.Untested.Proposed)
	return p
}

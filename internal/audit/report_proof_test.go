package audit

import (
	"encoding/json"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestProofsAreCountedByItem(t *testing.T) {
	m := spanMeasurement{measurement: &measurement{}}
	for _, item := range [][2]string{
		{"tested", "merged"}, {"tested", "merged"}, {"tested", "merged"}, {"tested", "closed"}, {"tested", ""},
		{"tested", "skipped"}, {"untested", "closed"}, {"untested", ""}, {"", "merged"},
	} {
		target := spine.Target{Proof: item[0], Ended: item[1] != ""}
		m.items = append(m.items, spine.Record{Target: target, StopCode: item[1]})
	}
	const want = `{"tested":{"proposed":6,"merged":3,"closed":1,"merge_rate":0.75},` +
		`"untested":{"proposed":2,"merged":0,"closed":1,"merge_rate":0},"tested_share":0.75}`
	if got, _ := json.Marshal(m.proofs()); string(got) != want {
		t.Errorf("got %s", got)
	}
}

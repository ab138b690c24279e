package spine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestALedgerOverTheLimitIsRefused(t *testing.T) {
	s := texts{LedgerPath: "version: 1\n#" + strings.Repeat("x", ledgerLimit<<20)}.read()
	wantProblem(t, s, Error, LedgerPath+":1:", "over the limit of 16 MB")
}

func TestAManifestOverTheLimitIsRefused(t *testing.T) {
	s := contractWith(".loop/manifest.yaml", "#"+strings.Repeat("x", policyLimit<<20))
	wantProblem(t, s, Error, ".loop/manifest.yaml:1:", "over the limit of 1 MB")
}

func TestTheLoopNeverWritesALedgerThatItCannotRead(t *testing.T) {
	s := texts{}.read()
	text := strings.Repeat("漆を塗る", 5000)
	for i := range ledgerLimit<<20/len(text) + 1 {
		record := Record{Key: Key{ID: fmt.Sprint("issue-", i)}, Status: Open, Issue: &Issue{Number: i, Text: text}}
		s.Ledger.Items = append(s.Ledger.Items, record)
	}
	files := texts{}.after(s)
	names := slices.Sorted(maps.Keys(files))
	same(t, "three parts and their list", len(names), 4)
	again := files.read()
	same(t, "problems", again.Problems.Err(), nil)
	same(t, "records", len(again.Ledger.Items), len(s.Ledger.Items))
	for _, record := range again.Ledger.Items {
		same(t, record.ID+" is whole", record.Issue.Text == text, true)
	}

	again.Ledger.Items = again.Ledger.Items[:1]
	changes := again.Changes()
	for _, name := range names[:3] {
		content, changed := changes[name]
		same(t, name+" is evidence, and goes once the ledger is small", IsEvidence(name) && changed && content == nil, true)
	}
	same(t, "the small ledger", len(texts{LedgerPath: string(changes[LedgerPath])}.read().Ledger.Items), 1)

	delete(files, names[1])
	wantProblem(t, files.read(), Error, LedgerPath, "is missing")
	list := strings.TrimSuffix(files[LedgerPath], "\n")
	files[LedgerPath] = list[:strings.LastIndex(list, "\n")]
	wantProblem(t, files.read(), Error, LedgerPath, "each of its parts")
}

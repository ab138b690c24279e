package spine

import (
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

func TestReceiptsThatAreNotThere(t *testing.T) {
	now := time.Date(2031, 3, 10, 0, 5, 0, 0, time.UTC)
	lastWeek := budget.WeekStart(now).Add(-time.Hour)
	const trace = ".loop/traces/T1.json"
	for name, c := range map[string]struct {
		trace       string
		receiptAt   time.Time // zero for no receipt
		inLedger    bool
		wantMissing bool
		wantTokens  budget.Tokens
	}{
		"all is there":           {trace, now, true, false, 7},
		"deleted":                {trace, time.Time{}, true, true, 7},
		"deleted after release":  {"", time.Time{}, true, true, 7},
		"spent the week before":  {trace, lastWeek, true, false, 0},
		"released weeks later":   {"", now.AddDate(0, 0, -20), true, false, 0},
		"a copy of the log only": {trace, time.Time{}, false, false, 7},
	} {
		t.Run(name, func(t *testing.T) {
			spend := budget.Spend{Tokens: 7}
			s := Read(fstest.MapFS{}, fstest.MapFS{}, Paths{}, now)
			s.Append(Entry{At: now, Beat: "b1", Loop: "default", Item: "T1", Status: "completed", Spend: spend, Trace: c.trace})
			if c.inLedger {
				s.Ledger.Items = []Record{{Key: Key{Loop: "default", ID: "T1"}, Status: Open, Evidence: []string{trace}}}
			}
			if !c.receiptAt.IsZero() {
				if err := s.AddReceipt(Receipt{At: c.receiptAt, Claim: "b1", Spend: spend}); err != nil {
					t.Fatal(err)
				}
			}
			files := fstest.MapFS{}
			for name, content := range s.Changes() {
				files[name] = &fstest.MapFile{Data: content}
			}

			s = Read(files, files, Paths{}, now)
			missing := slices.ContainsFunc(s.Problems, func(p Problem) bool { return p.Code == "missing_receipts" })
			if missing != c.wantMissing || missing != (s.Problems.Err() != nil) {
				t.Errorf("problems: %v", s.Problems)
			}
			s.CountUnreceipted(now)
			if got := budget.Sum(s.Charges(now), "", now).Weekly.Tokens; got != c.wantTokens {
				t.Errorf("%d tokens count, want %d", got, c.wantTokens)
			}
		})
	}
}

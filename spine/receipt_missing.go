package spine

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

// unreceipted gives those of this week's log entries of ours that spent something and have no receipt.
func (s *Spine) unreceipted(entries []Entry, now time.Time) (found []Entry) {
	start := budget.WeekStart(now)
	for _, e := range entries {
		isOurs := e.Beat != "" && e.Beat != noBeat
		if isOurs && !e.At.Before(start) && e.Spend != (budget.Spend{}) {
			found = append(found, e)
		}
	}
	found = withoutReceipted(found, s.Receipts)
	if len(found) == 0 {
		return nil
	}
	// A beat may spend in one week, and be settled or released in the next.
	files, _ := fs.ReadDir(s.state, receiptsDir)
	files = slices.DeleteFunc(files, func(file fs.DirEntry) bool {
		return path.Ext(file.Name()) != ".jsonl" || mayCount(file.Name(), start)
	})
	for _, file := range files[max(0, len(files)-2):] {
		name := path.Join(receiptsDir, file.Name())
		raw, _ := fs.ReadFile(s.state, name)
		receipts, _ := parseReceipts(name, textfile.Decode(raw))
		found = withoutReceipted(found, receipts)
	}
	return found
}

func withoutReceipted(entries []Entry, receipts []Receipt) []Entry {
	receipted := map[string]bool{}
	for _, receipt := range receipts {
		receipted[receipt.Claim] = true
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return receipted[e.Beat] })
}

// CountUnreceipted has our log entries count toward the caps where their receipts are not here,
// as in a checkout of the base while the record is on a state branch.
func (s *Spine) CountUnreceipted(now time.Time) {
	s.log.unreceipted = s.unreceipted(s.log.entries, now)
}

// missingReceipts finds a beat that the ledger knows, and whose receipts have been lost.
func (s *Spine) missingReceipts(now time.Time) Problems {
	for _, e := range s.unreceipted(s.log.entries, now) {
		record := s.Ledger.Record(Key{Loop: e.Loop, ID: e.Item})
		wasReleased := e.Trace == ""
		if record != nil && (wasReleased || slices.Contains(record.Evidence, e.Trace)) {
			message := fmt.Sprintf("the receipts of the beat on %s at %s are missing, so spend cannot be counted; "+
				"restore them from the last good commit (git log -- %s)", e.Item, timestamp(e.At), receiptsDir)
			return Problems{errorAt(receiptsPath(e.At), 1, "missing_receipts", message)}
		}
	}
	return nil
}

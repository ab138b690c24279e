package spine

import (
	"io/fs"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
)

// countReceiptsOf takes in this week's receipts on the base, where other tools go on writing them
// after the record has moved to a state branch.
func (s *Spine) countReceiptsOf(base fs.FS, now time.Time) {
	s.base = base
	theirs, problems := readReceipts(base, budget.WeekStart(now))
	for _, problem := range problems {
		if !slices.Contains(s.Problems, problem) {
			problem.Message = "on the base branch, " + problem.Message
			s.Problems = append(s.Problems, problem)
		}
	}
	s.Receipts = joinReceipts(s.Receipts, theirs)
	s.log.unreceipted = withoutReceipted(s.log.unreceipted, s.Receipts)
}

// joinReceipts adds to ours those of theirs that are not among them. Equal lines on one branch all count.
func joinReceipts(ours, theirs []Receipt) []Receipt {
	if len(theirs) == 0 {
		return ours
	}
	inUTC := func(receipt Receipt) Receipt {
		receipt.At = receipt.At.UTC()
		return receipt
	}
	unmatched := map[Receipt]int{}
	for _, receipt := range ours {
		unmatched[inUTC(receipt)]++
	}
	for _, receipt := range theirs {
		if unmatched[inUTC(receipt)] > 0 {
			unmatched[inUTC(receipt)]--
		} else {
			ours = append(ours, receipt)
		}
	}
	return ours
}

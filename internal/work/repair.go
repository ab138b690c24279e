package work

import (
	"cmp"
	"context"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/spine"
)

// repair has the maker answer an objection.
func (j job) repair(ctx context.Context, d draft, o objection) (draft, error) {
	answer, err := j.maker.ask(ctx, d, engine.Repair, o.reason+"\n\n"+o.detail)
	if err != nil {
		return d, err
	}
	j.journal.addRepair(repairRecord(o, answer))
	d.Title = cmp.Or(answer.Title, d.Title)
	d.Summary = cmp.Or(answer.Summary, d.Summary)
	return j.commitChange(ctx, d)
}

// repairRecord gives nil for a repair that answers the reviewer, since a record is about red checks.
func repairRecord(o objection, answer engine.Answer) *spine.Repair {
	if len(o.red) == 0 {
		return nil
	}
	return &spine.Repair{
		FailureMode: cmp.Or(answer.FailureMode, o.reason),
		Hypothesis:  cmp.Or(answer.Hypothesis, "none given"),
		Action:      cmp.Or(answer.Summary, "not described"),
	}
}

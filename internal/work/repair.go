package work

import (
	"cmp"
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// repair has the maker answer an objection.
func (j job) repair(ctx context.Context, d draft, o objection) (draft, error) {
	answer, err := j.maker.ask(ctx, d, engine.Repair, o.reason+"\n\n"+o.detail)
	if answer.Status == engine.Unfinished {
		d.Phase = spine.Making // The checks may pass on half a repair, so an agent has to go on from it.
		return d, unfinished(cmp.Or(answer.Handover, answer.Summary) + "\n\nIt was a repair, because " + o.reason + ".")
	}
	if err != nil {
		return d, err
	}
	j.journal.addRepair(repairRecord(o, answer))
	d.Title = cmp.Or(answer.Title, d.Title)
	d.Summary = withRepair(d.Summary, answer.Summary)
	d.Phase = spine.Verifying
	d.leftOutSlips = ""
	return j.commitChange(ctx, d)
}

// withRepair adds what a repair says to the maker's account, which it never replaces.
func withRepair(account, repair string) string {
	if strings.Contains(account, repair) {
		return account
	}
	added := "\n\nIn a repair: " + textfile.Cut(repair, longestText)
	if len(account)+len(added) > longestSummary {
		return account
	}
	return strings.TrimSpace(account + added)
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

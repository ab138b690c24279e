package work

import (
	"cmp"
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

func (r *run) repair(ctx context.Context, o objection) error {
	answer, err := r.work(ctx, engine.Repair, o.reason+"\n\n"+o.detail)
	if err != nil {
		return err
	}
	r.trace.Repairs++
	r.at.Summary = cmp.Or(answer.Summary, r.at.Summary)
	if len(o.red) > 0 {
		r.repairing = &spine.Repair{
			Attempt: r.trace.Repairs, Before: r.result.Bundles[len(r.result.Bundles)-1],
			FailureMode: cmp.Or(answer.FailureMode, o.reason), Hypothesis: cmp.Or(answer.Hypothesis, "none given"),
			Action: cmp.Or(answer.Summary, "not described"),
		}
	}
	return r.recordSomething(ctx)
}

// addBundle keeps a verification's evidence, and completes the record of the repair that led to it.
func (r *run) addBundle(runs, failed []verify.Run) {
	if len(runs) == 0 {
		return
	}
	bundle := spine.Bundle{
		Iteration: len(r.result.Bundles) + 1, Task: r.Item.ID, Outcome: "PASS", Commit: r.head(),
		Score: float64(len(runs)-len(failed)) / float64(len(runs)), Checks: checksOf(runs),
	}
	var remaining []string
	for _, ran := range failed {
		bundle.Outcome = "FAIL"
		remaining = append(remaining, ran.Name)
	}
	r.result.Bundles = append(r.result.Bundles, bundle)
	if repair := r.repairing; repair != nil {
		repair.After = bundle
		repair.Remaining = strings.Join(remaining, ", ")
		r.result.Repairs = append(r.result.Repairs, *repair)
		r.repairing = nil
	}
}

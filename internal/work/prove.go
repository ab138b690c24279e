package work

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// objection is why a commit is not accepted: red checks, or the reviewer's findings.
type objection struct {
	reason      string
	detail      string
	fingerprint string // equal for the same objection
	red         []verify.Run
	wantsTest   bool // and nothing else is wrong
}

// prove verifies and reviews the commit, and has it repaired until it is accepted or the repairs run out.
func (j job) prove(ctx context.Context, d draft) (draft, error) {
	var last objection
	for {
		judged, objected, err := j.judge(ctx, d)
		if objected == nil || err != nil {
			return judged, err
		}
		if objected.wantsTest {
			return j.repairWithTest(ctx, judged, *objected)
		}
		if objected.fingerprint == last.fingerprint {
			return judged, j.giveUp(ctx, judged, *objected, handoff.SameFailure, "a repair left it just as it was")
		}
		if judged.repairs >= j.ticket.Loop.RepairCap {
			why := fmt.Sprintf("the repair_cap of %d is used up", j.ticket.Loop.RepairCap)
			return judged, j.giveUp(ctx, judged, *objected, handoff.RepairsUsedUp, why)
		}
		last = *objected
		judged.repairs++
		d, err = j.repair(ctx, judged, *objected)
		if err != nil {
			return d, err
		}
	}
}

// judge runs the checks, and gives a commit that passes them its further runs and its review.
// It gives no objection to one that is accepted.
func (j job) judge(ctx context.Context, d draft) (draft, *objection, error) {
	// Tests that a repair removed outright are for the reviewer to judge.
	mendsRed := d.WasRed && !d.onlyRemovedTests()
	d, runs, err := j.checks.verify(ctx, d)
	if err != nil {
		return d, nil, err
	}
	if objected := objectionTo(runs); objected != nil {
		return d, objected, nil
	}
	d, err = j.checks.runFurther(ctx, d, runs)
	if err != nil {
		if mendsRed {
			d = d.markedRed() // The beat that goes on has yet to see how the checks became green.
		}
		return d, nil, err
	}
	if mendsRed && len(d.findings().Dodged) > 0 {
		return d, nil, dodgesTests(greenByWeakening, d)
	}
	if objected := missingTestObjection(j.ticket.Loop, d); objected != nil {
		return d, objected, nil
	}
	return j.reviewer.review(ctx, d, checksOf(runs))
}

// objectionTo gives nil if all the runs passed.
func objectionTo(runs []verify.Run) *objection {
	red := workspace.NotPassed(runs)
	if len(red) == 0 {
		return nil
	}
	o := &objection{red: red}
	var reasons []string
	for _, ran := range red {
		reason := fmt.Sprintf("the check %q %s (exit %d)", ran.Name, ran.Result, ran.ExitCode)
		if onlyRewrote(ran) {
			const rewrites = "the check %q changes %s, so it proves nothing of the commit"
			reason = fmt.Sprintf(rewrites, ran.Name, ran.ChangedFiles())
		}
		reasons = append(reasons, reason)
		o.detail += ran.Show() + "\n\n"
		o.fingerprint += ran.Name + ran.Fingerprint
	}
	o.reason = strings.Join(reasons, ", and ")
	return o
}

const longestDetail = 4000 // bytes of a failure that the ledger keeps for the next attempt

// giveUp ends work that will get no further repair in this beat.
func (j job) giveUp(ctx context.Context, d draft, o objection, code handoff.Code, why string) error {
	check, err := j.checks.failsWithoutWork(ctx, d, o.red)
	if err != nil {
		return err
	}
	end := failed(code, o.reason+"; "+why, toLookAt)
	end.detail = textfile.Head(o.detail, longestDetail)
	action := j.ticket.Loop.Gate(config.RepairsGate)
	switch {
	case check != "":
		const reason = "the check %q fails, and fails on the base too; the work is kept and no attempt is charged"
		waiting := waitForBase(spine.Failed, check, fmt.Sprintf(reason, check))
		waiting.detail = end.detail
		return waiting
	case action == config.Ask:
		end.outcome = spine.Waiting
		end.code = handoff.GateAsks
		end.reason += "; approval allows another round of repairs"
		end.next = handoff.AskAPerson
		end.gate = string(config.RepairsGate)
		end.keep = toResume
	case action == config.Abort:
		end.next = handoff.Block
	}
	return end
}

package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// objection is why a commit is not accepted: red commands, or the reviewer's findings.
type objection struct {
	reason      string
	detail      string
	fingerprint string
	red         []verify.Run
}

// prove verifies and reviews the commit, and has it repaired until it is accepted or the repairs run out.
func (r *run) prove(ctx context.Context) error {
	for {
		objected, err := r.verify(ctx)
		if objected == nil && err == nil {
			objected, err = r.review(ctx)
		}
		if objected == nil || err != nil {
			return err
		}
		if objected.fingerprint == r.lastRed {
			return r.giveUp(ctx, *objected, "a repair left it just as it was")
		} else if r.trace.Repairs >= r.Loop.RepairCap {
			return r.giveUp(ctx, *objected, fmt.Sprintf("the repair_cap of %d is used up", r.Loop.RepairCap))
		}
		r.lastRed = objected.fingerprint
		if err := r.repair(ctx, *objected); err != nil {
			return err
		}
	}
}

// runFresh runs commands on a fresh checkout of a commit, so that nothing the agent left behind can make them pass.
func (r *run) runFresh(ctx context.Context, phase spine.Phase, commit string, commands []spine.Command) (runs []verify.Run, err error) {
	if len(commands) == 0 {
		return nil, nil
	}
	done := r.step(phase)
	defer func() { done(err == nil && len(red(runs)) == 0) }()
	w, err := r.checkOut(ctx, commit, nil)
	if err != nil {
		return nil, err
	}
	defer r.discard(w)
	if failed := r.setUp(ctx, w); failed != nil {
		return []verify.Run{*failed}, context.Cause(ctx)
	}
	for _, command := range commands {
		runs = append(runs, r.execute(ctx, w, command))
	}
	return runs, context.Cause(ctx)
}

func red(runs []verify.Run) []verify.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(ran verify.Run) bool { return ran.Result == spine.Passed })
}

func checksOf(runs []verify.Run) (checks []spine.Check) {
	for _, ran := range runs {
		checks = append(checks, ran.Check)
	}
	return checks
}

func (r *run) verify(ctx context.Context) (*objection, error) {
	runs, err := r.runFresh(ctx, spine.Verifying, r.head(), r.Verify)
	if err != nil {
		return nil, err
	}
	r.trace.Checks = checksOf(runs)
	failed := red(runs)
	r.addBundle(runs, failed)
	if len(failed) > 0 {
		if !r.at.WasRed {
			r.at.WasRed = true
			r.at.Weakened = r.weakened
		}
		r.at.Phase = spine.Verifying
		return objectTo(failed), nil
	}
	for _, warning := range r.weakened {
		if r.at.WasRed && !slices.Contains(r.at.Weakened, warning) {
			return nil, unsafe("a repair turned the checks green by weakening them", []diffrule.Violation{{Message: warning}})
		}
	}
	r.at.Phase = spine.Reviewing
	r.at.WasRed = false
	r.at.Weakened = nil
	return nil, nil
}

func objectTo(failed []verify.Run) *objection {
	o := &objection{red: failed}
	var reasons []string
	for _, ran := range failed {
		reasons = append(reasons, fmt.Sprintf("the check %q %s (exit %d)", ran.Name, ran.Result, ran.ExitCode))
		o.detail += fmt.Sprintf("$ %s\n%s\n(exit %d)\n\n", ran.Command, strings.TrimSpace(ran.Output), ran.ExitCode)
		o.fingerprint += ran.Name + ran.Fingerprint
	}
	o.reason = strings.Join(reasons, ", and ")
	return o
}

const longestDetail = 4000 // bytes of a failure that the ledger keeps for the next attempt

func (r *run) giveUp(ctx context.Context, o objection, why string) error {
	end := &ending{outcome: spine.Failed, reason: o.reason + "; " + why, keep: toLookAt}
	end.detail = textfile.Head(o.detail, longestDetail)
	check, err := r.redOnBase(ctx, o.red)
	switch {
	case err != nil:
		return err
	case check != "":
		end.reason = fmt.Sprintf("the check %q fails, and fails on the base too; the work is kept and no attempt is charged", check)
		end.next = handoff.WaitForBase
		end.gate = check
		end.keep = toResume
	case r.Loop.Gate(config.RepairsGate) == config.Ask:
		end.outcome = spine.Waiting
		end.reason = end.reason + "; approval allows another round of repairs"
		end.next = handoff.AskAPerson
		end.gate = string(config.RepairsGate)
		end.keep = toResume
	case r.Loop.Gate(config.RepairsGate) == config.Abort:
		end.next = handoff.Block
	}
	return end
}

// redOnBase names a failed check if every one of them also fails without the work.
func (r *run) redOnBase(ctx context.Context, failed []verify.Run) (string, error) {
	commands := slices.DeleteFunc(slices.Clone(r.Verify), func(command spine.Command) bool {
		return !slices.ContainsFunc(failed, func(ran verify.Run) bool { return ran.Name == command.Name })
	})
	if len(commands) == 0 || r.IsContract && commands[0].Name == handoff.TaskCheck {
		return "", nil
	}
	r.say("the same checks, without the work:")
	runs, err := r.runFresh(ctx, spine.Verifying, r.at.Start, commands)
	if err != nil || len(red(runs)) < len(runs) {
		return "", err
	}
	return commands[0].Name, nil
}

// holdout runs last. Neither its commands nor their output reach the spine, since the agent can read that.
func (r *run) holdout(ctx context.Context) error {
	runs, err := r.runFresh(ctx, spine.Holdout, r.head(), r.Loop.Holdout.List)
	if err != nil {
		return err
	}
	r.trace.Holdouts = checksOf(runs)
	for i := range r.trace.Holdouts {
		r.trace.Holdouts[i].Command = ""
	}
	failed := red(runs)
	if len(failed) == 0 {
		return nil
	}
	r.result.Unprovable = true
	reason := fmt.Sprintf("verification passed but the holdout %q %s", failed[0].Name, failed[0].Result)
	r.trace.FalseCompletion = failed[0].Result == spine.Red
	if r.trace.FalseCompletion {
		reason += ": a false completion"
	}
	return &ending{outcome: spine.Failed, reason: reason, keep: toLookAt}
}

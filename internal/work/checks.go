package work

import (
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// checks runs the commands that judge a commit, each time in a fresh workspace.
type checks struct {
	ticket     *handoff.Ticket
	journal    *journal
	commits    commits
	workspaces *workspace.Factory
}

// run runs commands once on a commit, as one step of the trace.
func (c checks) run(
	ctx context.Context, phase spine.Phase, commit string, commands []spine.Command,
) (workspace.Outcome, error) {
	if len(commands) == 0 {
		return workspace.Outcome{}, nil
	}
	step := c.journal.beginStep(phase)
	outcome, err := c.workspaces.RunFresh(ctx, commit, commands)
	c.journal.endStep(step, err == nil && len(outcome.Red()) == 0)
	return outcome, err
}

// verify runs the loop's checks on a draft. A red check is no error.
func (c checks) verify(ctx context.Context, d draft) (draft, []verify.Run, error) {
	var runs []verify.Run
	if len(c.ticket.Verify) > 0 {
		step := c.journal.beginStep(spine.Verifying)
		var err error
		d, runs, err = c.verifyAsPushed(ctx, d)
		c.journal.endStep(step, err == nil && len(workspace.NotPassed(runs)) == 0)
		if err != nil {
			return d, nil, err
		}
	}
	c.journal.addVerification(d.head(), runs)
	if len(workspace.NotPassed(runs)) > 0 {
		d.Phase = spine.Verifying
		return d.markedRed(), runs, nil
	}
	if _, hasReviewer := c.ticket.Loop.ReviewEngine(); hasReviewer && d.onlyRemovedTests() {
		d.Review = nil
		return d, runs, nil // It stays unverified until the reviewer has judged that, in this beat or a later one.
	}
	d, err := d.markedGreen()
	return d, runs, err
}

// verifyAsPushed gives verdicts on exactly the commit of the draft that it gives.
// Where the commands pass but change tracked files, that is taken in once, and they run again.
func (c checks) verifyAsPushed(ctx context.Context, d draft) (draft, []verify.Run, error) {
	outcome, err := c.workspaces.Verify(ctx, d.head(), c.ticket.Verify)
	if err != nil {
		return d, nil, err
	}
	d = d.withFlakes(outcome.Flaky)
	if len(outcome.Red()) > 0 {
		return d, verdictsOn(outcome), nil
	}
	d, taken, err := c.takeIn(ctx, d, outcome)
	if err != nil || !taken {
		return d, verdictsOn(outcome), err
	}
	outcome, err = c.workspaces.Verify(ctx, d.head(), c.ticket.Verify)
	return d.withFlakes(outcome.Flaky), verdictsOn(outcome), err
}

// holdout runs last. Neither its commands nor their output reach the spine, since the agent can read that.
func (c checks) holdout(ctx context.Context, commit string) error {
	outcome, err := c.runHoldouts(ctx, commit)
	if err != nil {
		return err
	}
	runs := verdictsOn(outcome)
	holdouts := checksOf(runs)
	for i := range holdouts {
		holdouts[i].Command = ""
	}
	result := &c.journal.result
	result.Trace.Holdouts = holdouts
	red := workspace.NotPassed(runs)
	if len(red) == 0 {
		return nil
	}
	result.Unprovable = true
	reason := fmt.Sprintf("verification passed but the holdout %q %s", red[0].Name, red[0].Result)
	if onlyRewrote(red[0]) {
		reason = fmt.Sprintf("the holdout %q changes tracked files, so it proves nothing of the commit", red[0].Name)
		return failed(handoff.CheckRewrites, reason, toLookAt)
	}
	if red[0].Result != spine.Red {
		return failed(handoff.HoldoutCannotRun, reason, toLookAt)
	}
	result.Trace.FalseCompletion = true
	return failed(handoff.FalseCompletion, reason+": a false completion", toLookAt)
}

func checksOf(runs []verify.Run) (all []spine.Check) {
	for _, ran := range runs {
		all = append(all, ran.Check)
	}
	return all
}

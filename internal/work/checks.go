package work

import (
	"context"
	"fmt"
	"slices"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// checks runs the commands that judge a commit, each time in a fresh workspace.
type checks struct {
	ticket     *handoff.Ticket
	journal    *journal
	workspaces *workspace.Factory
}

// run runs commands on a commit, as one step of the trace.
func (c checks) run(ctx context.Context, phase spine.Phase, commit string, all []spine.Command) ([]verify.Run, error) {
	if len(all) == 0 {
		return nil, nil
	}
	step := c.journal.beginStep(phase)
	runs, err := c.workspaces.RunFresh(ctx, commit, all)
	c.journal.endStep(step, err == nil && len(notPassed(runs)) == 0)
	return runs, err
}

// verify runs the loop's checks on a draft. A red check is no error.
func (c checks) verify(ctx context.Context, d draft) (draft, []verify.Run, error) {
	runs, err := c.run(ctx, spine.Verifying, d.head(), c.ticket.Verify)
	if err != nil {
		return d, nil, err
	}
	c.journal.addVerification(d.head(), runs)
	if len(notPassed(runs)) > 0 {
		d.Phase = spine.Verifying
		return d.markedRed(), runs, nil
	}
	d, err = d.markedGreen()
	return d, runs, err
}

// redOnBase names one of the checks that are red, if every one of them is also red at start, without the work.
func (c checks) redOnBase(ctx context.Context, start string, red []verify.Run) (string, error) {
	var commands []spine.Command
	for _, command := range c.ticket.Verify {
		if slices.ContainsFunc(red, func(ran verify.Run) bool { return ran.Name == command.Name }) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 || startsWithTaskCheck(c.ticket, commands) {
		return "", nil
	}
	c.journal.say("the same checks, without the work:")
	runs, err := c.run(ctx, spine.Verifying, start, commands)
	if err != nil || len(notPassed(runs)) < len(runs) {
		return "", err
	}
	return commands[0].Name, nil
}

// holdout runs last. Neither its commands nor their output reach the spine, since the agent can read that.
func (c checks) holdout(ctx context.Context, commit string) error {
	runs, err := c.run(ctx, spine.Holdout, commit, c.ticket.Loop.Holdout.List)
	if err != nil {
		return err
	}
	holdouts := checksOf(runs)
	for i := range holdouts {
		holdouts[i].Command = ""
	}
	result := &c.journal.result
	result.Trace.Holdouts = holdouts
	red := notPassed(runs)
	if len(red) == 0 {
		return nil
	}
	result.Unprovable = true
	reason := fmt.Sprintf("verification passed but the holdout %q %s", red[0].Name, red[0].Result)
	if red[0].Result != spine.Red {
		return failed(handoff.HoldoutCannotRun, reason, toLookAt)
	}
	result.Trace.FalseCompletion = true
	return failed(handoff.FalseCompletion, reason+": a false completion", toLookAt)
}

func notPassed(runs []verify.Run) []verify.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(ran verify.Run) bool { return ran.Result == spine.Passed })
}

func checksOf(runs []verify.Run) (all []spine.Check) {
	for _, ran := range runs {
		all = append(all, ran.Check)
	}
	return all
}

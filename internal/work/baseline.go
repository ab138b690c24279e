package work

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/trial"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// RunBaseline runs a loop's setup, services and checks on the base, outside any beat and with no agent.
// It tells host.Log how each went, and keeps the caches of a green run for the next beat. It uses neither the host's
// Engines nor its Progress. host.Secrets must know the loop's workspace.SecretValues.
func RunBaseline(
	ctx context.Context, host Host, in handoff.Instructions, base workspace.Base,
) (workspace.Baseline, error) {
	workspaces := newWorkspaces(host, in, base, &journal{secrets: host.Secrets, log: host.Log})
	defer workspaces.Close()
	return workspaces.RunBaseline(ctx)
}

// TryBaseline is RunBaseline that leaves nothing outside host.Scratch, and logs no output: its caller shows that.
func TryBaseline(
	ctx context.Context, host Host, in handoff.Instructions, base workspace.Base,
) (workspace.Baseline, error) {
	journal := &journal{secrets: host.Secrets, log: host.Log}
	workspaces := newWorkspaces(host, in, base, journal)
	if err := workspaces.KeepToScratch(); err != nil {
		return workspace.Baseline{}, err
	}
	workspaces.Report = func(ran verify.Run) {
		ran.Output = ""
		journal.sayRun(ran)
	}
	defer workspaces.Close()
	return workspaces.RunBaseline(ctx)
}

func newWorkspaces(host Host, in handoff.Instructions, base workspace.Base, journal *journal) *workspace.Factory {
	return &workspace.Factory{
		Instructions: in,
		Base:         base,
		Repo:         host.Repo,
		Scratch:      host.Scratch,
		Environ:      host.Environ,
		Hidden:       host.Hidden,
		Secrets:      host.Secrets,
		Removals:     host.Removals,
		Report:       journal.sayRun,
		Notice:       func(text string) { journal.notice(text) },
	}
}

// takeBaseline warms the caches, and finds before any spend what would keep new work from being proved.
// Work that is there already goes on regardless, since it may hold the cure.
func (c checks) takeBaseline(ctx context.Context, d draft) (draft, error) {
	ticket := c.ticket
	if len(ticket.Setup)+len(ticket.Loop.Services)+len(ticket.BaseChecks()) == 0 {
		return d, nil
	}
	c.journal.say("the baseline, on the untouched base:")
	step := c.journal.beginStep(spine.Setup)
	baseline, err := c.workspaces.Baseline(ctx)
	c.journal.endStep(step, err == nil && baseline.IsGreen())
	if err != nil {
		return d, failedFree(handoff.NoWorkspace, err.Error(), notAtAll)
	}
	if baseline.Reused {
		c.journal.say("an earlier beat found it green, and its caches are used")
	}
	if len(baseline.Variables) > 0 {
		return d, failedFree(handoff.NotStarted, baseline.Variables[0].Message, notAtAll)
	}
	c.journal.notice(trial.Loop{Instructions: ticket.Instructions}.UnseenRefusals(baseline)...)
	if d.Start == ticket.BaseCommit {
		d.redOnBase = baseline.Red()
		d.checksAtStart = baseline.Checks
	}
	d.flaky = baseline.Flaky
	if d.head() != ticket.BaseCommit {
		return d, nil
	}
	if red := baseline.Red(); len(red) > 0 && len(baseline.Gaps) > 0 {
		reason := fmt.Sprintf("%q fails on a checkout of the base that is not whole. %s", red[0].Name, baseline.Gaps[0])
		return d, failedFree(handoff.NoWorkspace, reason, notAtAll)
	}
	if baseline.Unprovable != "" && len(ticket.Verify) > 0 {
		return d, failedFree(handoff.CheckRewrites, "no work could be proved: "+baseline.Unprovable, notAtAll)
	}
	return d, requirePrepared(baseline.Preparation, ticket.ConfigPath)
}

// requirePrepared ends work that no agent has begun, if setup or a service failed.
func requirePrepared(prepared workspace.Preparation, configPath string) error {
	failed := prepared.Failed()
	switch {
	case failed == nil:
		return nil
	case len(prepared.Services) == 0:
		reason := fmt.Sprintf("setup %s before the agent started: %s exited %d; correct setup: in %s",
			failed.Result, failed.Command, failed.ExitCode, configPath)
		return failedFree(handoff.SetupFailed, reason, notAtAll)
	}
	const longestOutput = 300
	said := verify.Clip(strings.Join(strings.Fields(failed.Output), " "), longestOutput)
	const reason = "the %s did not get ready; correct services: in %s; it said: %s"
	return failedFree(handoff.ServiceNotReady, fmt.Sprintf(reason, failed.Name, configPath, said), notAtAll)
}

// showRedOnBase is for the maker's prompt.
func showRedOnBase(d draft) string {
	var shown []string
	for _, ran := range d.redOnBase {
		ran.Output = verify.Clip(ran.Output, longestDetail/2)
		shown = append(shown, ran.Show())
	}
	return textfile.Cut(strings.Join(shown, "\n\n"), 2*longestDetail)
}

// failsWithoutWork names one of the red runs if they all fail on the base too, and where the work starts.
// A baseline that was green is run again, since an outage may have begun since.
func (c checks) failsWithoutWork(ctx context.Context, d draft, red []verify.Run) (string, error) {
	ticket := c.ticket
	isTaskCheck := func(ran verify.Run) bool { return ticket.IsContract && ran.Name == handoff.TaskCheck }
	if len(red) == 0 || slices.ContainsFunc(red, isTaskCheck) {
		return "", nil
	}
	if allAmong(red, d.redOnBase) {
		return red[0].Name, nil
	}
	c.journal.say("the same checks, without the work:")
	if d.Start != ticket.BaseCommit {
		atStart, err := c.run(ctx, spine.Verifying, d.Start, ticket.BaseChecks())
		if err != nil || !allAmong(red, atStart.Red()) {
			return "", err
		}
	}
	step := c.journal.beginStep(spine.Verifying)
	baseline, err := c.workspaces.RunBaseline(ctx)
	c.journal.endStep(step, err == nil && baseline.IsGreen())
	if err != nil || !allAmong(red, baseline.Red()) {
		return "", err
	}
	return red[0].Name, nil
}

// allAmong goes by the runs' names.
func allAmong(runs, others []verify.Run) bool {
	for _, ran := range runs {
		if !slices.ContainsFunc(others, func(other verify.Run) bool { return other.Name == ran.Name }) {
			return false
		}
	}
	return true
}

// waitForBase keeps the work, and uses no attempt. The item waits until the check passes on the base.
func waitForBase(outcome spine.Outcome, check, reason string) *ending {
	return &ending{
		outcome: outcome,
		code:    handoff.RedOnBase,
		reason:  reason,
		next:    handoff.WaitForBase,
		gate:    check,
		keep:    toResume,
	}
}

package work

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// maker is the agent that plans, makes and repairs, with the one workspace that those calls share.
type maker struct {
	ticket     *handoff.Ticket
	journal    *journal
	engine     *engine.Engine
	caller     caller
	commits    commits
	workspaces *workspace.Factory

	workspace   *workspace.Workspace // nil until it is needed
	uncommitted bool                 // the agent has had the chance to write since the last commit
}

// ask has the agent do a role, and takes in its notes. The work ends if the agent says that it is
// blocked, or if that cannot be told from its answer.
func (m *maker) ask(ctx context.Context, d draft, role engine.Role, failure string) (engine.Answer, error) {
	if m.workspace == nil {
		step := m.journal.beginStep(spine.Setup)
		err := m.openWorkspace(ctx, d)
		m.journal.endStep(step, err == nil)
		if err != nil {
			return engine.Answer{}, err
		}
	}
	if err := m.caller.mayCall(ctx, d); err != nil {
		return engine.Answer{}, err
	}
	if !role.ReadOnly() {
		m.uncommitted = true
	}
	brief := makerBrief(m.ticket, role, d)
	brief.Failure = failure
	if failure != "" && d.leftOut != "" {
		brief.Failure += "\n\n" + d.leftOut
	}
	answer, err := m.caller.call(ctx, m.engine, m.workspace, brief)
	if err != nil {
		return engine.Answer{}, err
	}
	m.journal.addNotes(role, answer)
	said := strings.TrimSpace(answer.Summary + " " + strings.Join(answer.Escalations, " "))
	switch answer.Status {
	case engine.Blocked:
		return answer, needsPerson(handoff.AgentBlocked, withDetail("the agent needs a person", said))
	case engine.Unreadable:
		const reason = `the agent's answer cannot be read as "done" or "blocked"`
		return answer, failed(handoff.StatusUnreadable, withDetail(reason, said), toResume)
	}
	return answer, nil
}

// commit makes the workspace's files the item's one commit, and inspects that.
func (m *maker) commit(ctx context.Context, d draft) (draft, error) {
	commit, err := m.commits.fromWorkspace(ctx, m.workspace, d)
	if err != nil {
		return d, err
	}
	d, err = m.noteWhatGitLeftOut(ctx, d)
	if err != nil {
		return d, err
	}
	m.uncommitted = false
	return m.commits.inspect(ctx, d.withCommit(commit))
}

// openWorkspace readies the agent's workspace. What would keep the work from being proved is found here,
// before any spend. Resumed work goes on regardless, since it may be the cause and the agent can mend it.
func (m *maker) openWorkspace(ctx context.Context, d draft) error {
	w, err := m.workspaces.Open(ctx, d.head(), m.engine.Needs)
	if err != nil {
		return failedFree(handoff.NoWorkspace, err.Error(), notAtAll)
	}
	m.workspace = w
	m.journal.notice(w.Tree.Gaps()...)
	if m.ticket.Loop.Level < config.DraftPulls {
		return nil
	}
	failedSetup := w.SetUp(ctx)
	if d.Commit == "" {
		if failedSetup != nil {
			reason := fmt.Sprintf("setup %s before the agent started: %s exited %d; correct setup: in %s",
				failedSetup.Result, failedSetup.Command, failedSetup.ExitCode, m.ticket.ConfigPath)
			return failedFree(handoff.SetupFailed, reason, notAtAll)
		}
		if err := m.requireTools(); err != nil {
			return err
		}
	}
	if len(m.ticket.Setup) == 0 {
		return nil
	}
	return w.Tree.Baseline(ctx)
}

// requireTools ends the work if a check or a holdout needs a program that is missing.
func (m *maker) requireTools() error {
	for _, check := range m.ticket.Verify {
		if err := m.findTool(check); err != nil {
			reason := fmt.Sprintf("the check %q cannot run: %v", check.Name, err)
			return failedFree(handoff.CheckCannotRun, reason, notAtAll)
		}
	}
	for _, holdout := range m.ticket.Loop.Holdout.List {
		if m.findTool(holdout) != nil {
			// The agent can read the reason, so it says nothing of the command.
			const reason = "the holdout %q cannot run: a program that it needs is missing; install it in setup"
			return failedFree(handoff.HoldoutCannotRun, fmt.Sprintf(reason, holdout.Name), notAtAll)
		}
	}
	return nil
}

func (m *maker) findTool(command spine.Command) error {
	err := verify.MissingTool(m.workspace.Sandbox, command)
	if err != nil {
		m.journal.say("%s: %v", command.Name, err)
		// A script may only be waiting to be committed.
		m.journal.result.Unprovable = !strings.Contains(command.Run, "/")
	}
	return err
}

func (m *maker) closeWorkspace() {
	if m.workspace != nil {
		m.workspace.Close()
		m.workspace = nil
	}
}

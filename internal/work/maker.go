package work

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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
	holds       string               // the commit whose files the workspace has
	leftOut     string               // the warning about the edits in it that no commit holds
	uncommitted bool                 // the agent has had the chance to write since the last commit
	hasSlipped  bool                 // the beat's one repair of a slip is used
}

// ask has the agent do a role, and takes in its notes. The work ends if the agent says that it is
// blocked or unfinished, or if that cannot be told from its answer.
func (m *maker) ask(ctx context.Context, d draft, role engine.Role, failure string) (engine.Answer, error) {
	if err := m.enterWorkspace(ctx, d); err != nil {
		return engine.Answer{}, err
	}
	if err := m.caller.mayCall(ctx, d); err != nil {
		return engine.Answer{}, err
	}
	if !role.ReadOnly() {
		m.uncommitted = true
	}
	brief := makerBrief(m.ticket, role, d)
	brief.Left = m.caller.tellLeft(ctx, role)
	brief.Failure = failure
	if failure != "" && d.leftOut != "" {
		brief.Failure += "\n\n" + d.leftOut
	}
	if failure != "" {
		brief.Failure += tellRefused(m.ticket.Loop, m.workspaces.Traffic())
	}
	answer, err := m.caller.call(ctx, m.engine, m.workspace, brief)
	if err != nil {
		return engine.Answer{}, err
	}
	m.journal.addNotes(role, answer)
	said := strings.TrimSpace(answer.Summary + " " + strings.Join(answer.Escalations, " "))
	switch answer.Status {
	case engine.Blocked:
		return answer, m.blocked(d, said)
	case engine.Unfinished:
		return answer, unfinished(cmp.Or(answer.Handover, answer.Summary))
	case engine.Unreadable:
		const reason = `the agent's answer cannot be read as "done" or "blocked"`
		return answer, failed(handoff.StatusUnreadable, withDetail(reason, said), toResume)
	}
	return answer, nil
}

// blocked ends the work of an agent that cannot go on. On a red base it was told to say so, and the item is not at
// fault. A mission never waits for the base, so it is handed to a person as ever.
func (m *maker) blocked(d draft, said string) *ending {
	if len(d.redOnBase) == 0 || m.ticket.Loop.IsRecurring() {
		return needsPerson(handoff.AgentBlocked, withDetail("the agent needs a person", said))
	}
	check := d.redOnBase[0].Name
	reason := fmt.Sprintf("the check %q fails on the base, so no attempt is charged; the agent is blocked", check)
	return waitForBase(spine.Waiting, check, withDetail(reason, said))
}

// commit makes the workspace's files the item's one commit, and inspects that.
// The fix commands run only on finished work, and not where the agent changed nothing.
func (m *maker) commit(ctx context.Context, d draft, finished bool) (draft, error) {
	// A service runs the agent's code, which must not swap files while the program reads them.
	m.workspace.EndServices()
	commit, err := m.commits.fromWorkspace(ctx, m.workspace, d)
	if err == nil {
		d, err = m.noteWhatGitLeftOut(ctx, d)
	}
	if err != nil {
		return d, err
	}
	m.uncommitted = false
	var fixErr error
	if finished && commit != "" && len(m.ticket.Loop.Fix) > 0 {
		var fixed string
		fixed, fixErr = m.fix(ctx, d, commit)
		if fixErr == nil {
			commit = fixed
		}
	}
	m.holds = commit
	if len(m.ticket.Loop.Services) > 0 {
		m.closeWorkspace() // a service may not start twice in one place
	}
	// A stop during the fixes keeps the agent's work as it was before them, so that has to be inspected too.
	d, err = m.commits.inspect(context.WithoutCancel(ctx), d.withCommit(commit))
	return d, cmp.Or(err, fixErr)
}

// enterWorkspace goes back to the agent's workspace if that still has the draft's files, and otherwise opens one.
func (m *maker) enterWorkspace(ctx context.Context, d draft) error {
	if m.workspace != nil && m.holds == d.Commit {
		return m.workspace.Resume()
	}
	m.closeWorkspace()
	step := m.journal.beginStep(spine.Setup)
	err := m.openWorkspace(ctx, d)
	m.journal.endStep(step, err == nil)
	m.holds = d.Commit
	return err
}

// openWorkspace readies the agent's workspace. What would keep the work from being proved is found here,
// before any spend. Resumed work goes on regardless, since it may be the cause and the agent can mend it.
func (m *maker) openWorkspace(ctx context.Context, d draft) (err error) {
	onlyReads := m.ticket.Loop.Level < config.DraftPulls
	var prepared workspace.Preparation
	if onlyReads {
		m.workspace, err = m.workspaces.Open(ctx, d.head(), m.engine.Needs)
	} else {
		m.workspace, prepared, err = m.workspaces.OpenForAgent(ctx, d.head(), m.engine.Needs)
	}
	switch {
	case err != nil && d.Commit != "":
		return failedFree(handoff.NoWorkspace, err.Error(), toResume)
	case err != nil:
		return failedFree(handoff.NoWorkspace, err.Error(), notAtAll)
	case onlyReads || d.Commit != "":
		return nil
	}
	if err := requirePrepared(prepared, m.ticket.ConfigPath); err != nil {
		return err
	}
	return m.requireTools()
}

// requireTools ends the work if a check or a holdout needs a program that is missing.
func (m *maker) requireTools() error {
	for _, check := range slices.Concat(m.ticket.Verify, m.ticket.Fixes()) {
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
		m.leftOut = ""
	}
}

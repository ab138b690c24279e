package work

import (
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// report is all the work of level L1. Whatever the agent writes is thrown away with its workspace.
func (m *maker) report(ctx context.Context, d draft) (draft, error) {
	answer, err := m.ask(ctx, d, engine.Report, "")
	d.Summary = answer.Summary
	return d, err
}

// plan has a plan written, where the loop plans, and takes it through its gates before anything is made.
func (m *maker) plan(ctx context.Context, d draft) (draft, error) {
	if m.ticket.MustSplit {
		var err error
		d, err = m.planInParts(ctx, d)
		if err != nil {
			return d, err
		}
	} else if d.Phase == spine.Planning && m.ticket.Loop.Plans() {
		var err error
		d, err = m.writePlan(ctx, d)
		if err != nil {
			return d, err
		}
		if err := m.discardWrites(ctx); err != nil {
			return d, err
		}
	}
	if d.Phase == spine.Planning {
		d.Phase = spine.Making
	}
	if d.plan != nil && len(d.plan.Parts) > 0 && m.ticket.MaySplit {
		return d, endInParts(m.ticket.Loop, d)
	}
	if d.plan == nil || d.Commit != "" {
		return d, nil
	}
	// A plan from an earlier beat is judged by today's rules.
	if err := m.checkPlan(*d.plan); err != nil {
		return d, err
	}
	return d, passPlanGates(m.ticket.Loop, d)
}

// writePlan is all the work of level L0.
func (m *maker) writePlan(ctx context.Context, d draft) (draft, error) {
	d.plan = nil
	answer, err := m.ask(ctx, d, engine.Plan, "")
	if err != nil {
		return d, err
	}
	d.plan = &spine.Plan{
		Item:       m.ticket.Item.ID,
		Summary:    answer.Summary,
		Steps:      answer.Steps,
		WritePaths: answer.WritePaths,
		Parts:      partsOf(m.ticket, answer),
		Questions:  answer.Escalations,
	}
	m.journal.result.Plan = d.plan
	d.Phase = spine.Making
	d.Summary = answer.Summary
	for _, question := range d.plan.Questions {
		d.Warnings = append(d.Warnings, "The plan had an open question: "+question)
	}
	return d, m.checkPlan(*d.plan)
}

func (m *maker) checkPlan(plan spine.Plan) error {
	violations := m.ticket.Rules.Paths(plan.WritePaths, m.commits.secrets)
	if len(violations) == 0 {
		return nil
	}
	return unsafe(handoff.PlanBreaksRule, "the plan names a path that may not be changed: "+listViolations(violations))
}

// discardWrites holds a planner to reading, even an engine that has no read-only mode.
func (m *maker) discardWrites(ctx context.Context) error {
	commit, err := m.workspace.Tree.Commit(ctx, "Writes of a read-only call")
	if err != nil {
		return err
	}
	if commit != m.workspace.Commit {
		m.journal.notice("The agent changed files while it planned; those changes were thrown away.")
		m.closeWorkspace()
	}
	return nil
}

func passGapsGate(loop config.Loop, d draft) error {
	if len(d.plan.Questions) == 0 {
		return nil
	}
	return passGate(loop, d, config.GapsGate, "the plan has questions: "+strings.Join(d.plan.Questions, " "))
}

func passPlanGates(loop config.Loop, d draft) error {
	if err := passGapsGate(loop, d); err != nil {
		return err
	}
	why := "its plan is ready"
	if len(d.plan.WritePaths) > 0 {
		why = "its plan is to change " + strings.Join(d.plan.WritePaths, ", ")
	}
	return passGate(loop, d, config.PlanGate, withDetail(why, firstLine(d.plan.Summary)))
}

package work

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/spine"
)

func (r *run) writes() bool { return r.Loop.Level >= config.DraftPulls }

// report is all the work of level L1. Whatever the agent writes is thrown away with its workspace.
func (r *run) report(ctx context.Context) error {
	answer, err := r.work(ctx, engine.Report, "")
	r.at.Summary = answer.Summary
	r.trace.Outcome, r.trace.Reason = spine.Reported, firstLine(answer.Summary)
	return err
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (r *run) planAndAsk(ctx context.Context) error {
	if r.at.Phase == spine.Planning && r.Loop.Plans() {
		if err := r.makePlan(ctx); err != nil {
			return err
		}
		if err := r.discardWrites(ctx); err != nil {
			return err
		}
	}
	if r.at.Phase == spine.Planning {
		r.at.Phase = spine.Making
	}
	if r.plan == nil || r.at.Commit != "" {
		return nil
	}
	// A plan from an earlier beat is judged by today's rules.
	if err := r.checkPlan(); err != nil {
		return err
	}
	if len(r.plan.Questions) > 0 {
		if err := r.gate(config.GapsGate, "the plan has questions: "+strings.Join(r.plan.Questions, " ")); err != nil {
			return err
		}
	}
	why := "its plan is ready"
	if len(r.plan.WritePaths) > 0 {
		why = "its plan is to change " + strings.Join(r.plan.WritePaths, ", ")
	}
	return r.gate(config.PlanGate, strings.TrimSuffix(why+": "+firstLine(r.plan.Summary), ": "))
}

func (r *run) makePlan(ctx context.Context) error {
	r.plan = nil
	answer, err := r.work(ctx, engine.Plan, "")
	if err != nil {
		return err
	}
	r.plan = &spine.Plan{Item: r.Item.ID, Summary: answer.Summary, Steps: answer.Steps, WritePaths: answer.WritePaths, Questions: answer.Escalations}
	r.result.Plan = r.plan
	r.at.Phase = spine.Making
	r.at.Summary = answer.Summary
	for _, question := range answer.Escalations {
		r.at.Warnings = append(r.at.Warnings, "The plan had an open question: "+question)
	}
	return r.checkPlan()
}

func (r *run) checkPlan() error {
	return unsafe("the plan names a path that may not be changed", r.Rules.Paths(r.plan.WritePaths, r.Secrets))
}

// discardWrites holds a planner to reading, even an engine that has no read-only mode.
func (r *run) discardWrites(ctx context.Context) error {
	commit, err := r.bench.tree.Commit(ctx, "Writes of a read-only call")
	if err == nil && commit != r.bench.commit {
		r.notice("The agent changed files while it planned; those changes were thrown away.")
		r.discard(r.bench)
		r.bench = nil
	}
	return err
}

// listArtifacts names the changed files in the trace, and those that the plan did not name.
func (r *run) listArtifacts() {
	for _, change := range r.changes {
		for _, name := range slices.Compact([]string{change.OldPath, change.Path}) {
			name = r.Secrets.Scrub(name)
			if name == "" || len(r.trace.Artifacts) > 2*r.Loop.MaxFiles {
				continue
			}
			r.trace.Artifacts = append(r.trace.Artifacts, name)
			if r.plan != nil && !slices.ContainsFunc(r.plan.WritePaths, func(planned string) bool { return covers(planned, name) }) {
				r.trace.Unplanned = append(r.trace.Unplanned, name)
			}
		}
	}
}

func covers(planned, name string) bool {
	planned = path.Clean(planned)
	matched, _ := doublestar.Match(planned, name)
	return matched || name == planned || strings.HasPrefix(name, planned+"/")
}

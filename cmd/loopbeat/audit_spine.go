package main

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/loopbeat/loopbeat/action"
	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// spineAudit is one command on a spine of the dotloop or the root layout.
type spineAudit struct {
	*cli
	spine     *app.Audit
	workspace *contract.Workspace
}

// auditSpine judges a workspace that is plainly of the dotloop or the root layout. The target is as it was typed.
func (c *cli) auditSpine(
	ctx context.Context, workspace *contract.Workspace, record *app.Record, verb, target string, baseline bool,
) (handled bool, err error) {
	if hasContractFile(workspace) {
		return false, nil
	}
	options := app.Options{Dir: workspace.Root, Environ: c.environ}
	a := spineAudit{c, app.OpenAudit(options, workspace, record), workspace}
	if a.spine == nil {
		return false, nil
	}
	switch around := a.spine.Survey(ctx); verb {
	case "inspect":
		a.score()
	case "metrics":
		err = a.measure(ctx, target, baseline)
	default:
		a.examine(around)
	}
	return true, err
}

// hasContractFile passes over the names that any project may have:
// SPEC.md always, and TASKS.json beside a state file of another layout.
func hasContractFile(files fs.FS) bool {
	hasAny := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := fs.Stat(files, name)
			return err == nil
		})
	}
	if hasAny(".loop/state.json", ".loop/manifest.yaml", ".loop/TASKS.json", ".loop/RUNLOG.md",
		".loop/terminal_state.json", ".loop/loop-contract.md") {
		return true
	}
	hasOtherLayout := hasAny(".loop/state.md", "STATE.md")
	return !hasOtherLayout && hasAny("TASKS.json", "RUNLOG.md", "terminal_state.json", "loop-contract.md")
}

// annotate gives the problems as they may be shown.
func (a spineAudit) annotate(problems spine.Problems) spine.Problems {
	problems = a.spine.Scrub(problems)
	action.Annotate(a.environ, a.stderr, a.workspace.Root, problems)
	return problems
}

func (a spineAudit) examine(around audit.Surroundings) {
	health := audit.Doctor(a.spine.Subject, around)
	health.Issues = a.annotate(health.Issues)
	health.Notes = a.annotate(health.Notes)
	report := a.spine.Report(a.workspace.Root, health)
	show(a.cli, report, render.Health(report.Health)+health.Verdict()+"\n")
	if !report.OK {
		a.code = 1
	}
}

func (a spineAudit) score() {
	report, problems := audit.Inspect(a.spine.Subject, a.workspace.Root)
	report.Warnings = contract.Issues(a.workspace.Root, a.annotate(problems), spine.Warning)
	a.showInspection(report)
}

func (a spineAudit) measure(ctx context.Context, target string, baseline bool) error {
	report, problems := audit.Measure(a.spine.Subject, target)
	problems = a.annotate(problems)
	report.Warnings = contract.Issues(a.workspace.Root, problems, spine.Warning)
	if !baseline {
		show(a.cli, report, render.Figures(report))
		return nil
	}
	if doubts := audit.Doubts(problems); len(doubts) > 0 {
		return fmt.Errorf("no baseline was written:\n%s", doubts.Error()) // as text: a refusal is not a fault of usage
	}
	return a.writeBaseline(ctx, a.workspace, report.Metrics)
}

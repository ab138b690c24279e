package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/loopbeat/loopbeat/action"
	"github.com/loopbeat/loopbeat/internal/audit"
	"github.com/loopbeat/loopbeat/internal/beat"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/spine"
)

// spineAudit is one command on a spine of the dotloop or the root layout.
type spineAudit struct {
	*cli
	spine     *beat.Audit
	workspace *contract.Workspace
}

// auditSpine judges a target that is plainly of the dotloop or the root layout. The target is as typed: see place.
func (c *cli) auditSpine(ctx context.Context, verb, target string, baseline bool) (handled bool, err error) {
	workspace, err := contract.Locate(c.place(target))
	if err != nil {
		return false, beat.Usage(err)
	}
	defer workspace.Close()
	if hasContractFile(workspace) {
		return false, nil
	}
	a := spineAudit{c, beat.OpenAudit(beat.Options{Dir: workspace.Root, Environ: c.environ}, workspace), workspace}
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

// hasContractFile passes over the names that any project may have: SPEC.md always, and TASKS.json beside a state file of another layout.
func hasContractFile(files fs.FS) bool {
	hasAny := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := fs.Stat(files, name)
			return err == nil
		})
	}
	return hasAny(".loop/state.json", ".loop/manifest.yaml", ".loop/TASKS.json", ".loop/RUNLOG.md", ".loop/terminal_state.json", ".loop/loop-contract.md") ||
		hasAny("TASKS.json", "RUNLOG.md", "terminal_state.json", "loop-contract.md") && !hasAny(".loop/state.md", "STATE.md")
}

// annotate gives the problems as they may be shown.
func (a spineAudit) annotate(problems spine.Problems) spine.Problems {
	problems = a.spine.Scrub(problems)
	action.Annotate(a.environ, a.stderr, a.workspace.Root, problems)
	return problems
}

func (a spineAudit) examine(around audit.Surroundings) {
	health := audit.Doctor(a.spine.Subject, around)
	health.Issues, health.Notes = a.annotate(health.Issues), a.annotate(health.Notes)
	report, delivery := a.spine.Report(a.workspace.Root, health), "A beat could not deliver yet.\n"
	if report.CanDeliver {
		delivery = "A beat could deliver.\n"
	}
	show(a.cli, report, render.Health(report.Health)+delivery)
	if !report.OK {
		a.code = 1
	}
}

func (a spineAudit) score() {
	report, problems := audit.Inspect(a.spine.Subject, a.workspace.Root)
	report.Warnings = contract.Issues(a.workspace.Root, a.annotate(problems), spine.Warning)
	show(a.cli, report, render.Inspection(report))
	if report.Verdict == contract.Weak {
		a.code = 1
	}
}

func (a spineAudit) measure(ctx context.Context, target string, baseline bool) error {
	report, problems := audit.Measure(a.spine.Subject, target)
	problems = a.annotate(problems)
	report.Warnings = contract.Issues(a.workspace.Root, problems, spine.Warning)
	if !baseline {
		show(a.cli, report, render.Metrics(report.Metrics)+mergeFigures(report))
		return nil
	}
	if doubts := audit.Doubts(problems); len(doubts) > 0 {
		return fmt.Errorf("no baseline was written:\n%s", doubts.Error()) // as text: a refusal is not a fault of usage
	}
	err := a.workspace.WriteBaseline(ctx, report.Metrics, a.environ)
	if err == nil {
		fmt.Fprintln(a.stdout, render.Terminal("Wrote "+filepath.Join(a.workspace.Root, contract.BaselinePath)))
	}
	return err
}

func mergeFigures(f audit.Figures) string {
	rate, cost := "", "not known"
	if f.MergeRate != nil {
		rate = fmt.Sprintf(" (%.0f%%)", 100**f.MergeRate)
	}
	if f.CostPerMerged != nil {
		cost = fmt.Sprintf("$%.2f", *f.CostPerMerged)
	}
	return fmt.Sprintf("\n%-21s%d merged%s, %d closed, %d open\n%-21s%s\n", "Pull requests", f.Merged, rate, f.Closed, f.Open, "Cost per merge", cost)
}

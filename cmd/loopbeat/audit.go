package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/action"
	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/contract"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/starter"
)

// contractJudge judges a contract. The target is as it was typed.
type contractJudge func(ctx context.Context, w *contract.Workspace, target string) error

// audit makes a command that judges a target: as one of the other layouts if it plainly is one, else as a contract.
func (c *cli) audit(command *cobra.Command, baseline *bool, judge contractJudge) *cobra.Command {
	command.ValidArgsFunction = aFolder
	command.RunE = func(command *cobra.Command, args []string) error {
		target := c.begin(args)
		workspace, err := contract.Locate(c.place(target))
		if err != nil {
			return fault.Usage(err)
		}
		defer workspace.Close()
		record := app.FindRecord(command.Context(), app.Options{Dir: workspace.Root, Environ: c.environ}, workspace)
		defer record.Close()
		if record.Files != nil {
			workspace.ReadRecordFrom(record.Files, record.Holds)
		}
		handled, err := c.auditSpine(command.Context(), workspace, record, command.Name(), target, *baseline)
		if handled {
			return err
		}
		if record.Stale != nil {
			fmt.Fprintln(c.stderr, safetext.Terminal("warning: "+record.Stale.Message))
		}
		return judge(command.Context(), workspace, target)
	}
	return command
}

// begin chooses JSON unless a person is reading, and gives the target. Surplus arguments are ignored.
func (c *cli) begin(args []string) (target string) {
	c.json = c.json || !isTerminal(c.stdout)
	return append(args, ".")[0]
}

// place gives where a target, as it was typed, is to be found under -C.
func (c *cli) place(target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(c.dir, target)
}

func (c *cli) doctor() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor [TARGET]", Aliases: []string{"validate", "verify"}, Short: "Find what is wrong with a loop",
		Example: "  loopbeat doctor\n  loopbeat doctor path/to/contract --json",
	}
	return c.audit(command, new(bool), func(_ context.Context, w *contract.Workspace, _ string) error {
		health, problems := w.Doctor()
		action.Annotate(c.environ, c.stderr, w.Root, problems)
		show(c, health, render.Health(health))
		if !health.OK {
			c.code = 1
		}
		return nil
	})
}

func (c *cli) inspect() *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect [TARGET]",
		Short:   "Score a loop's safeguards out of 100",
		Example: "  loopbeat inspect",
	}
	return c.audit(command, new(bool), func(_ context.Context, w *contract.Workspace, _ string) error {
		inspection, problems := w.Inspect()
		action.Annotate(c.environ, c.stderr, w.Root, problems)
		c.showInspection(inspection)
		return nil
	})
}

func (c *cli) showInspection(inspection contract.Inspection) {
	show(c, inspection, render.Inspection(inspection))
	if inspection.Verdict == contract.Weak {
		c.code = 1
	}
}

func (c *cli) metrics() *cobra.Command {
	command := &cobra.Command{
		Use: "metrics [TARGET]", Short: "Measure a loop's claims against its evidence",
		Example: "  loopbeat metrics\n  loopbeat metrics --baseline",
	}
	baseline := command.Flags().Bool("baseline", false, "write "+contract.BaselinePath+", if the evidence bears it out")
	return c.audit(command, baseline, func(ctx context.Context, w *contract.Workspace, target string) error {
		metrics, problems := w.Metrics(target)
		action.Annotate(c.environ, c.stderr, w.Root, problems)
		if !*baseline {
			show(c, metrics, render.Metrics(metrics))
			return nil
		}
		return c.writeBaseline(ctx, w, metrics)
	})
}

func (c *cli) writeBaseline(ctx context.Context, w *contract.Workspace, metrics contract.Metrics) error {
	err := w.WriteBaseline(ctx, metrics, c.environ)
	if err == nil {
		fmt.Fprintln(c.stdout, safetext.Terminal("Wrote "+filepath.Join(w.Root, contract.BaselinePath)))
	}
	return err
}

func (c *cli) scaffold() *cobra.Command {
	return &cobra.Command{
		Use: "scaffold [TARGET]", Short: "Start a loop contract; overwrite nothing",
		Example: "  loopbeat scaffold my-loop", ValidArgsFunction: aFolder,
		RunE: func(_ *cobra.Command, args []string) error {
			done, err := starter.Scaffold(c.place(c.begin(args)))
			if err == nil {
				show(c, done, safetext.Terminal(done.String()))
			}
			return err
		},
	}
}

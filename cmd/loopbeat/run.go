package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

func (c *cli) run() *cobra.Command {
	beats := 1
	command := c.withSession(&cobra.Command{
		Use: "run", Short: "Run a beat: one item, from claim to draft pull request", Args: cobra.NoArgs,
		Example: "  loopbeat run\n  loopbeat run --dry-run\n  loopbeat run --local --beats all",
	}, func(ctx context.Context, s *app.Session, _ []string) error {
		if style := func() render.Style { return c.style(c.stderr) }; style().Width > 0 {
			foot := &live{terminal: c.stderr, style: style}
			s.Log = foot
			s.Progress = foot.show
		}
		return s.Run(ctx, beats, c.showBeat)
	})
	flags := command.Flags()
	flags.StringVar(&c.options.Item, "item", "",
		"work on the item with this `ID`, or with these words in its title if it has none")
	flags.IntVar(&c.options.Issue, "issue", 0, "work on the issue with this `NUMBER`, labelled or not")
	flags.BoolVar(&c.options.DryRun, "dry-run", false,
		"show the item, the reservation and the prompt, and change nothing")
	flags.Func("beats", "run up to `N` beats, or all that have work (default 1)", func(text string) (err error) {
		beats, err = app.ParseBeats(text)
		return err
	})
	completeFlag(command, "item", c.completeItem(spine.Open))
	completeFlag(command, "beats", oneOf([]string{"all"}))
	command.MarkFlagsMutuallyExclusive("item", "issue")
	command.MarkFlagsMutuallyExclusive("local", "issue")
	return command
}

func (c *cli) showBeat(summary render.Summary) {
	for _, problem := range summary.Problems {
		fmt.Fprintln(c.stderr, safetext.Terminal("warning: "+problem.String()))
	}
	text := summary.Line(c.style(c.stdout)) + "\n"
	if summary.Prompt != "" {
		text += "\n" + safetext.Terminal(summary.Prompt)
	}
	show(c, summary, text)
	if summary.Advice != "" && !c.json {
		fmt.Fprintln(c.stderr, safetext.Terminal("  "+summary.Advice))
	}
	c.code = max(c.code, summary.ExitCode())
}

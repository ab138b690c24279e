package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/catalog"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/starter"
)

func (c *cli) init() *cobra.Command {
	var options starter.InitOptions
	command := &cobra.Command{
		Use: "init", Short: "Write the loop's files (its spine) and the workflows; overwrite nothing", Args: cobra.NoArgs,
		Example: "  loopbeat init --action-ref my-org/loopbeat@v1\n  loopbeat init --pattern daily-triage",
		RunE: func(command *cobra.Command, _ []string) error {
			options.Dir = c.dir
			options.Environ = c.environ
			done, err := starter.Init(command.Context(), options)
			if err != nil {
				return err
			}
			for _, warning := range done.Warnings {
				fmt.Fprintln(c.stderr, safetext.Terminal("warning: "+warning))
			}
			show(c, done, safetext.Terminal(done.String()))
			return nil
		},
	}
	command.Flags().StringVar(&options.Pattern, "pattern", "",
		"the `LOOP` to start: "+strings.Join(starter.Patterns(), ", ")+" (default queue)")
	command.Flags().StringVar(&options.Engine, "engine", "",
		"the `AGENT`: "+strings.Join(config.Engines(), ", ")+" (default "+catalog.Default+")")
	command.Flags().StringVar(&options.ActionRef, "action-ref", "", "your copy of the action, as `OWNER/REPO@REF`")
	command.Flags().StringVar(&options.Tasks, "tasks", "", "another tool's task file or folder at `PATH`, as the queue")
	command.Flags().BoolVar(&options.Split, "split", false,
		"write the workflow as three jobs, so that the agent's has no token that writes")
	completeFlag(command, "pattern", oneOf(starter.Patterns()))
	completeFlag(command, "engine", oneOf(config.Engines()))
	return command
}

func (c *cli) demo() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Run real beats in a temporary repository, with a scripted agent", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			story := c.stdout
			if c.json {
				story = c.stderr
			}
			return starter.Demo(command.Context(), c.environ, story, func(summary render.Summary) {
				show(c, summary, "→ "+summary.Line(c.style(c.stdout))+"\n")
			})
		},
	}
}

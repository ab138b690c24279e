package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
)

func (c *cli) check() *cobra.Command {
	var base, head string
	command := &cobra.Command{
		Use: "check --base REF", Short: "Check a change to the spine, and tell it in words", Args: cobra.NoArgs,
		Example: "  loopbeat check --base origin/main",
		RunE: func(command *cobra.Command, _ []string) error {
			if base == "" {
				const why = "check needs the branch that the change is for; add --base origin/main, or the like"
				return fault.Usage(errors.New(why))
			}
			check, err := app.CheckRefs(command.Context(), app.Options{Dir: c.dir, Environ: c.environ}, base, head)
			if err != nil {
				return err
			}
			show(c, check, check.String())
			if !check.Passed {
				c.code = 1
			}
			return nil
		},
	}
	command.Flags().StringVar(&base, "base", "", "the `REF` that the change is for, and that sets the policy")
	command.Flags().StringVar(&head, "head", "HEAD", "the `REF` to check")
	return command
}

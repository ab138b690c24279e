package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/beat"
)

func (c *cli) check() *cobra.Command {
	var base, head string
	command := &cobra.Command{
		Use: "check --base REF", Short: "Check a change to the spine, and tell it in words", Args: cobra.NoArgs,
		Example: "  loopbeat check --base origin/main",
		RunE: func(command *cobra.Command, _ []string) error {
			if base == "" {
				return beat.Usage(errors.New("check needs the branch that the change is for; add --base origin/main, or the like"))
			}
			check, err := beat.CheckRefs(command.Context(), beat.Options{Dir: c.dir, Environ: c.environ}, base, head)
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

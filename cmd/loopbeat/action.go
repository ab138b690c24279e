package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/action"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/safetext"
)

func (c *cli) action() *cobra.Command {
	var sudo bool
	command := &cobra.Command{
		Use: "action", Short: "The GitHub Action's entry point", Args: cobra.NoArgs,
		Example: "  loopbeat action --sudo   # as the host action runs it, with the runner's variables",
		RunE: func(command *cobra.Command, _ []string) error {
			if sudo {
				return c.actionWithSudo(command.Context())
			}
			c.code = action.Run(command.Context(), c.environ, c.stdout)
			return nil
		},
	}
	command.Flags().BoolVar(&sudo, "sudo", false, "run commands as nobody, where sudo needs no password")
	return command
}

// actionWithSudo runs the action in this process where sudo is of no use.
func (c *cli) actionWithSudo(ctx context.Context) error {
	err := proc.RunWithSudo(ctx, proc.Command{
		Args: []string{"action"}, Env: c.environ, Stdout: c.stdout, Stderr: c.stderr,
	})
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		c.code = exit.Code
		return nil
	}
	if errors.Is(err, proc.ErrNoSudo) {
		const note = "note: %s, so commands run as the runner's user, with its groups.\n"
		fmt.Fprintf(c.stdout, note, safetext.Terminal(safetext.OneLine(err.Error())))
	} else if !errors.Is(err, proc.ErrSudoNotNeeded) {
		return err
	}
	c.code = action.Run(ctx, c.environ, c.stdout)
	return nil
}

package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"
)

// audit makes a command that judges a target: as one of the other layouts if it plainly is one, else as a contract.
func (c *cli) audit(command *cobra.Command, baseline *bool) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		target := append(args, ".")[0]
		if handled, err := c.auditSpine(command.Context(), command.Name(), target, *baseline); handled || err != nil {
			return err
		}
		return fmt.Errorf("%s holds no spine", c.place(target))
	}
	return command
}

// place gives where a target, as it was typed, is to be found under -C.
func (c *cli) place(target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(c.dir, target)
}

func (c *cli) doctor() *cobra.Command {
	return c.audit(&cobra.Command{Use: "doctor [TARGET]", Aliases: []string{"validate", "verify"}, Short: "Find what is wrong with a loop"}, new(bool))
}

func (c *cli) inspect() *cobra.Command {
	return c.audit(&cobra.Command{Use: "inspect [TARGET]", Short: "Score a loop's safeguards out of 100"}, new(bool))
}

func (c *cli) metrics() *cobra.Command {
	command := &cobra.Command{Use: "metrics [TARGET]", Short: "Measure a loop's claims against its evidence"}
	return c.audit(command, command.Flags().Bool("baseline", false, "write docs/metrics-baseline.json, if the evidence bears it out"))
}

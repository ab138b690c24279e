package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/render"
)

func (c *cli) try() *cobra.Command {
	return c.withSession(&cobra.Command{
		Use:     "try",
		Short:   "Run setup and the checks, and see that the loop could deliver, with no model",
		Args:    cobra.NoArgs,
		Example: "  loopbeat try\n  loopbeat try --local",
	}, func(ctx context.Context, s *app.Session, _ []string) error {
		report, err := s.Try(ctx)
		if err != nil {
			return err
		}
		show(c, report, render.Trial(report, c.style(c.stdout)))
		if !report.OK {
			c.code = 1
		}
		return nil
	})
}

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/render"
)

func (c *cli) status() *cobra.Command {
	return c.withSession(&cobra.Command{
		Use: "status", Short: "Show the queue, the inbox, the caps and what the next beat would do", Args: cobra.NoArgs,
		Example: "  loopbeat status\n  loopbeat status --json | jq .spent.daily",
	}, func(ctx context.Context, s *app.Session, _ []string) error {
		status, err := s.Status(ctx)
		if err != nil {
			return err
		}
		show(c, status, status.Text(c.style(c.stdout)))
		if status.Problems.Err() != nil {
			c.code = 2
		}
		return nil
	})
}

func (c *cli) log() *cobra.Command {
	var limit uint
	command := c.withSession(&cobra.Command{
		Use: "log", Short: "Show past beats, oldest first", Args: cobra.NoArgs,
		Example: "  loopbeat log -n 10\n  loopbeat log --loop triage --json",
	}, func(ctx context.Context, s *app.Session, _ []string) error {
		entries, err := s.History(ctx)
		if err != nil {
			return err
		}
		if limit > 0 {
			entries = entries[len(entries)-int(min(limit, uint(len(entries)))):]
		}
		log := render.Log(entries)
		show(c, log, render.LogTable(log, c.style(c.stdout)))
		return nil
	})
	command.Flags().UintVarP(&limit, "limit", "n", 0, "show only the last `N`")
	return command
}

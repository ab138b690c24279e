package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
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
	var transcript bool
	command := c.withSession(&cobra.Command{
		Use: "log [BEAT]", Short: "Show past beats, oldest first", Args: cobra.MaximumNArgs(1),
		Example: "  loopbeat log -n 10\n  loopbeat log --loop triage --json\n  loopbeat log --transcript",
	}, func(ctx context.Context, s *app.Session, args []string) error {
		switch {
		case transcript && limit > 0:
			return fault.Usage(errors.New("--transcript shows one beat; leave out -n"))
		case transcript:
			return c.showTranscript(s, strings.Join(args, ""))
		case len(args) > 0:
			return fault.Usage(errors.New("a beat's id needs --transcript; write loopbeat log --transcript BEAT"))
		}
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
	command.Flags().BoolVar(&transcript, "transcript", false, "show what the agents said and did in BEAT, or in the latest")
	return command
}

func (c *cli) showTranscript(s *app.Session, beatID string) error {
	transcript, err := s.Transcript(beatID)
	if err != nil {
		return err
	}
	show(c, transcript, transcript.Text)
	return nil
}

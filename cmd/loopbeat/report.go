package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/fault"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
)

const mostDays = 36500

func (c *cli) report() *cobra.Command {
	var (
		days int
		page string
	)
	command := c.withSession(&cobra.Command{
		Use: "report", Short: "Show spend and results, in the terminal or as a page",
		Example: `  loopbeat report
  loopbeat report --days 7 --loop triage
  loopbeat report --html report.html`,
		Args: cobra.MatchAll(cobra.NoArgs, func(command *cobra.Command, _ []string) error {
			if days < 1 || days > mostDays {
				return fmt.Errorf("--days cannot be %d; write a number from 1 to %d", days, mostDays)
			} else if page == "" && command.Flags().Changed("html") {
				return errors.New("--html needs a file's name, such as report.html")
			}
			return nil
		}),
	}, func(ctx context.Context, s *app.Session, _ []string) error {
		report, err := s.Report(ctx, days)
		if err != nil {
			return err
		}
		if report.Problems.Err() != nil {
			c.code = 2
		}
		if page == "" {
			show(c, report, report.Text(c.style(c.stdout)))
			return nil
		}
		if err := c.writePage(report, c.place(page)); err != nil {
			return err
		}
		show(c, report, "")
		return nil
	})
	command.Flags().IntVar(&days, "days", 30, "cover the last `N` days, today included")
	command.Flags().StringVar(&page, "html", "", "write a self-contained page to `FILE`")
	return command
}

// writePage also prints the errors in the report, which would otherwise be seen only on the page.
func (c *cli) writePage(report render.Report, name string) error {
	page, err := report.HTML()
	if err != nil {
		return err
	}
	if failure, failed := errors.AsType[*fs.PathError](os.WriteFile(name, page, 0o644)); failed {
		const fix = "give --html a file in a folder that exists and that you may write to"
		return fault.Usage(fmt.Errorf("cannot write the page to %s: %w; %s", name, failure.Err, fix))
	}
	fmt.Fprintln(c.stderr, safetext.Terminal("Wrote "+name))
	if err := report.Problems.Err(); err != nil {
		fmt.Fprintln(c.stderr, safetext.Terminal(err.Error()))
	}
	return nil
}

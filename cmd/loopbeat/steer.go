package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/item"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/steer"
	"github.com/loopbeat/loopbeat/spine"
)

// steering makes a command that gives one order. Its arguments are an item's id, or else the order's text.
func (c *cli) steering(command *cobra.Command, order *steer.Command) *cobra.Command {
	order.Verb = steer.Verb(command.Name())
	return c.withSession(command, func(ctx context.Context, s *app.Session, args []string) error {
		if words := strings.Join(args, " "); strings.Contains(command.Use, "ID") {
			order.Item = words
		} else if words != "" {
			order.Text = words
		}
		done, err := s.Steer(ctx, *order)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("%s in %s.%s\n", done.Did, done.Location, done.Held)
		if done.Needless {
			text = fmt.Sprintf("There was no pause to clear in %s.\n", done.Location)
		}
		for _, held := range done.Switches {
			if order.Verb == steer.Resume {
				text += "The loop is still " + held + ". Clear that switch where it is set.\n"
			}
		}
		show(c, done, safetext.Terminal(text))
		return nil
	})
}

func untilFlag(command *cobra.Command, order *steer.Command) {
	const help = "end by itself at this `TIME`, such as 2027-01-15 or 2027-01-15T09:00:00Z"
	command.Flags().Func("until", help, func(text string) (err error) {
		order.Until, err = budget.ParseUntil(text)
		return err
	})
}

func (c *cli) add() *cobra.Command {
	return c.steering(&cobra.Command{
		Use: "add TEXT", Short: "Add an item to the queue",
		Example: "  loopbeat add \"Document the retry flag\"\n  loopbeat add \"**DOC-7** — Document the retry flag\"",
	}, &steer.Command{})
}

func (c *cli) pause() *cobra.Command {
	order := &steer.Command{}
	command := c.steering(&cobra.Command{
		Use: "pause [REASON]", Short: "Stop the loop, also in the middle of a beat",
		Example: "  loopbeat pause \"release freeze\" --until 2027-01-15",
	}, order)
	command.Flags().StringVar(&order.Text, "reason", "", "the same as `REASON`")
	untilFlag(command, order)
	return command
}

func (c *cli) resume() *cobra.Command {
	return c.steering(&cobra.Command{
		Use: "resume", Short: "End a pause, and name the switches that still hold", Args: cobra.NoArgs,
		Example: "  loopbeat resume\n  loopbeat resume --loop triage",
	}, &steer.Command{})
}

func (c *cli) approve() *cobra.Command {
	return c.steering(&cobra.Command{
		Use: "approve [ID]", Short: "Let an item that asked for approval go on", Args: cobra.MaximumNArgs(1),
		Example: "  loopbeat approve DOC-7", ValidArgsFunction: c.completeItem(item.AwaitingApproval),
	}, &steer.Command{})
}

func (c *cli) retry() *cobra.Command {
	order := &steer.Command{}
	command := c.steering(&cobra.Command{
		Use: "retry [ID]", Short: "Give a blocked or skipped item new attempts", Args: cobra.MaximumNArgs(1),
		Example:           "  loopbeat retry DOC-7 --note \"The flag is called --again now\"",
		ValidArgsFunction: c.completeItem(spine.Blocked, spine.Skipped, item.AwaitingApproval, spine.Covered),
	}, order)
	command.Flags().StringVar(&order.Text, "note", "", "`TEXT` for the agent's next attempt")
	return command
}

func (c *cli) skip() *cobra.Command {
	order := &steer.Command{}
	command := c.steering(&cobra.Command{
		Use: "skip ID", Short: "Leave an item alone", Args: cobra.MaximumNArgs(1),
		Example: "  loopbeat skip DOC-7 --until 2027-01-15\n" +
			"  loopbeat skip \"words of its title\"  # if it has no id yet",
		ValidArgsFunction: c.completeItem(spine.Open, spine.Blocked, item.AwaitingApproval, spine.Covered),
	}, order)
	untilFlag(command, order)
	return command
}

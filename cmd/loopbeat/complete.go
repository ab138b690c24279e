package main

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/loopbeat/loopbeat/internal/app"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// completionPatience is how long a Tab waits for origin, before it makes do with the checkout.
const completionPatience = 3 * time.Second

// A shell may expand what it is offered, and names come from the spine.
var plainWord = lazy.Regexp(`^[\pL\pN_][\pL\pN_.:/-]*$`)

func (c *cli) names(ctx context.Context) (loops []string, items []render.Entry) {
	for _, local := range []bool{c.options.Local, true} {
		ctx, cancel := context.WithTimeout(ctx, completionPatience)
		defer cancel()
		options := app.Options{
			Dir:      c.dir,
			Environ:  c.environ,
			Log:      io.Discard,
			ReadOnly: true,
			Local:    local,
			Loop:     c.options.Loop,
		}
		if session, err := app.Open(ctx, options); err == nil {
			defer session.Close()
			loops, items, err = session.Names(ctx)
			if err == nil {
				break
			}
		}
	}
	return loops, items
}

func (c *cli) completeLoop(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	c.options.Loop = ""
	loops, _ := c.names(command.Context())
	loops = slices.DeleteFunc(loops, func(name string) bool { return !plainWord().MatchString(name) })
	return loops, cobra.ShellCompDirectiveNoFileComp
}

// completeItem offers the items that have one of the statuses, each with its title.
func (c *cli) completeItem(statuses ...spine.Status) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, _ string) (offers []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		_, items := c.names(command.Context())
		for _, item := range items {
			if slices.Contains(statuses, item.Status) && plainWord().MatchString(item.ID) {
				title := safetext.Terminal(textfile.Cut(safetext.OneLine(item.Title), 60))
				offers = append(offers, cobra.CompletionWithDesc(item.ID, title))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func completeFlag(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, complete))
}

func aFolder(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func oneOf(choices []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

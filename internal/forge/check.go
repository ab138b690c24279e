package forge

import (
	"context"
	"slices"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/render"
)

// TellCheck sets the loopbeat/spine status and, on a pull request, keeps one comment up to date.
// With nothing to tell it starts no comment. It gives the writes that failed.
func (f *Forge) TellCheck(ctx context.Context, check render.Check, pull int, details string) []error {
	status := ghclient.Status{Context: "loopbeat/spine", State: "success", Description: check.Headline(), URL: details}
	if !check.Passed {
		status.State = "failure"
	}
	failures := []error{f.Client.EnsureStatus(ctx, check.Head, status)}
	if pull != 0 {
		failures = append(failures, f.Client.EnsureComment(ctx, pull, "check", f.Secrets.Scrub(check.Markdown()), !check.Quiet()))
	}
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

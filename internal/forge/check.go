package forge

import (
	"context"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/render"
)

// PublishCheck sets the loopbeat/spine status and, on a pull request, keeps one comment up to date.
// With nothing to tell it starts no comment. It gives the writes that failed.
func (f *Forge) PublishCheck(ctx context.Context, check render.Check, pull int, details string) []error {
	var failures []error
	status := ghclient.Status{Context: "loopbeat/spine", State: "success", Description: check.Headline(), URL: details}
	if !check.Passed {
		status.State = "failure"
	}
	if err := f.Client.EnsureStatus(ctx, check.Head, status); err != nil {
		failures = append(failures, err)
	}
	if pull == 0 {
		return failures
	}
	body := f.Secrets.Scrub(check.Markdown())
	if err := f.Client.EnsureComment(ctx, pull, "check", body, !check.Quiet()); err != nil {
		failures = append(failures, err)
	}
	return failures
}

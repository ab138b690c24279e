package forge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
)

const (
	mostInContext  = 40
	longestExcerpt = 400
	longestContext = 16_000 // characters of each kind
)

// Context gathers what a loop asks for, since its agent has no token. What cannot be had is said, not left out.
func (f *Forge) Context(ctx context.Context, kinds []string, base, commit string) string {
	var parts []string
	for _, kind := range kinds {
		heading := "Open issues, the latest first"
		gather := f.openIssues
		switch kind {
		case "pull_requests":
			heading = "Open pull requests, the latest first"
			gather = f.openPulls
		case "checks":
			heading = "Failed checks on " + base
			gather = func(ctx context.Context) (string, error) {
				checks, err := f.Client.Checks(ctx, commit)
				return describeChecks(checks.Failed), err
			}
		}
		text, err := gather(ctx)
		if err != nil {
			text = "These could not be read: " + err.Error()
		} else if text == "" {
			text = "None."
		}
		parts = append(parts, heading+":\n"+textfile.Cut(strings.TrimSpace(text), longestContext))
	}
	return f.Secrets.Scrub(strings.Join(parts, "\n\n"))
}

func excerpt(text string) string {
	return textfile.Cut(strings.Join(strings.Fields(safetext.Visible(text)), " "), longestExcerpt)
}

// openIssues leaves out the loop's own: the agent sees those as entries.
func (f *Forge) openIssues(ctx context.Context) (text string, err error) {
	issues, err := f.Client.RecentIssues(ctx, mostInContext)
	for _, issue := range issues {
		if !slices.Contains(issue.Labels, ownLabel) {
			text += fmt.Sprintf("#%d %s (by %s, updated %s, labels: %s)\n  %s\n", issue.Number, excerpt(issue.Title),
				issue.Author, issue.Updated.Format(time.DateOnly), excerpt(strings.Join(issue.Labels, ", ")), excerpt(issue.Body))
		}
	}
	return text, err
}

func (f *Forge) openPulls(ctx context.Context) (text string, err error) {
	pulls, err := f.Client.OpenPulls(ctx, mostInContext)
	for _, pull := range pulls {
		text += fmt.Sprintf("#%d %s (by %s, draft: %t)\n  %s\n", pull.Number, excerpt(pull.Title), pull.Author, pull.Draft, excerpt(pull.Body))
	}
	return text, err
}

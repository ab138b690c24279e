package forge

import (
	"cmp"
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
	longestParsed  = 8000
	longestContext = 16_000 // characters of each kind
)

// Context gathers what a loop asks for, since its agent has no token. What cannot be had is said, not left out.
func (f *Forge) Context(ctx context.Context, kinds []string, base, commit string) string {
	var parts []string
	for _, kind := range kinds {
		var heading, text string
		var err error
		switch kind {
		case "pull_requests":
			heading = "Open pull requests, the latest first"
			text, err = f.openPulls(ctx)
		case "checks":
			heading = "Failed checks on " + base
			text, err = f.failedChecks(ctx, commit)
		default:
			heading = "Open issues, the latest first"
			text, err = f.openIssues(ctx)
		}
		if err != nil {
			text = "These could not be read: " + err.Error()
		}
		parts = append(parts, heading+":\n"+textfile.Cut(strings.TrimSpace(cmp.Or(text, "None.")), longestContext))
	}
	return f.Secrets.Scrub(strings.Join(parts, "\n\n"))
}

func excerpt(text string) string {
	return textfile.Cut(safetext.OneLine(safetext.VisiblePlain(text)), longestExcerpt)
}

// bodyExcerpt parses only the start, since anyone can write a long text that is slow to parse.
func bodyExcerpt(markdown string) string {
	return excerpt(safetext.Visible(textfile.Cut(markdown, longestParsed)))
}

func (f *Forge) failedChecks(ctx context.Context, commit string) (string, error) {
	checks, err := f.Client.Checks(ctx, commit)
	return describeChecks(checks.Failed), err
}

// openIssues leaves out the loop's own, which the agent sees as inbox entries.
func (f *Forge) openIssues(ctx context.Context) (string, error) {
	issues, err := f.Client.RecentIssues(ctx, mostInContext)
	var text strings.Builder
	for _, issue := range issues {
		if slices.Contains(issue.Labels, ownLabel) {
			continue
		}
		updated := issue.Updated.Format(time.DateOnly)
		labels := excerpt(strings.Join(issue.Labels, ", "))
		fmt.Fprintf(&text, "#%d %s (by %s, updated %s, labels: %s)\n  %s\n",
			issue.Number, excerpt(issue.Title), issue.Author, updated, labels, bodyExcerpt(issue.Body))
	}
	return text.String(), err
}

func (f *Forge) openPulls(ctx context.Context) (string, error) {
	pulls, err := f.Client.OpenPulls(ctx, mostInContext)
	var text strings.Builder
	for _, pull := range pulls {
		fmt.Fprintf(&text, "#%d %s (by %s, draft: %t)\n  %s\n",
			pull.Number, excerpt(pull.Title), pull.Author, pull.Draft, bodyExcerpt(pull.Body))
	}
	return text.String(), err
}

package forge

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/turn"
)

// WithFeedback adds to a pull request what people have said since a time, its CI checks, and any conflict.
func (f *Forge) WithFeedback(ctx context.Context, pull turn.Pull, since time.Time) (turn.Pull, error) {
	comments, err := f.Client.Feedback(ctx, pull.Number, since)
	if err != nil {
		return pull, err
	}
	checks, err := f.Client.Checks(ctx, pull.Head)
	if err != nil {
		return pull, err
	}
	pull.Conflict, err = f.Client.Conflicted(ctx, pull.Number)
	if err != nil {
		return pull, err
	}
	for _, comment := range comments {
		if comment.Created.After(pull.FeedbackAt) {
			pull.FeedbackAt = comment.Created
		}
	}
	pull.Feedback = f.quoteComments(comments)
	pull.Faults = f.Secrets.Scrub(describeChecks(checks.Failed))
	if pull.Conflict {
		pull.Faults = strings.TrimSpace("The pull request conflicts with the base.\n" + pull.Faults)
	}
	checksHaveEnded := !checks.Pending && !checks.AwaitingApproval
	pull.Green = pull.Feedback == "" && pull.Faults == "" && checksHaveEnded
	return pull, nil
}

func (f *Forge) quoteComments(comments []ghclient.Comment) string {
	var texts []string
	for _, comment := range comments {
		where := ""
		if comment.Path != "" {
			where = fmt.Sprintf(" on %s:%d", comment.Path, comment.Line)
		}
		texts = append(texts, fmt.Sprintf("%s wrote%s: %s", comment.Author, where, safetext.Visible(comment.Body)))
	}
	return f.Secrets.Scrub(strings.Join(texts, "\n\n"))
}

func describeChecks(failed []ghclient.Check) string {
	var lines []string
	for _, check := range failed {
		summary := safetext.Visible(check.Summary)
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("The check %q failed. %s", check.Name, summary)))
		lines = append(lines, check.Annotations...)
	}
	return safetext.VisiblePlain(strings.Join(lines, "\n"))
}

package forge

import (
	"context"
	"fmt"
	"strings"

	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

func (f *Forge) observePulls(ctx context.Context, turn decide.Turn) (map[string]decide.Pull, error) {
	pulls := map[string]decide.Pull{}
	f.pulls = map[string]ghclient.Pull{}
	return pulls, f.lookUp(ctx, decide.UnderReview(turn.Spine.Ledger), pulls)
}

// ObserveClosed adds the closed pull requests that matter again.
func (f *Forge) ObserveClosed(ctx context.Context, turn decide.Turn) error {
	return f.lookUp(ctx, turn.Closed(), turn.Facts.Pulls)
}

// lookUp adds the targets' pull requests to those that are known.
func (f *Forge) lookUp(ctx context.Context, targets []spine.Target, pulls map[string]decide.Pull) error {
	for _, target := range targets {
		if _, known := pulls[target.Series]; known || target.WithoutPull {
			continue
		}
		pull, err := f.Client.FindPull(ctx, target.Branch, pullMarker(target), target.PullRequest)
		if err != nil {
			return err
		}
		pulls[target.Series] = (decide.Pull{})
		if pull != nil {
			f.pulls[target.Series] = *pull
			pulls[target.Series] = decide.Pull{
				Number: pull.Number, Head: pull.Head, Open: pull.Open, Merged: pull.Merged, Reopened: target.Ended && (pull.Open || pull.Merged),
			}
		}
	}
	return nil
}

// ObserveReviews adds reviews, checks and conflicts to the pull requests that a follow-up may be due on.
func (f *Forge) ObserveReviews(ctx context.Context, turn decide.Turn) error {
	for _, record := range turn.Spine.Ledger.Items {
		pull := turn.Facts.Pulls[record.Target.Series]
		if !turn.Tends(record) || !pull.Open || pull.Head != record.Target.Commit {
			continue
		}
		if err := f.inspect(ctx, record.Target, &pull); err != nil {
			return err
		}
		turn.Facts.Pulls[record.Target.Series] = pull
	}
	return nil
}

func (f *Forge) inspect(ctx context.Context, target spine.Target, pull *decide.Pull) error {
	reviews, err := f.Client.Feedback(ctx, pull.Number, target.Tended)
	if err != nil {
		return err
	}
	checks, err := f.Client.Checks(ctx, pull.Head)
	if err != nil {
		return err
	}
	pull.Conflict, err = f.Client.Conflicted(ctx, pull.Number)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		if review.Created.After(pull.Reviewed) {
			pull.Reviewed = review.Created
		}
	}
	pull.Reviews, pull.Faults = f.quoteComments(reviews), f.Secrets.Scrub(describeChecks(checks.Failed))
	if pull.Conflict {
		pull.Faults = strings.TrimSpace("The pull request conflicts with the base.\n" + pull.Faults)
	}
	pull.Green = pull.Reviews+pull.Faults == "" && !checks.Pending && !checks.AwaitingApproval
	return nil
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
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("The check %q failed. %s", check.Name, check.Summary)))
		lines = append(lines, check.Annotations...)
	}
	return safetext.Visible(strings.Join(lines, "\n"))
}

// markReady takes a green pull request out of draft at L3. One with warnings stays for a person to judge.
func (f *Forge) markReady(ctx context.Context, turn decide.Turn, done *Converged) {
	for _, record := range turn.Spine.Ledger.Items {
		target := record.Target
		loop := turn.As(record.Loop).Loop
		pull := turn.Facts.Pulls[target.Series]
		due := loop.Level == config.TendsPulls && loop.PullRequests.MarkReady && record.Status == spine.Covered
		if !due || target.Ready || !pull.Green || pull.Head != target.Commit || hasWarnings(turn.Spine, target.Series) {
			continue
		}
		if done.try(f.Client.MarkReady(ctx, f.pulls[target.Series])) {
			done.Ready = append(done.Ready, target.Series)
		}
	}
}

func hasWarnings(sp *spine.Spine, series string) bool {
	for _, record := range sp.Ledger.Items {
		if record.Target.Series == series && len(proposalOf(sp, record).Trace.Warnings) > 0 {
			return true
		}
	}
	return false
}

// Package forge reads GitHub's facts, and makes GitHub match the spine.
package forge

import (
	"context"
	"fmt"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Forge is one repository on GitHub.
type Forge struct {
	Client  *ghclient.Client
	Secrets *secret.Set

	issues map[int]ghclient.Issue // the mirrored ones, as last seen
}

const (
	mirrorLabel = "loopbeat"
	pauseLabel  = "loop-pause-all"
)

func pullMarker(target spine.Target) string { return "pull/" + target.Series }

// Switches gives the switch that a label on an open issue sets, if there is one.
func (f *Forge) Switches(ctx context.Context) ([]budget.Switch, error) {
	number, err := f.Client.HasOpenIssueLabelled(ctx, pauseLabel)
	if number == 0 || err != nil {
		return nil, err
	}
	return []budget.Switch{{On: true, Source: fmt.Sprintf("the label %s on #%d", pauseLabel, number)}}, nil
}

// Observe adds what GitHub knows of the ledger's pull requests, issues and claims.
func (f *Forge) Observe(ctx context.Context, ledger spine.Ledger, self spine.Holder, facts *decide.Facts) error {
	facts.GitHub, facts.Pulls, facts.Closed = true, map[string]decide.Pull{}, map[int]bool{}
	for _, target := range decide.UnderReview(ledger) {
		if _, known := facts.Pulls[target.Series]; known || target.WithoutPull {
			continue
		}
		pull, err := f.Client.FindPull(ctx, target.Branch, pullMarker(target), target.PullRequest)
		if err != nil {
			return err
		}
		if facts.Pulls[target.Series] = (decide.Pull{}); pull != nil {
			facts.Pulls[target.Series] = decide.Pull{Number: pull.Number, Head: pull.Head, Open: pull.Open, Merged: pull.Merged}
		}
	}
	for _, claim := range ledger.Claims {
		if holder := claim.Holder; holder.Run != 0 && holder.Run != self.Run && !facts.Dead[claim.ID] {
			// Without an answer the claim lasts until its deadline, which is safe.
			facts.Dead[claim.ID], _ = f.Client.RunEnded(ctx, holder.Run, holder.Attempt)
		}
	}
	return f.observeIssues(ctx, ledger.Mirrors, facts)
}

// observeIssues lists the open mirrors in one call, and looks up only those that are not among them.
func (f *Forge) observeIssues(ctx context.Context, mirrors []spine.Mirror, facts *decide.Facts) error {
	f.issues = map[int]ghclient.Issue{}
	if len(mirrors) > 1 {
		open, err := f.Client.Issues(ctx, ghclient.IssueFilter{Label: mirrorLabel, OpenOnly: true})
		if err != nil {
			return err
		}
		for _, issue := range open {
			f.issues[issue.Number] = issue
		}
	}
	for _, mirror := range mirrors {
		if mirror.Issue == 0 {
			continue
		}
		issue, err := f.issue(ctx, mirror.Issue)
		if err != nil {
			return err
		}
		facts.Closed[mirror.Issue] = !issue.Open
	}
	return nil
}

// issue gives one that was deleted as closed.
func (f *Forge) issue(ctx context.Context, number int) (ghclient.Issue, error) {
	if _, seen := f.issues[number]; !seen {
		issue, err := f.Client.Issue(ctx, number)
		if issue == nil || err != nil {
			return ghclient.Issue{}, err
		}
		f.issues[number] = *issue
	}
	return f.issues[number], nil
}

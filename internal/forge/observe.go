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
	// LikelyAuthor spares an edit of each new pull request, whose text depends on who opened it.
	LikelyAuthor string

	// As last seen:
	issues map[int]ghclient.Issue
	pulls  map[string]ghclient.Pull // by series
}

const (
	ownLabel   = "loopbeat" // on the issues that the loop opens
	pauseLabel = "loop-pause-all"
)

func pullMarker(target spine.Target) string { return "pull/" + target.Series }

// Switches gives the switch that a label on an open issue sets, if there is one.
func (f *Forge) Switches(ctx context.Context) ([]budget.Switch, error) {
	number, err := f.Client.OpenIssueLabelled(ctx, pauseLabel)
	if number == 0 || err != nil {
		return nil, err
	}
	return []budget.Switch{{On: true, Source: fmt.Sprintf("the label %s on #%d", pauseLabel, number)}}, nil
}

// Observe adds what GitHub knows of the ledger's pull requests, issues and claims to the turn's facts.
// Any failure stops the beat: acting on half the facts could do something twice.
func (f *Forge) Observe(ctx context.Context, turn decide.Turn, self spine.Holder, issue int) (decide.Facts, error) {
	facts := turn.Facts
	ledger := turn.Spine.Ledger
	repository, err := f.Client.Repository(ctx)
	if err != nil {
		return facts, err
	}
	facts.GitHub = true
	facts.HasIssues = repository.HasIssues
	for beat, holder := range decide.Holders(ledger) {
		if holder.Run != 0 && holder.Run != self.Run && !facts.Dead[beat] {
			// Without an answer the claim lasts until its deadline, which is safe.
			facts.Dead[beat], _ = f.Client.RunEnded(ctx, holder.Run, holder.Attempt)
		}
	}
	facts.Pulls, err = f.observePulls(ctx, turn)
	if err != nil || !facts.HasIssues {
		return facts, err
	}
	facts.Mirrors, err = f.observeMirrors(ctx, ledger)
	if err != nil {
		return facts, err
	}
	return facts, f.observeLabels(ctx, turn, issue, &facts)
}

// observeMirrors lists the loop's open issues in one call, and looks up only those that seem to have changed.
func (f *Forge) observeMirrors(ctx context.Context, ledger spine.Ledger) (map[spine.Key]decide.MirrorIssue, error) {
	f.issues = map[int]ghclient.Issue{}
	if len(ledger.Mirrors) == 0 {
		return nil, nil
	}
	open, err := f.Client.Issues(ctx, ghclient.IssueFilter{Label: ownLabel, OpenOnly: true})
	if err != nil {
		return nil, err
	}
	for _, issue := range open {
		f.issues[issue.Number] = issue
	}
	seen := map[spine.Key]decide.MirrorIssue{}
	for _, mirror := range ledger.Mirrors {
		_, listed := f.issues[mirror.Issue]
		if mirror.Issue == 0 || mirror.Closed && !listed {
			continue
		} else if mirror.Closed {
			delete(f.issues, mirror.Issue) // the listing may only be lagging
		}
		issue, err := f.issue(ctx, mirror.Issue)
		if err != nil {
			return nil, err
		}
		seen[mirror.Key] = decide.MirrorIssue{Was: mirror, Open: issue.Open, Title: issue.Title}
	}
	return seen, nil
}

// issue gives one that was deleted as closed.
func (f *Forge) issue(ctx context.Context, number int) (ghclient.Issue, error) {
	if _, seen := f.issues[number]; !seen {
		issue, err := f.Client.Issue(ctx, number)
		if issue == nil || err != nil {
			return ghclient.Issue{}, err
		}
		if f.issues == nil {
			f.issues = map[int]ghclient.Issue{}
		}
		f.issues[number] = *issue
	}
	return f.issues[number], nil
}

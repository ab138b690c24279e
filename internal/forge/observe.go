// Package forge reads GitHub's facts, and makes the writes that package outbox lists. It never changes the spine.
package forge

import (
	"context"
	"fmt"
	"maps"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/ghclient"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Forge is one repository on GitHub.
type Forge struct {
	Client  *ghclient.Client
	Secrets *secret.Keeper
	// LikelyAuthor spares an edit of each new pull request, whose text depends on who opened it.
	LikelyAuthor string

	// These are kept as last seen, so that a write needs no second look.
	issues map[int]ghclient.Issue
	pulls  map[string]ghclient.Pull // by series
}

const (
	ownLabel   = "loopbeat" // on the issues that the loop opens
	pauseLabel = "loop-pause-all"
)

// Switches gives the switch that a label on an open issue sets, if there is one.
func (f *Forge) Switches(ctx context.Context) ([]budget.Switch, error) {
	number, err := f.Client.OpenIssueLabelled(ctx, pauseLabel)
	if number == 0 || err != nil {
		return nil, err
	}
	return []budget.Switch{{On: true, Source: fmt.Sprintf("the label %s on #%d", pauseLabel, number)}}, nil
}

// Observe adds what GitHub knows of the ledger's claims, pull requests and issues to the turn's facts.
// Any failure stops the beat, since acting on half the facts could do something twice.
func (f *Forge) Observe(
	ctx context.Context, t turn.Turn, base string, self spine.Holder, issue int,
) (turn.Facts, error) {
	facts := t.Facts
	ledger := *t.Ledger()
	repository, err := f.Client.Repository(ctx)
	if err != nil {
		return facts, err
	}
	facts.GitHub = true
	facts.OtherBase = base != repository.DefaultBranch
	facts.HasIssues = repository.HasIssues
	facts.Dead = maps.Clone(facts.Dead)
	for beatID, holder := range turn.Holders(ledger) {
		if holder.Run != 0 && holder.Run != self.Run && !facts.Dead[beatID] {
			// Without an answer the claim lasts until its deadline, which is safe.
			facts.Dead[beatID], _ = f.Client.RunEnded(ctx, holder.Run, holder.Attempt)
		}
	}
	f.pulls = map[string]ghclient.Pull{}
	facts.Pulls, err = f.AddPulls(ctx, nil, turn.ProposedWork(ledger))
	if err != nil || !facts.HasIssues {
		return facts, err
	}
	facts.Mirrors, err = f.observeMirrors(ctx, ledger)
	if err != nil {
		return facts, err
	}
	labelled, err := f.observeLabels(ctx, t, issue)
	facts.Intake = labelled.intake
	facts.Withdrawn = labelled.withdrawn
	facts.Priorities = labelled.priorities
	facts.BlockedBy = labelled.blockedBy
	facts.TakenBy = labelled.takenBy
	return facts, err
}

// observeMirrors lists the loop's open issues in one call, and looks up only those that seem to have changed.
func (f *Forge) observeMirrors(ctx context.Context, ledger spine.Ledger) (map[spine.Key]turn.MirrorIssue, error) {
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
	seen := map[spine.Key]turn.MirrorIssue{}
	for _, mirror := range ledger.Mirrors {
		_, listed := f.issues[mirror.Issue]
		if mirror.Issue == 0 || mirror.Closed && !listed {
			continue
		}
		if mirror.Closed {
			delete(f.issues, mirror.Issue) // The listing may only be lagging.
		}
		issue, err := f.issue(ctx, mirror.Issue)
		if err != nil {
			return nil, err
		}
		seen[mirror.Key] = turn.MirrorIssue{Was: mirror, Open: issue.Open, Title: issue.Title}
	}
	return seen, nil
}

// issue gives one that was deleted as the zero issue, which is closed.
func (f *Forge) issue(ctx context.Context, number int) (ghclient.Issue, error) {
	if issue, seen := f.issues[number]; seen {
		return issue, nil
	}
	issue, err := f.Client.Issue(ctx, number)
	if issue == nil || err != nil {
		return ghclient.Issue{}, err
	}
	if f.issues == nil {
		f.issues = map[int]ghclient.Issue{}
	}
	f.issues[number] = *issue
	return *issue, nil
}

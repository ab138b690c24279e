package observe

import (
	"context"
	"maps"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/forge"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/queue"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// Sources are where facts come from.
type Sources struct {
	Store    *store.Store
	Forge    *forge.Forge      // nil without GitHub
	Checkout *gitrepo.Checkout // a person's; nil in the Action, and without git
	Holder   spine.Holder      // this process
}

// PolicyOnGitHub reads the repository's variables and switches. Without GitHub there are none.
func (s Sources) PolicyOnGitHub(ctx context.Context) (found policy.OnGitHub, err error) {
	if s.Forge == nil {
		return found, nil
	}
	found.Variables, err = s.Forge.Client.Variables(ctx)
	if err != nil {
		return found, err
	}
	found.Switches, err = s.Forge.Switches(ctx)
	return found, err
}

// Gather adds to a view's facts what has become of the ledger's claims, branches, pull requests and issues.
// issue is one that a person asked for, or 0. With an error it gives the facts that it has so far.
func (s Sources) Gather(ctx context.Context, view View, issue int) (turn.Facts, error) {
	var err error
	if view.Snapshot.Tree != nil {
		view.Facts.BaseCode, err = baseCode(view.Snapshot, view.Turn())
		if err != nil {
			return view.Facts, err
		}
	}
	view.Facts.Dead = s.deadBeats(view.Snapshot.Spine.Ledger)
	if s.Forge != nil {
		view.Facts, err = s.Forge.Observe(ctx, view.Turn(), view.Snapshot.Base, s.Holder, issue)
		if err != nil {
			return view.Facts, err
		}
	}
	view.Facts.Landed, err = s.landedWork(ctx, view)
	if err != nil {
		return view.Facts, err
	}
	if s.Forge != nil {
		view.Facts.ClosedIssues, err = s.Forge.ClosedIssues(ctx, queue.NeededIssues(view.Turn()))
		if err != nil {
			return view.Facts, err
		}
		view.Facts.ClosedFiles = s.closedWorkFiles(ctx, view)
	}
	return s.AddReopened(ctx, view)
}

// deadBeats gives the beats that this process can tell by itself to be dead.
func (s Sources) deadBeats(ledger spine.Ledger) map[string]bool {
	dead := map[string]bool{}
	for beatID, holder := range turn.Holders(ledger) {
		isEarlierAttempt := holder.Run != 0 && holder.Run == s.Holder.Run && holder.Attempt < s.Holder.Attempt
		process := proc.Process{Host: holder.Host, PID: holder.PID, Start: holder.Start}
		dead[beatID] = isEarlierAttempt || process.Gone()
	}
	return dead
}

// AddReopened adds the closed pull requests that matter again, and asks git whose work the reopened ones still hold.
func (s Sources) AddReopened(ctx context.Context, view View) (turn.Facts, error) {
	facts := view.Facts
	if s.Forge == nil {
		return facts, nil
	}
	var err error
	facts.Pulls, err = s.Forge.AddPulls(ctx, facts.Pulls, decide.ClosedPullsToRecheck(view.Turn()))
	if err != nil {
		return facts, err
	}
	facts.InReopened = map[string]bool{}
	maps.Copy(facts.InReopened, view.Facts.InReopened)
	for _, record := range view.Snapshot.Spine.Ledger.Items {
		commit := record.Target.Commit
		pull := facts.Pulls[record.Target.Series]
		if _, known := facts.InReopened[commit]; known || !pull.Reopened {
			continue
		}
		facts.InReopened[commit], err = s.Store.Repo().Contains(ctx, pull.Head, commit)
		if err != nil {
			return facts, err
		}
	}
	return facts, nil
}

// AddFeedback adds feedback, CI checks and conflicts to the pull requests that a follow-up may be due on.
func (s Sources) AddFeedback(ctx context.Context, view View) (turn.Facts, error) {
	facts := view.Facts
	if s.Forge == nil {
		return facts, nil
	}
	t := view.Turn()
	facts.Pulls = maps.Clone(facts.Pulls)
	for _, record := range t.Ledger().Items {
		pull := facts.Pulls[record.Target.Series]
		if !decide.NeedsFeedback(t, record) || !pull.Open {
			continue
		}
		pull, err := s.Forge.WithFeedback(ctx, pull, record, view.Snapshot.Files, t.Now)
		if err != nil {
			return facts, err
		}
		facts.Pulls[record.Target.Series] = pull
	}
	return facts, nil
}

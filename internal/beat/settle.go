package beat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
)

// settlePatience is how long an outage is waited out. It is less than turn.Grace, so the claim still holds.
const settlePatience = 3 * time.Minute

// Settle pushes a result's work and its record together, and frees the claim. It gives the spine as it then is.
// It does so even when ctx has ended, but then does not wait out an outage.
func Settle(
	ctx context.Context, deps Deps, ticket handoff.Ticket, result handoff.Result,
) (Report, *store.Snapshot, error) {
	deps.Progress(render.Progress{Phase: "settle"})
	settling := context.WithoutCancel(ctx)
	if err := takeInWork(settling, deps.Store.Repo(), ticket, result); err != nil {
		return Report{}, nil, notRecorded(ticket, result, err)
	}
	settled, snapshot, err := pushSettlement(ctx, deps, ticket, result)
	if err != nil {
		return Report{}, nil, notRecorded(ticket, result, rescueWork(settling, deps.Store.Repo(), ticket, result, err))
	}
	summary := render.Summary{
		Outcome: settled.Outcome,
		Reason:  settled.Reason.Text,
		Item:    ticket.Item.ID,
		Branch:  settled.Branch,
		Spend:   result.Trace.Spend,
		Trace:   &result.Trace,
	}
	return Report{Summary: summary, Code: settled.Reason.Code}, snapshot, nil
}

// takeInWork checks that a result answers the ticket, and brings its commits from another process.
func takeInWork(ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result) error {
	if result.Trace.Beat != ticket.Claim.ID {
		return fmt.Errorf("the result is of the beat %q and the ticket of %q; "+
			"give each beat a handoff folder of its own", result.Trace.Beat, ticket.Claim.ID)
	}
	if len(result.GitBundle) == 0 {
		return nil
	}
	start, commit := result.Work()
	return repo.Unbundle(ctx, result.GitBundle, start, commit)
}

func pushSettlement(
	ctx context.Context, deps Deps, ticket handoff.Ticket, result handoff.Result,
) (decide.Settlement, *store.Snapshot, error) {
	settling := context.WithoutCancel(ctx)
	rules := func(snapshot *store.Snapshot) (decision[decide.Settlement], error) {
		return decideSettlement(settling, deps, ticket, result, snapshot)
	}
	giveUp := time.Now().Add(settlePatience)
	// This stands if an earlier process has settled the claim, so that no attempt here has anything to do.
	settled := decide.Settlement{Outcome: result.Trace.Outcome, Reason: result.Reason()}
	for {
		attempt, snapshot, err := update(settling, deps.Store, rules)
		if attempt.Outcome != "" {
			settled = attempt
		}
		if !store.IsRetryable(err) || ctx.Err() != nil || time.Now().After(giveUp) {
			return settled, snapshot, err
		}
	}
}

// decideSettlement records a result in one snapshot. It goes by the loops that the ticket was claimed under,
// so that a config that has been broken since cannot lose paid work.
func decideSettlement(
	ctx context.Context, deps Deps, ticket handoff.Ticket, result handoff.Result, snapshot *store.Snapshot,
) (decided decision[decide.Settlement], err error) {
	view := observe.View{
		BeatID:   ticket.Claim.ID,
		Snapshot: snapshot,
		Policy:   policy.Policy{Loops: ticket.Loops, Loop: ticket.Loops[0]},
		Facts:    turn.Facts{GitHub: ticket.HasGitHub, HasIssues: ticket.HasIssues},
	}
	t, err := view.FreshTurn(ctx, deps.Store)
	if err != nil {
		return decided, err
	}
	result, err = moveOffDroppedHistory(ctx, deps.Store.Repo(), ticket, result, snapshot.Tree.Commit)
	if err != nil {
		return decided, err
	}
	settled, isNew, err := decide.Settle(t.As(ticket.Loop.Name), ticket.Assignment, result)
	if err != nil || !isNew {
		return decision[decide.Settlement]{alreadyMade: true}, err
	}
	change := store.Change{
		Message: fmt.Sprintf("%s %s", settled.Outcome, safetext.Title(ticket.Item.ID, 50)),
		Moves:   slices.Concat(settled.Moves, decide.Archive(t, snapshot.Config.RetentionDays)),
	}
	outbox.LeaseWrites(t, deps.Holder)
	return decision[decide.Settlement]{change: change, value: settled}, nil
}

// moveOffDroppedHistory moves work onto a base that was force-pushed during the beat. Pushed as it is, the work would
// bring back the history that was dropped, and a remote that has pruned it would take the record without the branch.
func moveOffDroppedHistory(
	ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result, tip string,
) (handoff.Result, error) {
	_, commit := result.Work()
	start := ticket.BaseCommit
	if commit == "" || result.Trace.Start != start || tip == start {
		return result, nil
	}
	intact, err := repo.Descends(ctx, tip, ticket.ClaimedOn)
	if err != nil || intact {
		return result, err
	}
	message := safetext.Unverified + safetext.CommitMessage(ticket.Item.ID, result.Trace.Title, result.Trace.Summary)
	moved, err := repo.Rebase(ctx, start, commit, tip, message)
	if errors.Is(err, gitrepo.ErrConflict) || moved == tip {
		return decide.MovedTo(result, tip, ""), nil
	}
	return decide.MovedTo(result, tip, moved), err
}

// rescueWork pushes the work alone when the spine cannot be written, and adds to that error where it is.
func rescueWork(
	ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result, cause error,
) error {
	_, commit := result.Work()
	move := gitrepo.Move{Branch: decide.RescueBranch(ticket.Claim), To: commit}
	if commit == "" || repo.Push(ctx, []gitrepo.Move{move}) != nil {
		return cause
	}
	return fmt.Errorf("%w\nIts work is on the branch %s", cause, move.Branch)
}

func notRecorded(ticket handoff.Ticket, result handoff.Result, cause error) error {
	return fmt.Errorf("%s ended %s, which could not be recorded, so its whole reservation will be charged:\n%w",
		ticket.Item.ID, result.Trace.Outcome, cause)
}

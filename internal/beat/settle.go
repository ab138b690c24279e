package beat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/outbox"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/spine"
)

const (
	// settlePatience bounds settling, whether the remote is down or hangs.
	// With rescueTime it is less than turn.Grace, so the claim still holds.
	settlePatience = 3 * time.Minute
	rescueTime     = 30 * time.Second
	issueLookTime  = 20 * time.Second
)

// Settle pushes a result's work and its record together, and frees the claim. It gives the spine as it then is.
// It does so even when ctx has ended, but then does not wait out an outage.
func Settle(
	ctx context.Context, deps Deps, ticket handoff.Ticket, result handoff.Result,
) (Report, *store.Snapshot, error) {
	deps.Progress(render.Progress{Phase: "settle"})
	settled, snapshot, err := settleWithin(ctx, settlePatience, deps, settling{ticket: ticket, result: result})
	if err != nil {
		return Report{}, nil, notRecorded(ticket, result, rescueWork(ctx, deps.Store.Repo(), ticket, result, err))
	}
	if settled.Outcome == "" { // An earlier process has settled the claim.
		settled = decide.SettledBefore(snapshot.Spine, ticket.Claim.ID)
	}
	summary := render.Summary{
		Outcome: settled.Outcome,
		Reason:  settled.Reason.Text,
		Item:    ticket.Item.ID,
		Branch:  settled.Branch,
		Spend:   result.Trace.Spend,
		Trace:   cmp.Or(settled.Trace, &result.Trace),
	}
	if settled.Outcome == spine.Proposed {
		summary.Proof = handoff.ProofOf(*summary.Trace)
	}
	failedFree := settled.Outcome == spine.Failed && result.Next == handoff.TryAgainFree
	stalled := failedFree || result.Next == handoff.WaitForBase
	return Report{Summary: summary, Code: settled.Reason.Code, Stalled: stalled}, snapshot, nil
}

// settleWithin tries each way to settle until the remote takes one, or the time is up.
func settleWithin(
	process context.Context, patience time.Duration, deps Deps, first settling,
) (decide.Settlement, *store.Snapshot, error) {
	// The context ends only if the time runs out, since the snapshot that this gives reads its files through it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(process))
	timer := time.AfterFunc(patience, cancel)
	defer timer.Stop()
	withdrawn := withdrawnMeanwhile(ctx, deps, first.ticket, first.result)
	push := func(way settling) (decide.Settlement, *store.Snapshot, error) {
		rules := func(snapshot *store.Snapshot) (decision[decide.Settlement], error) {
			return decideSettlement(ctx, deps, way, withdrawn, snapshot)
		}
		var settled decide.Settlement
		for {
			attempt, snapshot, err := update(ctx, deps.Store, rules)
			if attempt.Outcome != "" {
				settled = attempt
			}
			if !store.IsRetryable(err) || process.Err() != nil || ctx.Err() != nil {
				return settled, snapshot, err
			}
		}
	}

	settled, snapshot, err := push(first)
	if refusal, refused := errors.AsType[*gitrepo.Refusal](err); refused && refusal.IsAboutLFS() {
		first.result = withoutNewLFS(ctx, deps, first, refusal)
		settled, snapshot, err = push(first)
	}
	if refusal, refused := errors.AsType[*gitrepo.Refusal](err); refused {
		for _, way := range afterRefusal(first, refusal, deps.Secrets) {
			settled, snapshot, err = push(way)
			if !errors.Is(err, gitrepo.ErrRefused) {
				break
			}
		}
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("the remote did not take it within %s; check that it can be reached: %w", patience, err)
	}
	return settled, snapshot, err
}

// withdrawnMeanwhile gives the item's issue if that was closed or lost its label while the agent worked.
func withdrawnMeanwhile(ctx context.Context, deps Deps, ticket handoff.Ticket, result handoff.Result) map[int]bool {
	issue := ticket.Record.Issue
	if issue == nil || deps.Forge == nil || result.Trace.Outcome != spine.Proposed {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, issueLookTime)
	defer cancel()
	// Without an answer the work is proposed, which a person can still decline.
	withdrawn, _ := deps.Forge.IsWithdrawn(ctx, *issue, ticket.Loop.Trigger())
	return map[int]bool{issue.Number: withdrawn}
}

// decideSettlement records a result in one snapshot.
func decideSettlement(
	ctx context.Context, deps Deps, way settling, withdrawn map[int]bool, snapshot *store.Snapshot,
) (decided decision[decide.Settlement], err error) {
	ticket := way.ticket
	view := viewOfTicket(ticket, snapshot)
	view.Facts.Withdrawn = withdrawn
	view.MayKeepAside = ticket.BranchRefused
	t, err := view.FreshTurn(ctx, deps.Store)
	if err != nil {
		return decided, err
	}
	var result handoff.Result
	if way.ontoBase {
		result, err = moveOntoNewWorkflows(ctx, deps.Store.Repo(), ticket, way.result, snapshot.Tree.Commit)
	} else {
		result, err = moveOffDroppedHistory(ctx, deps.Store.Repo(), ticket, way.result, snapshot.Tree.Commit)
	}
	if err != nil {
		return decided, err
	}
	result, err = signWork(ctx, deps.Store.Signer(), way, result, snapshot.Tree.Commit)
	if err != nil {
		return decided, err
	}
	result.Trace.DailyCaps = ticket.DailyCaps
	result.Trace.LoopDailyCaps = ticket.LoopDailyCaps
	settled, isNew, err := decide.Settle(t.As(ticket.Loop.Name), ticket.Assignment, result)
	if err != nil || !isNew {
		return decision[decide.Settlement]{alreadyMade: true}, err
	}
	change := store.Change{
		Message: fmt.Sprintf("%s %s", settled.Outcome, safetext.Title(ticket.Item.ID, 50)),
		Moves:   slices.Concat(settled.Moves, decide.Archive(t, snapshot.Config.RetentionDays)),
	}
	if way.keepsBranches {
		change.Moves = slices.DeleteFunc(change.Moves, func(move gitrepo.Move) bool { return move.To == "" })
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
	if err == nil && !intact {
		// A process that did not make the claim has none of the history since.
		intact, err = repo.Contains(ctx, tip, ticket.ClaimedOn)
	}
	if err != nil || intact {
		return result, err
	}
	why := handoff.Reason{Code: handoff.BaseRewritten, Text: "the base was force-pushed during the beat"}
	moved, err := repo.Rebase(ctx, start, commit, tip, unverifiedMessage(repo, ticket, result.Trace))
	if errors.Is(err, gitrepo.ErrConflict) || moved == tip {
		return decide.MovedTo(result, tip, "", why), nil
	}
	return decide.MovedTo(result, tip, moved, why), err
}

// rescueWork pushes the work alone when the spine cannot be written, and adds to that error where it is.
func rescueWork(
	ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result, cause error,
) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), rescueTime)
	defer cancel()
	_, commit := result.Work()
	if commit == "" {
		return cause
	}
	branch := decide.RescueBranch(ticket)
	err := repo.Push(ctx, []gitrepo.Move{{Branch: branch, To: commit}})
	if err == nil {
		return fmt.Errorf("%w\nIts work is on the branch %s", cause, branch)
	}
	// No branch rule reaches this ref, not even one for signatures.
	ref := config.KeptWorkPrefix + ticket.Claim.ID
	if errors.Is(err, gitrepo.ErrRefused) && repo.Push(ctx, []gitrepo.Move{{Branch: ref, To: commit}}) == nil {
		return fmt.Errorf("%w\nIts work is kept as %s", cause, ref)
	}
	return cause
}

func notRecorded(ticket handoff.Ticket, result handoff.Result, cause error) error {
	return fmt.Errorf("%s ended %s, which could not be recorded, so its whole reservation will be charged:\n%w",
		ticket.Item.ID, result.Trace.Outcome, cause)
}

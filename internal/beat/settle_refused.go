package beat

import (
	"context"
	"errors"
	"strings"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// settling is one way to settle a claim.
type settling struct {
	ticket handoff.Ticket
	result handoff.Result
	// keepsBranches leaves out the deletion of branches that are no longer needed, which a rule may forbid.
	keepsBranches bool
	// ontoBase moves the work onto the base's tip.
	ontoBase bool
}

// afterRefusal gives the ways to settle once the remote has refused the first, best first.
// Each records the real spend, and all but the last keep the work.
func afterRefusal(first settling, refusal *gitrepo.Refusal, secrets *secret.Keeper) []settling {
	second := first
	second.keepsBranches = true
	if _, commit := first.result.Work(); commit == "" {
		return []settling{second}
	}
	second.ontoBase = refusal.IsAboutWorkflows() && first.ticket.Stack.Commit == ""

	why := inBrief(refusal, secrets)
	if refusal.Rule != "" {
		why += "; " + store.RemedyFor(refusal, first.ticket.Loop.Commits.Sign)
	}
	aside := second
	aside.ticket.BranchRefused = true
	aside.result = decide.KeptAside(first.ticket.Assignment, first.result, why)

	dropped := settling{ticket: first.ticket, result: decide.Dropped(first.result, why), keepsBranches: true}
	return []settling{second, aside, dropped}
}

func inBrief(refusal *gitrepo.Refusal, secrets *secret.Keeper) string {
	return turn.Shorten(safetext.OneLine(secrets.Scrub(refusal.Error())))
}

// withoutNewLFS gives the result with plain files in place of the LFS files that the remote did not take.
// If that commit cannot be made, the result stays as it is, and is refused again.
func withoutNewLFS(ctx context.Context, deps Deps, way settling, refusal *gitrepo.Refusal) handoff.Result {
	repo := deps.Store.Repo()
	start, commit := way.result.Work()
	plain, names, err := repo.WithoutNewLFS(ctx, start, commit, unverifiedMessage(repo, way.ticket, way.result.Trace))
	if err != nil || len(names) == 0 {
		return way.result
	}
	files := turn.Shorten(deps.Secrets.Scrub(strings.Join(names, ", ")))
	return decide.OutOfLFS(way.result, plain, files, inBrief(refusal, deps.Secrets))
}

// moveOntoNewWorkflows moves work onto a base whose workflows changed during the beat.
func moveOntoNewWorkflows(
	ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result, tip string,
) (handoff.Result, error) {
	start, commit := result.Work()
	message := unverifiedMessage(repo, ticket, result.Trace)
	onto := tip
	moved, err := repo.Rebase(ctx, start, commit, onto, message)
	if errors.Is(err, gitrepo.ErrConflict) {
		// It takes in the workflows alone, so that it can be pushed. The next beat shows it to the agent.
		onto, err = repo.WithWorkflowsOf(ctx, tip, start)
		if err == nil {
			moved, err = repo.Rebase(ctx, start, commit, onto, message)
		}
	}
	if err != nil {
		return result, err
	}
	if moved == onto {
		moved = ""
	}
	why := handoff.Reason{Code: handoff.WorkflowChanged, Text: "a workflow changed on the base during the beat"}
	return decide.MovedTo(result, onto, moved, why), nil
}

func unverifiedMessage(repo *gitrepo.Repo, ticket handoff.Ticket, trace spine.Trace) string {
	return safetext.Unverified + ticket.CommitMessage(trace.Title, trace.Summary, repo.Author())
}

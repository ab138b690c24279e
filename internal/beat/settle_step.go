package beat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/instructions"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/store"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// SettleStep is Settle for a result that comes from another process, and so is not trusted. The ticket must be.
// Nothing of a result that is missing or refused is pushed or recorded, and the claim's reservation is charged.
func SettleStep(
	ctx context.Context, deps Deps, ticket handoff.Ticket, readResult func() ([]byte, error),
) (Report, *store.Snapshot, error) {
	raw, err := readResult()
	if err != nil {
		return forfeit(ctx, deps, ticket, handoff.Reason{Code: handoff.ResultRefused, Text: err.Error()})
	}
	vetting, cancel := context.WithTimeout(context.WithoutCancel(ctx), settlePatience)
	defer cancel()
	result, err := accept(vetting, deps, ticket, raw)
	if refused, isRefused := errors.AsType[refusedResult](err); isRefused && vetting.Err() == nil {
		return forfeit(ctx, deps, ticket, handoff.Reason{Code: refused.code, Text: refused.Error()})
	}
	if err != nil {
		return Report{}, nil, fmt.Errorf("look at the result of %s: %w\n%s", ticket.Item.ID, err, settleAgain)
	}
	report, snapshot, err := Settle(ctx, deps, ticket, result)
	if err != nil {
		return Report{}, nil, fmt.Errorf("%w\n%s", err, settleAgain)
	}
	return report, snapshot, nil
}

const settleAgain = `To keep the work, choose "Re-run failed jobs". "Re-run all jobs" drops its result.`

// refusedResult is a fault of the result itself. Any other error is the machine's, and may pass.
type refusedResult struct {
	code  handoff.Code
	cause error
}

func (r refusedResult) Error() string { return "the work step's result is refused: " + r.cause.Error() }

func damaged(cause error) error { return refusedResult{handoff.ResultRefused, cause} }

// accept gives a result that is fit to settle, with its commit in this process's repository.
func accept(ctx context.Context, deps Deps, ticket handoff.Ticket, raw []byte) (handoff.Result, error) {
	result, err := handoff.ParseResult(raw, deps.Secrets.Scrub)
	if err == nil {
		err = ticket.Vet(result)
	}
	if err != nil {
		return result, damaged(err)
	}
	result = ticket.Correct(result, time.Now())
	start, commit := result.Work()
	if commit == "" {
		return result, nil
	}
	repo := deps.Store.Repo()
	if err := takeInCommit(ctx, repo, result.GitBundle, start, commit); err != nil {
		return result, err
	}
	changes, err := repo.Diff(ctx, start, commit)
	if err != nil {
		return result, err
	}
	if err := applyDiffRules(ctx, deps, ticket, changes); err != nil {
		return result, err
	}
	if result.Trace.Outcome == spine.Proposed {
		result.Trace, err = work.Recheck(ctx, repo, deps.Secrets.Set, ticket, result.Trace, changes)
		if err != nil {
			return result, damaged(err)
		}
	}
	if kept := ticket.Record.Checkpoint; kept != nil && kept.Commit == commit {
		return result, nil // An earlier beat has pushed it, and an approval may name it.
	}
	return withOwnCommit(ctx, repo, ticket, result)
}

// takeInCommit wants one commit on start, since the diff rules would not see what lies in a commit between the two.
func takeInCommit(ctx context.Context, repo *gitrepo.Repo, bundle []byte, start, commit string) error {
	if err := repo.FetchCommits(ctx, start); err != nil {
		return fmt.Errorf("fetch %s, on which the work builds: %w", start, err)
	}
	if err := repo.Unbundle(ctx, bundle, start, commit); err != nil {
		return damaged(err)
	}
	read, err := repo.ReadCommit(ctx, commit)
	if err == nil && !slices.Equal(read.Parents, []string{start}) {
		return damaged(errors.New("its work is not one commit on the ticket's start"))
	}
	return err
}

// applyDiffRules judges the change by the rules of the claim, and by those that the base has now.
func applyDiffRules(ctx context.Context, deps Deps, ticket handoff.Ticket, changes []gitrepo.Change) error {
	snapshot, err := deps.Store.Read(ctx)
	if err != nil {
		return err
	}
	violations := ticket.Rules.Diff(changes, deps.Secrets.Set)
	if rules, readable := rulesOnBase(deps, snapshot, ticket.Loop.Name); readable && len(violations) == 0 {
		violations = rules.Diff(changes, deps.Secrets.Set)
	}
	if len(violations) > 0 {
		first := strings.TrimSpace(violations[0].Path + " " + violations[0].Message)
		return refusedResult{handoff.ChangeBreaksRule, errors.New("the change may not be pushed: " + first)}
	}
	if slices.ContainsFunc(changes, ticket.TouchesTasks) {
		return damaged(errors.New("its change edits a task file"))
	}
	return nil
}

// rulesOnBase reports false where the policy has been broken since the claim, which must not lose paid work.
func rulesOnBase(deps Deps, snapshot *store.Snapshot, loopName string) (diffrule.Rules, bool) {
	now, err := policy.Read(snapshot, deps.Overrides)
	at := slices.IndexFunc(now.Loops, func(loop config.Loop) bool { return loop.Name == loopName })
	if err != nil || at < 0 {
		return diffrule.Rules{}, false
	}
	told, err := instructions.Read(snapshot, now.Loops[at])
	return told.Rules, err == nil && told.Rules.Validate() == nil
}

// withOwnCommit makes the result's commit again, from the change that was judged.
// So its author, its message and all else that a commit can carry are this process's own.
func withOwnCommit(
	ctx context.Context, repo *gitrepo.Repo, ticket handoff.Ticket, result handoff.Result,
) (handoff.Result, error) {
	start, theirs := result.Work()
	message := ticket.CommitMessage(result.Trace.Title, result.Trace.Summary, repo.Author())
	if result.Trace.Outcome != spine.Proposed && result.Checkpoint.Phase != spine.Reviewing {
		message = safetext.Unverified + message
	}
	own, err := repo.Rebase(ctx, start, theirs, start, message)
	if err != nil {
		return result, err
	}
	made, madeErr := repo.ReadCommit(ctx, own)
	given, givenErr := repo.ReadCommit(ctx, theirs)
	if err := errors.Join(madeErr, givenErr); err != nil {
		return result, err
	}
	if own == start || made.Tree != given.Tree {
		return result, damaged(errors.New("its commit is empty, or holds more than its change"))
	}
	return withCommits(result, func(commit string) string {
		if commit == theirs {
			return own
		}
		return commit
	}), nil
}

package beat

import (
	"context"
	"errors"
	"slices"

	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/signing"
)

// signWork has a result's work signed where that is wanted, and gives the result as it then has to be recorded.
// The work leads from the start that Work gave it, or else from the base's tip.
//
// Every failure is a refusal, so that the work is kept aside for the next beat.
func signWork(
	ctx context.Context, signer *signing.Signer, way settling, result handoff.Result, baseTip string,
) (handoff.Result, error) {
	_, commit := result.Work()
	if commit == "" || way.ticket.BranchRefused {
		return result, nil
	}
	// Without an answer the work is pushed unsigned. It has been paid for, and few bases want signatures.
	if signs, _ := signer.SignsProposals(ctx, way.ticket.Loop.Commits.Sign, way.ticket.BaseBranch); !signs {
		return result, nil
	}
	start, _ := way.result.Work()
	_, err := signer.Sign(ctx, commit, start, baseTip)
	if err != nil && !errors.Is(err, gitrepo.ErrRefused) {
		err = gitrepo.Withheld(err)
	}
	return withCommits(result, signer.Signed), err
}

// withCommits gives a result whose evidence names other commits, which must have the same trees.
func withCommits(result handoff.Result, replace func(commit string) string) handoff.Result {
	result.Trace.Start = replace(result.Trace.Start)
	result.Trace.Commit = replace(result.Trace.Commit)
	if result.Checkpoint != nil {
		kept := *result.Checkpoint
		kept.Start = replace(kept.Start)
		kept.Commit = replace(kept.Commit)
		result.Checkpoint = &kept
	}
	result.Bundles = slices.Clone(result.Bundles)
	for i, bundle := range result.Bundles {
		result.Bundles[i].Commit = replace(bundle.Commit)
	}
	result.Repairs = slices.Clone(result.Repairs)
	for i, repair := range result.Repairs {
		result.Repairs[i].Before.Commit = replace(repair.Before.Commit)
		result.Repairs[i].After.Commit = replace(repair.After.Commit)
	}
	return result
}

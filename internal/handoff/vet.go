package handoff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/lazy"
	"github.com/loopbeat/loopbeat/spine"
)

// Vet refuses a result that Work could not have made from this ticket. It cannot tell whether what the result
// says of its checks and its spend is true, and it does not look at the commit.
//
// Each field of a Result that names a file, a commit or an approval, or that is written unescaped, needs a rule here.
func (t Ticket) Vet(result Result) error {
	return cmp.Or(
		t.vetIdentity(result),
		vetSpend(result),
		t.vetEvidence(result),
		t.vetEnding(result),
		t.vetProposal(result),
		t.vetWork(result),
	)
}

func (t Ticket) vetIdentity(result Result) error {
	trace := result.Trace
	if trace.Beat != t.Claim.ID {
		return fmt.Errorf("it is of the beat %.40q, and the ticket of %q", trace.Beat, t.Claim.ID)
	}
	isOfClaim := trace.Started.Equal(t.Claim.Started) && trace.Level == string(t.Loop.Level)
	if !isOfClaim || trace.Loop != t.Loop.Name || trace.Item != t.Item.ID {
		return errors.New("its trace names another loop, item, level or time than the claim")
	}
	if result.Plan != nil && result.Plan.Item != t.Item.ID {
		return errors.New("its plan is for another item")
	}
	for _, receipt := range result.Receipts {
		isOfItem := receipt.Loop == t.Loop.Name && receipt.Item == t.Item.ID
		if !isOfItem || receipt.Claim != t.Claim.ID || receipt.Released {
			return errors.New("it has a receipt that is not of its own work")
		}
	}
	return nil
}

// mostSpend is far beyond any beat, and far below what the ledger can no longer add up and read back.
const mostSpend = 1e12

func vetSpend(result Result) error {
	amounts := []budget.Spend{result.Trace.Spend}
	var total budget.Spend
	for _, receipt := range result.Receipts {
		amounts = append(amounts, receipt.Spend)
		total = total.Plus(receipt.Spend)
	}
	for _, step := range result.Trace.Steps {
		amounts = append(amounts, step.Spend)
	}
	for _, amount := range amounts {
		if min(int64(amount.Tokens), int64(amount.Cost)) < 0 || amount.Tokens > mostSpend || amount.Cost > mostSpend {
			return errors.New("it has a spend that is negative or absurd")
		}
	}
	if total != result.Trace.Spend {
		return errors.New("its receipts do not add up to its spend")
	}
	return nil
}

// Words that the program chooses are written as they are, so they may hold nothing that has an effect there.
var plainWord = lazy.Regexp(`^[a-z_]*(?:[ :.][a-z_]+){0,3}$`)

// isMalformedCommit allows an empty id, which means that there is no such commit.
func isMalformedCommit(id string) bool { return id != "" && !gitrepo.IsCommitID(id) }

func (t Ticket) vetEvidence(result Result) error {
	trace := result.Trace
	words := []string{trace.ReasonCode}
	commits := []string{trace.Start, trace.Commit}
	counts := []int{trace.Repairs, len(result.Bundles), len(result.Repairs)}
	checks := slices.Concat(trace.Checks, trace.Holdouts)
	bundles := slices.Clone(result.Bundles)
	for _, repair := range result.Repairs {
		bundles = append(bundles, repair.Before, repair.After)
	}
	for _, bundle := range bundles {
		if bundle.Task != t.Item.ID || bundle.Outcome != "PASS" && bundle.Outcome != "FAIL" {
			return errors.New("it has a verification that is not of its own work")
		}
		commits = append(commits, bundle.Commit)
		counts = append(counts, bundle.Iteration)
		checks = append(checks, bundle.Checks...)
	}
	if trace.Proof != nil {
		words = append(words, trace.Proof.Verdict)
	}
	for _, receipt := range result.Receipts {
		words = append(words, receipt.Role, receipt.Outcome, string(receipt.Phase))
		counts = append(counts, receipt.Iteration)
	}
	for _, step := range trace.Steps {
		words = append(words, step.Status, string(step.Phase))
	}
	for _, check := range checks {
		words = append(words, string(check.Result))
	}

	// An item gets a few verifications and repairs beside those that repair_cap counts, and may get two rounds.
	repairsNeeded := (slices.Max(counts) - 10) / 2
	isHalfScored := trace.Goal != nil && trace.Goal.Score != nil && trace.Goal.Before == nil
	switch {
	case slices.ContainsFunc(words, func(word string) bool { return !plainWord().MatchString(word) }):
		return errors.New("its evidence has text where a status belongs")
	case slices.ContainsFunc(commits, isMalformedCommit):
		return errors.New("its evidence has text where a commit belongs")
	case slices.Min(counts) < 0 || repairsNeeded > t.Loop.RepairCap:
		return errors.New("it counts more verifications or repairs than the loop allows, or fewer than none")
	case trace.Millis < 0 || trace.Millis > (365*24*time.Hour).Milliseconds():
		return errors.New("its duration is negative or absurd")
	case isHalfScored || trace.Goal != nil && !t.Loop.IsGoal():
		return errors.New("it has a goal that the loop did not measure")
	case trace.Plan != "" && trace.Plan != t.checkpoint().Plan:
		return errors.New("it names a stored plan that is not the item's")
	}
	return nil
}

// MostParts bounds what one plan can make of an item.
const MostParts = 10

func (t Ticket) vetEnding(result Result) error {
	outcomes := []spine.Outcome{
		spine.Proposed, spine.Reported, spine.Halted, spine.OverBudget, spine.Waiting, spine.Failed, spine.Unsafe,
	}
	// An item of a plain queue ends only by a change that a person merges.
	needsChange := t.Loop.Level >= config.DraftPulls && t.Loop.HasQueue() && !t.IsContract
	switch {
	case !slices.Contains(outcomes, result.Trace.Outcome) || result.Next < TryAgain || result.Next > GoOn:
		return errors.New("it ends in a way that work does not")
	case result.Next == AskAPerson && (result.Gate == "" || !plainWord().MatchString(result.Gate)):
		return errors.New("it has text where a gate belongs")
	case len(result.Parts) > MostParts || len(result.Parts) > 0 && !t.MaySplit:
		return errors.New("it has parts that the item may not be split into")
	case result.Trace.Outcome == spine.Reported && len(result.Parts) == 0 && needsChange:
		return errors.New("it calls the item done without a change")
	}
	return nil
}

func (t Ticket) vetProposal(result Result) error {
	trace := result.Trace
	if trace.Outcome != spine.Proposed {
		return nil
	}
	if t.Loop.Level < config.DraftPulls {
		return errors.New("it proposes work, and the loop's level allows none")
	}
	if trace.Commit == "" || result.Next != TryAgain || len(result.Parts) > 0 {
		return errors.New("it proposes work that is not finished")
	}
	if !allPassed(t.Verify, trace.Checks) || !allPassed(t.Loop.Holdout.List, trace.Holdouts) {
		return errors.New("it proposes work that has not passed every check")
	}
	if _, hasReviewer := t.Loop.ReviewEngine(); hasReviewer && trace.Review == nil {
		return errors.New("it proposes work that has had no review")
	}
	wasRejected := trace.Review != nil && !trace.Review.Approved
	if t.holdsBack(config.PullGate, trace.Commit) || wasRejected && t.holdsBack(config.FindingsGate, trace.Commit) {
		return errors.New("it proposes work that needs a person's approval, and has none")
	}
	return nil
}

// holdsBack reports whether a commit that reaches a gate cannot be proposed as it is.
func (t Ticket) holdsBack(gate config.Gate, commit string) bool {
	stops := slices.Contains([]config.Action{config.Ask, config.Abort, config.AutoFix}, t.Loop.Gate(gate))
	return stops && !t.HasApproval(string(gate), commit)
}

func allPassed(wanted []spine.Command, ran []spine.Check) bool {
	for _, command := range wanted {
		if !slices.ContainsFunc(ran, func(check spine.Check) bool { return check.Name == command.Name }) {
			return false
		}
	}
	return !slices.ContainsFunc(ran, func(check spine.Check) bool { return check.Result != spine.Passed })
}

func (t Ticket) vetWork(result Result) error {
	if result.Checkpoint != nil {
		if err := t.vetCheckpoint(*result.Checkpoint); err != nil {
			return err
		}
	}
	start, commit := result.Work()
	switch {
	case commit == "":
		return nil
	case t.Loop.Level < config.DraftPulls && !t.resumesCommit():
		return errors.New("it has a commit, and the loop's level allows none")
	case result.Trace.Outcome == spine.Unsafe:
		return errors.New("it keeps work that it calls unsafe")
	case !t.mayStartFrom(start):
		return errors.New("its work does not start where the ticket does")
	}
	return nil
}

func (t Ticket) vetCheckpoint(kept spine.Checkpoint) error {
	earlier := t.checkpoint()
	phases := []spine.Phase{"", spine.Planning, spine.Making, spine.Verifying, spine.Repairing, spine.Reviewing}
	wasNotGranted := func(gate string) bool { return !slices.Contains(earlier.Granted, gate) }
	switch {
	case !slices.Contains(phases, kept.Phase):
		return errors.New("its checkpoint is at no phase of work")
	case isMalformedCommit(kept.Start) || isMalformedCommit(kept.Commit):
		return errors.New("its checkpoint has text where a commit belongs")
	case kept.Branch != "" && kept.Branch != earlier.Branch:
		return errors.New("its checkpoint names a branch that is not the item's")
	case slices.ContainsFunc(kept.Granted, wasNotGranted):
		return errors.New("its checkpoint has an approval that no person gave")
	}
	return nil
}

// checkpoint gives the one that the work goes on from, or the zero one.
func (t Ticket) checkpoint() spine.Checkpoint {
	if t.Record.Checkpoint == nil {
		return spine.Checkpoint{}
	}
	return *t.Record.Checkpoint
}

// resumesCommit is true also of a loop whose level was lowered while it had work, which then goes on keeping that.
func (t Ticket) resumesCommit() bool { return t.checkpoint().Commit != "" }

// mayStartFrom allows today's start, and that of a verified commit, which is proposed as it stands.
func (t Ticket) mayStartFrom(start string) bool {
	kept := t.checkpoint()
	isResumedInPlace := kept.Phase == spine.Reviewing && t.resumesCommit() && t.Stack.Commit == ""
	return start == cmp.Or(t.Stack.Commit, t.BaseCommit) || isResumedInPlace && start == kept.Start
}

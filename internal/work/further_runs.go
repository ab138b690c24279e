package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/spine"
)

// proofPhase is a step of the trace, and never where a checkpoint goes on.
const proofPhase spine.Phase = "proof"

// shown is what further runs of the checks have shown of one commit.
type shown struct {
	proof.Findings
	commit  string
	hasCode bool
}

// findings is empty unless the draft's own commit has had its further runs.
func (d draft) findings() proof.Findings {
	if d.shown.commit != d.Commit {
		return proof.Findings{}
	}
	return d.shown.Findings
}

// proof is nil unless the draft's own commit has had its further runs.
func (d draft) proof() *spine.Proof {
	if found := d.findings(); found.Verdict != "" {
		return &found.Proof
	}
	return nil
}

// runFurther runs the checks in more ways on a commit that has passed them, to find what that pass shows.
// Only a stop is an error: a further run that cannot be made leaves the work as verified as it was.
func (c checks) runFurther(ctx context.Context, d draft, passed []verify.Run) (draft, error) {
	if d.shown.commit != "" {
		differing, err := c.commits.repo.Paths(ctx, d.shown.commit, d.Commit)
		if err == nil && len(differing) == 0 {
			d.shown.commit = d.Commit
			return d, nil
		}
	}
	evidence, err := c.gatherEvidence(ctx, d, c.ticket.Verify, d.checksAtStart, timeoutAfter(passed))
	if err != nil {
		return d, err
	}
	found := withEarlier(evidence.Judge(), c.ticket)
	d.shown = shown{Findings: c.scrubbed(found), commit: d.Commit, hasCode: evidence.HasCode}
	c.journal.say("%s: %s", found.Verdict, found.Reason)
	return d, nil
}

// runGoalFurther makes the same further runs of a goal's command once the work has turned it green.
func (c checks) runGoalFurther(ctx context.Context, d draft, before measurement) (draft, error) {
	goal := c.journal.result.Trace.Goal
	isCheck := func(check spine.Command) bool { return check.Run == c.ticket.Loop.Goal.Until }
	turnedGreen := goal != nil && goal.Met && !before.met()
	if turnedGreen && !slices.ContainsFunc(c.ticket.Verify, isCheck) {
		atStart := []verify.Run{before.until}
		evidence, err := c.gatherEvidence(ctx, d, c.ticket.Loop.Goal.Commands()[:1], atStart, timeoutAfter(atStart))
		if err != nil {
			return d, err
		}
		d.shown.Findings = joined(d.shown.Findings, c.scrubbed(evidence.Judge()))
	}
	if goal != nil && len(d.shown.Dodged) > 0 {
		return d, dodgesTests("a goal cannot be reached by weakening its checks: ", d)
	}
	return d, nil
}

func dodgesTests(lead string, d draft) *ending {
	return unsafe(handoff.ChecksWeakened, lead+"these tests no longer count: "+strings.Join(d.shown.Dodged, ", "))
}

// joined gives the better verdict of two, and all else that they found.
func joined(a, b proof.Findings) proof.Findings {
	if a.Verdict != proof.Tested && b.Verdict == proof.Tested {
		a.Verdict = b.Verdict
		a.Reason = b.Reason
	}
	a.Warnings = union(a.Warnings, b.Warnings)
	a.Dodged = union(a.Dodged, b.Dodged)
	a.OldFailures = union(a.OldFailures, b.OldFailures)
	a.NotShown = union(a.NotShown, b.NotShown)
	return a
}

func (c checks) gatherEvidence(
	ctx context.Context, d draft, commands []spine.Command, atStart []verify.Run, timeout time.Duration,
) (proof.Evidence, error) {
	evidence := proof.Evidence{
		Split:   proof.SplitChange(d.changes, d.expectations),
		Base:    c.commits.repo.Tree(context.WithoutCancel(ctx), d.Start),
		Checks:  commands,
		AtStart: atStart,
		Flaky:   d.flaky,
	}
	evidence = c.makeFurtherRuns(ctx, d, evidence, timeout)
	if errors.Is(ctx.Err(), context.Canceled) {
		return evidence, context.Cause(ctx)
	}
	return evidence, nil
}

// makeFurtherRuns gives the evidence with its Runs and Missed.
func (c checks) makeFurtherRuns(
	ctx context.Context, d draft, evidence proof.Evidence, timeout time.Duration,
) proof.Evidence {
	evidence.Runs = map[proof.FurtherRun][]proof.Run{}
	evidence.Missed = map[proof.FurtherRun]string{}
	kind, commands := evidence.Next()
	if kind == "" {
		return evidence
	}
	ctx, cancel := context.WithDeadline(ctx, c.furtherRunsDeadline(ctx))
	defer cancel()
	step := c.journal.beginStep(proofPhase)
	for kind != "" {
		began := time.Now()
		runs, err := c.makeFurtherRun(ctx, d, evidence.Split, kind, commands, timeout)
		switch {
		case err == nil:
			evidence.Runs[kind] = runs
			c.journal.say("%s: %s in %s", kind, howTheyWent(runs), units.Millis(time.Since(began).Milliseconds()))
		case ctx.Err() != nil:
			evidence.Missed[kind] = "the beat's time cap left no room for it"
		default:
			evidence.Missed[kind] = firstLine(err.Error())
		}
		kind, commands = evidence.Next()
	}
	c.journal.endStep(step, len(evidence.Missed) == 0)
	return evidence
}

// furtherRunsDeadline is the time cap, or half the way there if the work still has something to do that decides on it.
func (c checks) furtherRunsDeadline(ctx context.Context) time.Time {
	loop := c.ticket.Loop
	timeCap, _ := ctx.Deadline()
	_, hasReviewer := loop.ReviewEngine()
	runsMore := hasReviewer || loop.IsGoal() || len(loop.Holdout.List) > 0
	mayAsk := loop.RequireProof || loop.Gate(config.PullGate) == config.Ask
	if runsMore || mayAsk {
		return time.Now().Add(time.Until(timeCap) / 2)
	}
	return timeCap
}

// timeoutAfter bounds one further run, since the test of a fix for a hang never ends on the old code.
func timeoutAfter(passed []verify.Run) time.Duration {
	const least, timesAsLong = 5 * time.Minute, 10
	var took time.Duration
	for _, ran := range passed {
		took += time.Duration(ran.Millis) * time.Millisecond
	}
	return max(least, timesAsLong*took).Round(time.Second)
}

func (c checks) makeFurtherRun(
	ctx context.Context, d draft, split proof.Split,
	kind proof.FurtherRun, commands []spine.Command, timeout time.Duration,
) ([]proof.Run, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it had not ended after %s", timeout))
	defer cancel()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	commit := d.Commit
	var err error
	switch kind {
	case proof.OldCode, proof.OldCodeAgain:
		commit, err = c.commits.mix(ctx, d, split.OldCode)
	case proof.OldTests:
		commit, err = c.commits.mix(ctx, d, split.OldTests)
	}
	if err != nil {
		return nil, err
	}
	recorded, err := c.workspaces.Record(ctx, commit, commands, kind == proof.OldCodeAgain)
	var runs []proof.Run
	for _, ran := range recorded {
		runs = append(runs, proof.Run(ran))
	}
	return runs, err
}

// mix commits a part of the draft's change. That commit is never pushed.
func (c commits) mix(ctx context.Context, d draft, mix proof.Mix) (string, error) {
	commit, err := c.repo.Pick(ctx, d.Start, d.Commit, c.message(d), func(change gitrepo.Change) bool {
		return mix.Take[cmp.Or(change.Path, change.OldPath)]
	})
	if err != nil || len(mix.Write) == 0 {
		return commit, err
	}
	return c.repo.Tree(ctx, commit).With(mix.Write, c.message(d))
}

func howTheyWent(runs []proof.Run) string {
	if slices.ContainsFunc(runs, func(ran proof.Run) bool { return ran.Result != spine.Passed }) {
		return "red"
	}
	return "green"
}

// withEarlier keeps in view what was shown of the item's earlier commits, where the work starts from them.
// A follow-up amends that work, so it keeps its verdict. A mission's next round has to earn its own.
func withEarlier(found proof.Findings, ticket *handoff.Ticket) proof.Findings {
	earlier := ticket.Memory.EarlierProof
	if earlier == nil {
		return found
	}
	found.OldFailures = union(earlier.OldFailures, found.OldFailures)
	const lead = "Of an earlier commit: "
	stillHolds := ticket.Record.Feedback != "" && earlier.Verdict == proof.Tested && len(found.Warnings) == 0
	if found.Verdict == proof.Untested && stillHolds {
		found.Verdict = proof.Tested
		found.Reason = lead + strings.TrimPrefix(earlier.Reason, lead)
		found.LacksTest = false
	}
	return found
}

// scrubbed gives a copy of the findings that holds no secret.
func (c checks) scrubbed(found proof.Findings) proof.Findings {
	secrets := c.commits.secrets
	scrubAll := func(texts []string) (clean []string) {
		for _, text := range texts {
			clean = append(clean, secrets.Scrub(text))
		}
		return clean
	}
	found.Reason = secrets.Scrub(found.Reason)
	found.Warnings = scrubAll(found.Warnings)
	found.Dodged = scrubAll(found.Dodged)
	found.OldFailures = scrubAll(found.OldFailures)
	found.NotShown = scrubAll(found.NotShown)
	return found
}

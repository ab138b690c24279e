package work

import (
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/spine"
)

const longestDiff = 100 << 10

// review asks the checker about a commit that is green. A verdict that was paid for is not asked for again.
func (r *run) review(ctx context.Context) (*objection, error) {
	if r.Engines.Reviewer == nil {
		return nil, nil
	}
	if r.at.Review == nil {
		if err := r.askChecker(ctx); err != nil {
			return nil, err
		}
	}
	if r.at.Review.Approved {
		return nil, nil
	}
	findings := strings.Join(r.at.Review.Findings, "\n")
	reason := strings.TrimSuffix("the reviewer rejected the change: "+firstLine(findings), ": ")
	if r.Loop.Gate(config.FindingsGate) == config.AutoFix {
		return &objection{reason: reason, detail: findings, fingerprint: "review" + findings}, nil
	}
	return nil, r.gate(config.FindingsGate, reason)
}

// askChecker gives the checker a checkout of its own, so that it shares no context with the maker and can change nothing.
func (r *run) askChecker(ctx context.Context) error {
	diff, err := r.Repo.Patch(ctx, r.at.Start, r.at.Commit)
	if err != nil {
		return err
	}
	if len(diff) > longestDiff {
		diff = diff[:longestDiff] + "\n(Cut here. The changed files are in the checkout.)"
	}
	w, err := r.checkOut(ctx, r.at.Commit, r.Engines.Reviewer)
	if err != nil {
		return err
	}
	defer r.discard(w)
	brief := briefFor(r.Ticket, engine.Review)
	brief.Diff = diff
	brief.Checks = r.trace.Checks
	brief.Warnings = r.tampering
	brief.Rubric = r.Rubric
	reply, err := r.call(ctx, r.Engines.Reviewer, w, brief)
	if err != nil {
		return err
	}
	answer := reply.Answer
	if answer.Verdict == "" {
		return &ending{outcome: spine.Failed, reason: "the reviewer gave no readable verdict, which is no approval", keep: toResume}
	}
	r.at.Review = &spine.Review{Engine: r.Engines.Reviewer.String(), Approved: answer.Verdict == "approve", Findings: answer.Findings}
	if r.Rubric != "" {
		r.at.Review.Scores = answer.Scores
	}
	r.say("the reviewer's verdict: %s", answer.Verdict)
	return nil
}

package work

import (
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

const longestDiff = 100 << 10

// reviewer is the second agent, which judges a commit that has passed its checks.
type reviewer struct {
	ticket     *handoff.Ticket
	journal    *journal
	engine     *engine.Engine // nil where the loop has no review
	caller     caller
	repo       *gitrepo.Repo
	workspaces *workspace.Factory
}

// review gives an objection if the change is to be repaired. A verdict that was paid for is not asked for again.
func (r reviewer) review(ctx context.Context, d draft, passed []spine.Check) (draft, *objection, error) {
	if r.engine == nil {
		return d, nil, nil
	}
	if d.Review == nil {
		review, err := r.ask(ctx, d, passed)
		if err != nil {
			return d, nil, err
		}
		d.Review = review
	}
	if d.Review.Approved {
		return d.verified(), nil, nil
	}
	if removed := d.weakenedSinceRed(); len(removed) > 0 {
		reason := greenByWeakening + removed[0].text + "; the reviewer did not accept that"
		return d, nil, unsafe(handoff.ChecksWeakened, reason)
	}
	findings := strings.Join(d.Review.Findings, "\n")
	reason := withDetail("the reviewer rejected the change", firstLine(findings))
	if r.ticket.Loop.Gate(config.FindingsGate) == config.AutoFix {
		return d, &objection{reason: reason, detail: findings, fingerprint: "review" + findings}, nil
	}
	return d, nil, passGate(r.ticket.Loop, d, config.FindingsGate, reason)
}

// ask gives the reviewer a workspace of its own, so that it shares no context with the maker and can change nothing.
func (r reviewer) ask(ctx context.Context, d draft, passed []spine.Check) (*spine.Review, error) {
	diff, err := r.repo.Patch(ctx, d.Start, d.Commit)
	if err != nil {
		return nil, err
	}
	if len(diff) > longestDiff {
		diff = diff[:longestDiff] + "\n(Cut here. The changed files are in the checkout.)"
	}
	w, err := r.workspaces.Open(ctx, d.Commit, r.engine.Needs)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := r.caller.mayCall(ctx, d); err != nil {
		return nil, err
	}
	brief := reviewerBrief(r.ticket, d, diff, passed)
	brief.Left = r.caller.tellLeft(ctx, engine.Review)
	answer, err := r.caller.call(ctx, r.engine, w, brief)
	if err != nil {
		return nil, err
	}
	if answer.Verdict == "" {
		const reason = "the reviewer gave no readable verdict, which is no approval"
		return nil, failed(handoff.VerdictUnreadable, reason, toResume)
	}
	approved := answer.Verdict == engine.Approve
	review := &spine.Review{Engine: r.engine.String(), Approved: approved, Findings: answer.Findings}
	if r.ticket.Rubric != "" {
		review.Scores = answer.Scores
	}
	r.journal.say("the reviewer's verdict: %s", answer.Verdict)
	return review, nil
}

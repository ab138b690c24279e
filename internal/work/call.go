package work

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

func (r *run) startMeter() (*meter.Meter, error) {
	prices := map[string]meter.Rates{}
	for model, price := range r.Prices {
		prices[model] = meter.Rates(price)
	}
	return meter.Start(meter.Options{
		Upstreams: engine.Upstreams(r.Environ), Grant: r.Grant, Prices: prices, ServerTools: r.Loop.ServerTools, Now: r.Claim.Started,
	})
}

// call has an agent do one role in a workspace. Its spend is on a receipt whatever happens.
func (r *run) call(ctx context.Context, agent *engine.Engine, w *workspace, brief engine.Brief) (engine.Reply, error) {
	prompt, err := brief.Prompt()
	err = errors.Join(err, r.mayCall(ctx))
	if err != nil {
		return engine.Reply{}, err
	}
	r.say("%s: %s", brief.Role, agent)
	w.unrecorded = w.unrecorded || !brief.Role.ReadOnly()
	quoted := safetext.Quote(r.Log)
	scrubbed := r.Secrets.Writer(quoted)
	done := r.step(spine.Phase(brief.Role))
	reply, err := agent.Run(ctx, engine.Call{
		Role: brief.Role, Loop: r.Loop.Name, Item: r.Item.ID, Prompt: r.Secrets.Scrub(prompt),
		Sandbox: w.sandbox, Meter: r.meter, ServerTools: r.Loop.ServerTools, Output: scrubbed,
	})
	scrubbed.Close()
	quoted.Close()
	r.account(done(err == nil), reply, agent)
	if err != nil {
		return reply, engineFailure(brief.Role, err)
	}
	if reply.AnswerErr != nil {
		r.notice(fmt.Sprintf("The %s answer was ignored: %v", brief.Role, reply.AnswerErr))
	}
	reply.Answer = r.clean(reply.Answer)
	return reply, nil
}

func (r *run) mayCall(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if stop := r.meter.Exhausted(); stop != nil {
		return &ending{outcome: spine.OverBudget, reason: stop.Message, keep: toResume}
	}
	if spent := r.Record.Spend.Plus(r.trace.Spend).Cost; spent > r.Loop.Threshold() {
		return r.gate(config.BudgetGate, fmt.Sprintf("it has cost %s, more than the threshold of %s", spent, r.Loop.Threshold()))
	}
	return nil
}

func (r *run) account(step *spine.Step, reply engine.Reply, agent *engine.Engine) {
	step.Model = r.Secrets.Scrub(reply.Usage.Model)
	step.Spend = reply.Usage.Spend
	if step.Model == "" {
		step.Model = agent.String()
	}
	r.trace.Spend = r.trace.Plus(step.Spend)
	r.notice(reply.Usage.Warnings...)
	receipt := spine.Receipt{
		Iteration: len(r.result.Bundles) + 1, Role: "write", Model: step.Model, Outcome: "ok", Spend: step.Spend,
		Claim: r.Claim.ID, At: time.Now(), Loop: r.Loop.Name, Item: r.Item.ID, Phase: step.Phase,
	}
	switch step.Phase {
	case spine.Planning:
		receipt.Role = "reason"
	case spine.Reviewing:
		receipt.Role = "reason"
		receipt.Iteration = len(r.result.Bundles)
	case spine.Reporting:
		receipt.Role = "read"
	}
	if step.Status != "ok" {
		receipt.Outcome = "fail"
	} else if reply.Answer.Status == blocked {
		receipt.Outcome = "escalated"
	}
	r.result.Receipts = append(r.result.Receipts, receipt)
}

// engineFailure tells a cap and the provider's trouble, after which the work goes on, from the agent's own failure.
func engineFailure(role engine.Role, err error) error {
	var stopped *engine.Stopped
	switch {
	case errors.As(err, &stopped) && (stopped.Cause == meter.Cap || stopped.Cause == meter.Truncated):
		return &ending{outcome: spine.OverBudget, reason: stopped.Message, keep: toResume}
	case errors.As(err, &stopped):
		return &ending{outcome: spine.Failed, reason: stopped.Message, next: handoff.TryAgainFree, keep: toResume}
	case role == engine.Review:
		return &ending{outcome: spine.Failed, reason: "the reviewer failed: " + err.Error(), keep: toResume}
	}
	return &ending{outcome: spine.Failed, reason: "the agent failed: " + err.Error(), keep: toLookAt}
}

const (
	blocked        = "blocked"
	longestSummary = 16 << 10
	longestText    = 1 << 10
	mostTexts      = 200
)

// clean bounds an answer and takes secrets out of it, once, before any of it is used.
func (r *run) clean(a engine.Answer) engine.Answer {
	text := func(s string, limit int) string {
		s = strings.TrimSpace(r.Secrets.Scrub(s))
		return textfile.Head(s, limit)
	}
	for _, list := range []*[]string{&a.Lessons, &a.Escalations, &a.Watch, &a.Queue, &a.Resolved, &a.Steps, &a.WritePaths, &a.Findings} {
		*list = (*list)[:min(len(*list), mostTexts)]
		for i := range *list {
			(*list)[i] = text((*list)[i], longestText)
		}
	}
	a.Summary, a.FailureMode, a.Hypothesis = text(a.Summary, longestSummary), text(a.FailureMode, longestText), text(a.Hypothesis, longestText)
	scores := map[string]float64{}
	for dimension, score := range a.Scores {
		if len(a.Scores) <= mostTexts {
			scores[text(dimension, 60)] = score
		}
	}
	a.Scores = scores
	return a
}

// work has the maker do a role at the bench, and takes in its notes. An agent that says it is blocked ends the work.
func (r *run) work(ctx context.Context, role engine.Role, failure string) (engine.Answer, error) {
	if err := r.openBench(ctx); err != nil {
		return engine.Answer{}, err
	}
	brief := briefFor(r.Ticket, role)
	brief.Plan = r.plan
	brief.Failure = failure
	brief.Resumed = r.at.Commit != ""
	brief.Goal = r.before.words
	reply, err := r.call(ctx, r.Engines.Maker, r.bench, brief)
	if err != nil {
		return engine.Answer{}, err
	}
	answer := reply.Answer
	notes := &r.result.Notes
	notes.Lessons = append(notes.Lessons, answer.Lessons...)
	notes.Watch = append(notes.Watch, answer.Watch...)
	notes.Queue = append(notes.Queue, answer.Queue...)
	notes.Resolved = append(notes.Resolved, answer.Resolved...)
	if answer.Status == blocked {
		why := strings.TrimSpace(answer.Summary + " " + strings.Join(answer.Escalations, " "))
		return answer, &ending{outcome: spine.Waiting, reason: strings.TrimSuffix("the agent needs a person: "+why, ": "), next: handoff.Block, keep: toLookAt}
	}
	if role != engine.Plan {
		notes.Escalations = append(notes.Escalations, answer.Escalations...)
	}
	return answer, nil
}

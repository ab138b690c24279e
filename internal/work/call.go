package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

func startMeter(environ []string, ticket *handoff.Ticket) (*meter.Meter, error) {
	prices := map[string]meter.Rates{}
	for model, price := range ticket.Prices {
		prices[model] = meter.Rates(price)
	}
	return meter.Start(meter.Options{
		Upstreams:   engine.Upstreams(environ),
		Grant:       ticket.Grant,
		Prices:      prices,
		ServerTools: ticket.Loop.ServerTools,
		Now:         ticket.Claim.Started,
	})
}

// caller starts agents, through the meter.
type caller struct {
	ticket  *handoff.Ticket
	journal *journal
	meter   *meter.Meter
	secrets *secret.Set
	log     io.Writer
}

// mayCall says why no further agent may be started, if that is so.
func (c caller) mayCall(ctx context.Context, d draft) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if stop := c.meter.Exhausted(); stop != nil {
		return stoppedByMeter(*stop)
	}
	loop := c.ticket.Loop
	spent := c.ticket.Record.Spend.Plus(c.journal.result.Trace.Spend).Cost
	if spent <= loop.Threshold() {
		return nil
	}
	why := fmt.Sprintf("it has cost %s, more than the threshold of %s", spent, loop.Threshold())
	return passGate(loop, d, config.BudgetGate, why)
}

// call has an agent do one role in a workspace, once mayCall has allowed it.
// Its spend is on a receipt whatever happens.
func (c caller) call(
	ctx context.Context, agent *engine.Engine, w *workspace.Workspace, brief engine.Brief,
) (engine.Answer, error) {
	prompt, err := brief.Prompt()
	if err != nil {
		return engine.Answer{}, err
	}
	c.journal.say("%s: %s", brief.Role, agent)
	quoted := safetext.Quote(c.log)
	scrubbed := c.secrets.Writer(quoted)
	step := c.journal.beginStep(spine.Phase(brief.Role))
	reply, err := agent.Run(ctx, engine.Call{
		Role:        brief.Role,
		Loop:        c.ticket.Loop.Name,
		Item:        c.ticket.Item.ID,
		Prompt:      c.secrets.Scrub(prompt),
		Sandbox:     w.Sandbox,
		Proxy:       w.Proxy,
		Meter:       c.meter,
		ServerTools: c.ticket.Loop.ServerTools,
		Output:      scrubbed,
		Transcript:  c.journal.transcript,
	})
	scrubbed.Close()
	quoted.Close()
	model := cmp.Or(c.secrets.Scrub(reply.Usage.Model), agent.String())
	c.journal.endCall(step, err == nil, model, reply)
	if err != nil {
		return engine.Answer{}, engineFailure(brief.Role, err)
	}
	if reply.AnswerErr != nil {
		c.journal.notice(fmt.Sprintf("The %s answer cannot be read in full: %v.", brief.Role, reply.AnswerErr))
	}
	return clean(reply.Answer, c.secrets), nil
}

// engineFailure tells a cap and the provider's trouble, after which the work goes on, from the agent's own failure.
func engineFailure(role engine.Role, err error) *ending {
	if stopped, byMeter := errors.AsType[*engine.Stopped](err); byMeter {
		return stoppedByMeter(stopped.Stop)
	}
	if role == engine.Review {
		return failed(handoff.ReviewerFailed, "the reviewer failed: "+err.Error(), toResume)
	}
	return failed(handoff.AgentFailed, "the agent failed: "+err.Error(), toLookAt)
}

func stoppedByMeter(stop meter.Stop) *ending {
	switch stop.Cause {
	case meter.Rejected:
		return failedFree(handoff.ProviderRejected, stop.Message, toResume)
	case meter.SpendLimit:
		return failedFree(handoff.ProviderSpendLimit, stop.Message, toResume)
	case meter.ModelGone:
		return failedFree(handoff.ModelGone, stop.Message, toResume)
	case meter.UsageLimit:
		return atUsageLimit(stop.Message, stop.Resets)
	case meter.Unavailable:
		return failedFree(handoff.ProviderUnavailable, stop.Message, toResume)
	}
	code := handoff.CapCode(stop.Limit.Key)
	if stop.Cause == meter.Truncated && stop.Limit.Key == "" {
		code = handoff.AnswerCutShort
	}
	return &ending{outcome: spine.OverBudget, code: code, reason: stop.Message, advice: stop.Advice, keep: toResume}
}

// The bounds on an answer.
const (
	longestSummary   = 16 << 10
	longestText      = 1 << 10
	longestDimension = 60
	mostTexts        = 200
)

// clean bounds an answer and takes secrets out of it, once, before any of it is used.
func clean(a engine.Answer, secrets *secret.Set) engine.Answer {
	text := func(s string, limit int) string {
		return textfile.Head(strings.TrimSpace(secrets.Scrub(s)), limit)
	}
	list := func(given []string) []string {
		texts := slices.Clone(given[:min(len(given), mostTexts)])
		for i := range texts {
			texts[i] = text(texts[i], longestText)
		}
		return texts
	}
	a.Title = firstLine(text(a.Title, longestText))
	a.Summary = text(a.Summary, longestSummary)
	a.Handover = text(a.Handover, longestDetail)
	a.FailureMode = text(a.FailureMode, longestText)
	a.Hypothesis = text(a.Hypothesis, longestText)
	a.Lessons = list(a.Lessons)
	a.Escalations = list(a.Escalations)
	a.Watch = list(a.Watch)
	a.Queue = list(a.Queue)
	a.Resolved = list(a.Resolved)
	a.Steps = list(a.Steps)
	a.Parts = list(a.Parts)
	a.WritePaths = list(a.WritePaths)
	a.Findings = list(a.Findings)
	scores := map[string]float64{}
	if len(a.Scores) <= mostTexts {
		for dimension, score := range a.Scores {
			scores[text(dimension, longestDimension)] = score
		}
	}
	a.Scores = scores
	return a
}

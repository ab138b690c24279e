package work

import (
	"context"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/spine"
)

func resultOf(end *ending) handoff.Result {
	return (&journal{ticket: &handoff.Ticket{}}).close(draft{}, end)
}

func TestEndingsHaveCodes(t *testing.T) {
	running := t.Context()
	halted, halt := context.WithCancelCause(running)
	halt(Halt(handoff.Reason{Code: handoff.LoopPaused, Text: "paused"}))
	stop := func(cause meter.Cause, key budget.Key) *ending {
		stop := meter.Stop{Cause: cause, Limit: budget.Limit{Key: key}}
		return engineFailure(engine.Make, &engine.Stopped{Stop: stop})
	}
	broken := errors.New("broken")
	for _, c := range []struct {
		end     *ending
		outcome spine.Outcome
		code    handoff.Code
	}{
		{endingOf(running, broken), spine.Failed, handoff.WorkError},
		{endingOf(halted, broken), spine.Halted, handoff.LoopPaused},
		{endingOf(halted, unsafe(handoff.ChangeBreaksRule, "")), spine.Unsafe, handoff.ChangeBreaksRule},
		{atTimeCap(budget.Limit{Key: handoff.ContractTotal}), spine.OverBudget, "cap:contract_total"},
		{stop(meter.Cap, handoff.ContractTotal), spine.OverBudget, "cap:contract_total"},
		{stop(meter.Truncated, handoff.ContractTotal), spine.OverBudget, "cap:contract_total"},
		{stop(meter.Truncated, ""), spine.OverBudget, handoff.AnswerCutShort},
		{stop(meter.Rejected, ""), spine.Failed, handoff.ProviderRejected},
		{stop(meter.SpendLimit, ""), spine.Failed, handoff.ProviderSpendLimit},
		{stop(meter.ModelGone, ""), spine.Failed, handoff.ModelGone},
		{stop(meter.UsageLimit, ""), spine.Halted, handoff.UsageLimit},
		{stop(meter.Unavailable, ""), spine.Failed, handoff.ProviderUnavailable},
		{engineFailure(engine.Make, broken), spine.Failed, handoff.AgentFailed},
		{engineFailure(engine.Review, broken), spine.Failed, handoff.ReviewerFailed},
	} {
		result := resultOf(c.end)
		if result.Trace.Outcome != c.outcome || result.Reason().Code != c.code {
			t.Errorf("got %s %s, want %s %s", result.Trace.Outcome, result.Reason().Code, c.outcome, c.code)
		}
	}
}

func TestAStopDoesNotKeepWorkThatCouldNotBeInspected(t *testing.T) {
	halted, halt := context.WithCancelCause(t.Context())
	halt(Halt(handoff.Reason{Code: handoff.LoopPaused, Text: "paused"}))
	unreadable := notInspected(context.WithoutCancel(halted), errors.New("an object is missing"))
	if endingOf(halted, unreadable).keep != notAtAll {
		t.Error("work whose diff cannot be read is kept")
	}
	if endingOf(halted, notInspected(halted, context.Canceled)).keep != toResume {
		t.Error("an earlier beat's work is dropped because the stop broke off its reading")
	}
}

func TestAdviceCanBeTakenOffTheReason(t *testing.T) {
	const advice = "; raise it"
	for _, statement := range []string{"the cap is used up", strings.Repeat("long ", longestReason)} {
		result := resultOf(stoppedByMeter(meter.Stop{Cause: meter.Cap, Message: statement + advice, Advice: advice}))
		reason := result.Trace.Reason
		if result.Advice != advice || !strings.HasSuffix(reason, advice) {
			t.Errorf("got the reason %q and the advice %q", reason, result.Advice)
		}
		if length := utf8.RuneCountInString(reason); length > longestReason {
			t.Errorf("the reason has %d characters", length)
		}
	}
}

func TestAViolationNamesItsFileEvenWhereTheRuleHasTheSameName(t *testing.T) {
	got := listViolations([]diffrule.Violation{
		{Path: ".env", Message: `is denied by ".env" (.loop/budget.md:22)`},
		{Message: "it is too large"},
	})
	const want = `.env: is denied by ".env" (.loop/budget.md:22); it is too large`
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package work

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/diffrule"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// ending is how the work ends. A phase returns one as its error to stop the work short.
type ending struct {
	outcome spine.Outcome
	code    handoff.Code
	reason  string
	advice  string // the end of reason that says how to lift a cap
	detail  string // for the next attempt's prompt
	next    handoff.Next
	gate    string
	keep    keeping
	resets  time.Time // when a usage limit ends

	parts    []string             // in which the item is to be done
	handover string               // the note of an agent that is unfinished
	slips    []diffrule.Violation // of unsafe work that has no other fault

	uninspected bool // the diff rules could not be applied to the work
}

func (e *ending) Error() string { return e.reason }

// keeping is what becomes of unfinished work.
type keeping int

const (
	notAtAll keeping = iota
	toLookAt         // pushed, but the next attempt starts afresh
	toResume
)

// Halt is the cause with which to cancel work that is told to stop. The work is kept.
func Halt(reason handoff.Reason) error {
	return &ending{
		outcome: spine.Halted,
		code:    reason.Code,
		reason:  reason.Text,
		next:    handoff.TryAgainFree,
		keep:    toResume,
	}
}

// endingOf says how an error ends the work. Once ctx has ended, its cause counts
// and not the errors that followed from it, but nothing hides that work is unsafe, or may be.
func endingOf(ctx context.Context, err error) *ending {
	if ctx.Err() != nil && !forbidsKeeping(err) {
		err = context.Cause(ctx)
	}
	if end, expected := errors.AsType[*ending](err); expected {
		return end
	}
	return failed(handoff.WorkError, err.Error(), toResume)
}

func forbidsKeeping(err error) bool {
	end, expected := errors.AsType[*ending](err)
	return expected && (end.outcome == spine.Unsafe || end.uninspected)
}

// notInspected is the ending of work whose diff cannot be read, which must not be kept.
// If the stop of ctx is what broke off the reading, that stop counts instead.
func notInspected(ctx context.Context, err error) *ending {
	end := failed(handoff.WorkError, err.Error(), notAtAll)
	end.uninspected = ctx.Err() == nil
	return end
}

// success is the ending of work that did all that its level asks.
func success(level config.Level, d draft) *ending {
	switch level {
	case config.ReportOnly:
		return reported(handoff.Reported, firstLine(d.Summary))
	case config.PlanOnly:
		return reported(handoff.Planned, "planned; level L0 goes no further")
	}
	return &ending{outcome: spine.Proposed, code: handoff.Verified}
}

func reported(code handoff.Code, reason string) *ending {
	return &ending{outcome: spine.Reported, code: code, reason: reason}
}

// noProgress uses an attempt toward a goal, though nothing failed.
func noProgress(code handoff.Code, reason string) *ending {
	return &ending{outcome: spine.Reported, code: code, reason: reason, next: handoff.NoProgress}
}

// failed uses an attempt.
func failed(code handoff.Code, reason string, keep keeping) *ending {
	return &ending{outcome: spine.Failed, code: code, reason: reason, keep: keep}
}

// failedFree uses no attempt, since the item was not at fault.
func failedFree(code handoff.Code, reason string, keep keeping) *ending {
	return &ending{outcome: spine.Failed, code: code, reason: reason, next: handoff.TryAgainFree, keep: keep}
}

// needsPerson blocks the item.
func needsPerson(code handoff.Code, reason string) *ending {
	return &ending{outcome: spine.Waiting, code: code, reason: reason, next: handoff.Block, keep: toLookAt}
}

func atTimeCap(limit budget.Limit) *ending {
	return &ending{
		outcome: spine.OverBudget,
		code:    handoff.CapCode(limit.Key),
		reason:  "stopped at " + limit.Cap,
		keep:    toResume,
	}
}

// unfinished is the ending of an agent that wrapped up before a cap could stop it.
func unfinished(handover string) *ending {
	return &ending{
		outcome:  spine.OverBudget,
		code:     handoff.AgentUnfinished,
		reason:   withDetail("the agent wrapped up to stay within the beat's caps", firstLine(handover)),
		keep:     toResume,
		handover: handover,
	}
}

// atUsageLimit is no failure: the loop waits for the reset, and then goes on with the work.
func atUsageLimit(reason string, resets time.Time) *ending {
	return &ending{
		outcome: spine.Halted,
		code:    handoff.UsageLimit,
		reason:  reason,
		next:    handoff.TryAgainFree,
		keep:    toResume,
		resets:  resets,
	}
}

// passGate stops the work where the loop's settings say to, unless a person has approved.
func passGate(loop config.Loop, d draft, gate config.Gate, why string) error {
	if slices.Contains(d.Granted, string(gate)) {
		return nil
	}
	switch loop.Gate(gate) {
	case config.Ask:
		return &ending{
			outcome: spine.Waiting,
			code:    handoff.GateAsks,
			reason:  why,
			next:    handoff.AskAPerson,
			gate:    string(gate),
			keep:    toResume,
		}
	case config.Abort:
		end := failed(handoff.GateAborts, why, toLookAt)
		end.next = handoff.Block
		return end
	}
	return nil
}

func unsafe(code handoff.Code, reason string) *ending {
	return &ending{outcome: spine.Unsafe, code: code, reason: reason, next: handoff.Block}
}

// asUnsafe gives the unsafe ending that an error is, or nil.
func asUnsafe(err error) *ending {
	if end, ok := errors.AsType[*ending](err); ok && end.outcome == spine.Unsafe {
		return end
	}
	return nil
}

// listViolations words the first few violations, and counts the others.
func listViolations(violations []diffrule.Violation) string {
	const most = 3
	var texts []string
	for _, violation := range violations[:min(len(violations), most)] {
		// The path always leads: a message may quote a pattern that only looks like it.
		texts = append(texts, strings.TrimPrefix(violation.Path+": "+violation.Message, ": "))
	}
	if more := len(violations) - most; more > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, "; ")
}

func located(path, message string) string {
	if path == "" || strings.Contains(message, path) {
		return message
	}
	return path + ": " + message
}

// withDetail joins a statement and its detail, which may be empty.
func withDetail(statement, detail string) string {
	return strings.TrimSuffix(statement+": "+detail, ": ")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

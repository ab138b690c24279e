package work

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/engine"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/internal/transcript"
	"github.com/loopbeat/loopbeat/internal/units"
	"github.com/loopbeat/loopbeat/internal/verify"
	"github.com/loopbeat/loopbeat/internal/workspace"
	"github.com/loopbeat/loopbeat/spine"
)

// journal reports the work as it happens: to the log, to the progress line, and into the result.
type journal struct {
	ticket   *handoff.Ticket
	secrets  *secret.Set
	log      io.Writer
	progress func(Progress)
	spent    func() budget.Spend // the meter's count, for the progress line
	began    time.Time

	transcript *transcript.Writer // nil where none is kept

	result     handoff.Result
	openRepair *spine.Repair // until the verification after it
}

func newJournal(host Host, ticket *handoff.Ticket) *journal {
	trace := spine.Trace{
		Beat:    ticket.Claim.ID,
		Loop:    ticket.Loop.Name,
		Item:    ticket.Item.ID,
		Started: ticket.Claim.Started,
		Level:   string(ticket.Loop.Level),
		Engine:  host.Engines.Maker.String(),
		Steps:   []spine.Step{},
	}
	return &journal{
		ticket:   ticket,
		secrets:  host.Secrets,
		log:      host.Log,
		progress: host.Progress,
		began:    time.Now(),
		result:   handoff.Result{Trace: trace},
	}
}

func (j *journal) say(format string, args ...any) {
	fmt.Fprintln(j.log, safetext.Terminal("  "+j.secrets.Scrub(fmt.Sprintf(format, args...))))
}

// sayRun tells how a command went, with its output if it did not pass.
// One that passed is cut short, since a beat repeats its setup for each workspace.
func (j *journal) sayRun(ran verify.Run) {
	const longestPassed = 70
	command := j.secrets.Scrub(ran.Command) // A secret that was cut would not be found.
	if ran.Result == spine.Passed {
		command = textfile.Cut(command, longestPassed)
	}
	j.say("%s: %s %s in %s", ran.Name, command, ran.Result, units.Millis(ran.Millis))
	if len(ran.Changed) > 0 {
		j.say("it changed %s", ran.ChangedFiles())
	}
	if ran.Result != spine.Passed {
		quoted := safetext.Quote(j.log)
		fmt.Fprint(quoted, ran.Output)
		quoted.Close()
	}
}

// notice puts each notice in the log and the trace, once.
func (j *journal) notice(notices ...string) {
	trace := &j.result.Trace
	for _, notice := range notices {
		notice = j.secrets.Scrub(notice)
		if !slices.Contains(trace.Notices, notice) {
			trace.Notices = append(trace.Notices, notice)
			j.say("note: %s", notice)
		}
	}
}

func (j *journal) enter(phase spine.Phase) {
	j.progress(Progress{Phase: string(phase), Reserved: j.ticket.Claim.Reserved, Spent: j.spent})
}

// step is a phase that has begun.
type step struct {
	phase spine.Phase
	began time.Time
}

func (j *journal) beginStep(phase spine.Phase) step {
	j.enter(phase)
	return step{phase: phase, began: time.Now()}
}

// endStep puts a step on the trace's timeline, and gives its entry.
func (j *journal) endStep(s step, ok bool) *spine.Step {
	entry := spine.Step{
		Phase:  s.phase,
		Status: "ok",
		Offset: s.began.Sub(j.began).Milliseconds(),
		Millis: time.Since(s.began).Milliseconds(),
	}
	if !ok {
		entry.Status = "failed"
	}
	trace := &j.result.Trace
	// The baseline and the agent's workspace after it are one step.
	if last := len(trace.Steps) - 1; s.phase == spine.Setup && last >= 0 && trace.Steps[last].Phase == spine.Setup {
		entry.Millis += entry.Offset - trace.Steps[last].Offset
		entry.Offset = trace.Steps[last].Offset
		trace.Steps = trace.Steps[:last]
	}
	trace.Steps = append(trace.Steps, entry)
	return &trace.Steps[len(trace.Steps)-1]
}

// endCall is endStep for a call of an agent, which also gets a receipt.
func (j *journal) endCall(s step, ok bool, model string, reply engine.Reply) {
	entry := j.endStep(s, ok)
	entry.Model = model
	entry.Spend = reply.Usage.Spend
	j.result.Trace.Spend = j.result.Trace.Plus(entry.Spend)
	j.notice(reply.Usage.Warnings...)

	receipt := spine.Receipt{
		Iteration: len(j.result.Bundles) + 1,
		Role:      "write",
		Model:     model,
		Outcome:   "ok",
		Spend:     entry.Spend,
		Claim:     j.ticket.Claim.ID,
		At:        time.Now(),
		Loop:      j.ticket.Loop.Name,
		Item:      j.ticket.Item.ID,
		Phase:     s.phase,
	}
	switch s.phase {
	case spine.Planning:
		receipt.Role = "reason"
	case spine.Reviewing:
		receipt.Role = "reason"
		receipt.Iteration = len(j.result.Bundles)
	case spine.Reporting:
		receipt.Role = "read"
	}
	switch {
	case !ok || reply.Answer.Status == engine.Unreadable:
		receipt.Outcome = "fail"
	case reply.Answer.Status == engine.Blocked:
		receipt.Outcome = "escalated"
	}
	j.result.Receipts = append(j.result.Receipts, receipt)
}

// addNotes takes in what the maker wants remembered.
func (j *journal) addNotes(role engine.Role, answer engine.Answer) {
	notes := &j.result.Notes
	notes.Lessons = append(notes.Lessons, answer.Lessons...)
	notes.Watch = append(notes.Watch, answer.Watch...)
	notes.Queue = append(notes.Queue, answer.Queue...)
	notes.Resolved = append(notes.Resolved, answer.Resolved...)
	// A plan's escalations are its questions, and a blocked agent's go into the reason.
	if role != engine.Plan && answer.Status != engine.Blocked {
		notes.Escalations = append(notes.Escalations, answer.Escalations...)
	}
}

// addRepair counts a repair. One that mends red checks has a record, which the next verification completes.
func (j *journal) addRepair(record *spine.Repair) {
	j.result.Trace.Repairs++
	if record != nil {
		record.Attempt = j.result.Trace.Repairs
		record.Before = j.result.Bundles[len(j.result.Bundles)-1]
		j.openRepair = record
	}
}

// addVerification keeps the evidence of one run of the checks.
func (j *journal) addVerification(commit string, runs []verify.Run) {
	j.result.Trace.Checks = checksOf(runs)
	if len(runs) == 0 {
		return
	}
	var remaining []string
	for _, ran := range workspace.NotPassed(runs) {
		remaining = append(remaining, ran.Name)
	}
	bundle := spine.Bundle{
		Iteration: len(j.result.Bundles) + 1,
		Task:      j.ticket.Item.ID,
		Outcome:   "PASS",
		Commit:    commit,
		Score:     float64(len(runs)-len(remaining)) / float64(len(runs)),
		Checks:    checksOf(runs),
	}
	if len(remaining) > 0 {
		bundle.Outcome = "FAIL"
	}
	j.result.Bundles = append(j.result.Bundles, bundle)
	if repair := j.openRepair; repair != nil {
		repair.After = bundle
		repair.Remaining = strings.Join(remaining, ", ")
		j.result.Repairs = append(j.result.Repairs, *repair)
		j.openRepair = nil
	}
}

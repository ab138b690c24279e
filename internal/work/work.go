// Package work turns a claim into a result: a commit, evidence, receipts and notes. It knows nothing of GitHub.
package work

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/meter"
	"github.com/loopbeat/loopbeat/internal/proc"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/spine"
)

// Host is the machine's side of the work.
type Host struct {
	Repo     *gitrepo.Repo
	Scratch  string   // a folder for sandboxes
	Environ  []string // the program's own
	Hidden   []string // folders that no sandbox may read
	Secrets  *secret.Set
	Log      io.Writer
	Progress func(Progress)
	Removals *sync.WaitGroup // of workspaces; the owner of Scratch waits for them
	Engines  Engines
}

// Progress is how far the work has come.
type Progress struct {
	Phase    string
	Reserved budget.Spend
	Spent    func() budget.Spend
}

// run is one job in progress.
type run struct {
	Host
	handoff.Ticket
	began  time.Time
	meter  *meter.Meter
	result handoff.Result
	trace  *spine.Trace     // result's
	at     spine.Checkpoint // how far the work has come
	plan   *spine.Plan
	before standing   // of the goal, where the work starts
	bench  *workspace // where the agent works; nil until it is needed

	changes   []gitrepo.Change // from at.Start to at.Commit
	weakened  []string         // the grave warnings about them
	tampering []string         // all the warnings about them
	lastRed   string           // fingerprint of the last failure
	repairing *spine.Repair    // until the verification after it
}

// Do does the job. Whatever ends it, the result holds all the spend and any work that is safe to keep.
// Cancel ctx with a Halt to stop it.
func Do(ctx context.Context, w Host, job handoff.Ticket) handoff.Result {
	r := &run{Host: w, Ticket: job, began: time.Now()}
	r.result.Trace = spine.Trace{
		Beat: job.Claim.ID, Loop: job.Loop.Name, Item: job.Item.ID, Title: w.Secrets.Scrub(job.Item.Title),
		Started: job.Claim.Started, Level: string(job.Loop.Level), Engine: w.Engines.Maker.String(), Steps: []spine.Step{},
	}
	r.trace = &r.result.Trace
	timeCap := &ending{outcome: spine.OverBudget, reason: "stopped at " + job.Grant.Seconds.Cap, keep: toResume}
	ctx, cancel := context.WithTimeoutCause(ctx, job.Grant.Duration(), timeCap)
	defer cancel()

	err := r.phases(ctx)
	if err != nil && ctx.Err() != nil && !isUnsafe(err) {
		err = context.Cause(ctx)
	}
	r.end(context.WithoutCancel(ctx), err)
	r.discard(r.bench)
	r.trace.Millis = time.Since(r.began).Milliseconds()
	return r.result
}

// phases is the work from top to bottom. Any other end than success is an error, usually an *ending.
func (r *run) phases(ctx context.Context) (err error) {
	r.meter, err = r.startMeter()
	if err != nil {
		return err
	}
	defer r.meter.Close()
	r.announce()
	r.enter("check out")
	if err := r.resume(ctx); err != nil {
		return err
	}
	switch r.Loop.Level {
	case config.ReportOnly:
		return r.report(ctx)
	case config.PlanOnly:
		r.trace.Outcome = spine.Reported
		r.trace.Reason = "planned; level L0 goes no further"
		return r.makePlan(ctx)
	}
	for _, phase := range []func(context.Context) error{r.surveyGoal, r.planAndAsk, r.make, r.prove, r.judgeGoal, r.holdout} {
		if err := phase(ctx); err != nil {
			return err
		}
	}
	r.trace.Outcome = spine.Proposed
	return r.gate(config.PullGate, "the work is verified, and its pull request is not opened without approval")
}

// announce says at the start what is weaker than promised.
func (r *run) announce() {
	notices := slices.Concat(r.Engines.Maker.Notices(), proc.Weaknesses(r.isolated()))
	if r.Engines.Reviewer != nil {
		notices = append(notices, r.Engines.Reviewer.Notices()...)
	}
	r.notice(notices...)
}

func (r *run) notice(notices ...string) {
	for _, notice := range notices {
		notice = r.Secrets.Scrub(notice)
		if !slices.Contains(r.trace.Notices, notice) {
			r.trace.Notices = append(r.trace.Notices, notice)
			r.say("note: %s", notice)
		}
	}
}

func (r *run) say(format string, args ...any) {
	fmt.Fprintln(r.Log, safetext.Terminal("  "+r.Secrets.Scrub(fmt.Sprintf(format, args...))))
}

func (r *run) enter(phase spine.Phase) {
	r.Progress(Progress{Phase: string(phase), Reserved: r.Claim.Reserved, Spent: r.meter.Spent})
}

// step puts a phase on the trace's timeline. The function that it gives ends the phase.
func (r *run) step(phase spine.Phase) func(ok bool) *spine.Step {
	r.enter(phase)
	began := time.Now()
	return func(ok bool) *spine.Step {
		step := spine.Step{Phase: phase, Status: "ok", Offset: began.Sub(r.began).Milliseconds(), Millis: time.Since(began).Milliseconds()}
		if !ok {
			step.Status = "failed"
		}
		r.trace.Steps = append(r.trace.Steps, step)
		return &r.trace.Steps[len(r.trace.Steps)-1]
	}
}

// gate stops the work where the loop's settings say to, unless a person has approved.
func (r *run) gate(gate config.Gate, why string) error {
	if slices.Contains(r.at.Granted, string(gate)) {
		return nil
	}
	switch r.Loop.Gate(gate) {
	case config.Ask:
		return &ending{outcome: spine.Waiting, reason: why, next: handoff.AskAPerson, gate: string(gate), keep: toResume}
	case config.Abort:
		return &ending{outcome: spine.Failed, reason: why, next: handoff.Block, keep: toLookAt}
	}
	return nil
}

func isUnsafe(err error) bool {
	var end *ending
	return errors.As(err, &end) && end.outcome == spine.Unsafe
}

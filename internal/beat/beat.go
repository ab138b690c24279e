// Package beat is one beat, in four steps that pass values: Claim, Work, Settle and Publish.
// Run has them in one process. They can also run in different ones, since a Ticket and a Result are plain data.
package beat

import (
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/observe"
	"github.com/loopbeat/loopbeat/internal/policy"
	"github.com/loopbeat/loopbeat/internal/render"
	"github.com/loopbeat/loopbeat/internal/secret"
	"github.com/loopbeat/loopbeat/internal/work"
	"github.com/loopbeat/loopbeat/spine"
)

// Deps are what the steps that talk to git and GitHub need. No step changes them.
type Deps struct {
	observe.Sources
	Request
	BeatID  string
	Project string // the repository's name
	Secrets *secret.Keeper
	Engines *Engines

	Log      io.Writer // takes a safe line at a time
	Progress func(render.Progress)
}

// Request is what a person or a workflow asked of the beat.
type Request struct {
	Overrides policy.Overrides
	Item      string // the only item to work on
	Issue     int    // the only issue to work on
	Event     Event
	First     bool // of its run. Only that beat deals with the event, the item and the issue.
	DryRun    bool
	Local     bool // nothing leaves the checkout
	// IsClaimStep says that another process does the work, and that only it has the engines and their keys.
	IsClaimStep bool
	WorkUntil   time.Time // when all work must have ended; zero for no limit
	// StalledLoops have had a beat that stalled in this run, and get no other.
	StalledLoops []string
}

// Report is how a beat has gone so far.
type Report struct {
	render.Summary
	Code handoff.Code // of Summary.Reason
	// Stalled says that the machine, the provider or a red base stopped the work, so that no attempt was used.
	Stalled bool
}

// NewID gives a beat its id.
func NewID() string { return "b" + strings.ToLower(rand.Text()[:11]) }

// Run is a whole beat. With an error, the report has an outcome only if the beat came as far as one.
func Run(ctx context.Context, deps Deps, host work.Host) (Report, error) {
	claimed, err := Claim(ctx, deps)
	if err == nil && waitsForBase(deps, claimed) {
		claimed, err = claimIfBaseIsGreen(ctx, deps, host, claimed)
	}
	if err != nil {
		return Report{}, err
	}
	if claimed.Ticket == nil {
		return Publish(ctx, deps, claimed.View, claimed.Report)
	}
	result := Work(ctx, deps, host, *claimed.Ticket)
	report, snapshot, err := Settle(ctx, deps, *claimed.Ticket, result)
	if err != nil {
		return Report{}, err
	}
	report.Problems = claimed.Report.Problems
	return Publish(ctx, deps, claimed.View.At(snapshot), report)
}

// withWarning adds a warning about the beat itself.
func (r Report) withWarning(secrets *secret.Keeper, problem spine.Problem) Report {
	problem.Message = secrets.Scrub(problem.Message)
	r.Problems = append(slices.Clone(r.Problems), problem)
	return r
}

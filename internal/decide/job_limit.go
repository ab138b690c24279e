package decide

import (
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

// shortestBeat is the least time that is worth paying an agent for.
const shortestBeat = time.Minute

// WithinJob holds a choice to the time that its job has left for work. A beat starts only if its whole time cap fits.
// The first of a run is shortened instead, since no later run would have more time.
func WithinJob(choice Choice, left time.Duration, isFirst bool) Choice {
	switch {
	case choice.Outcome != "" || choice.Grant.Duration() <= left:
		return choice
	case !isFirst || left < shortestBeat:
		why := choice.Entry.ID + " might not end before the job's time limit, so it is left to the next run"
		return NoWork(spine.Idle, handoff.JobEndsSoon, why)
	}
	choice.Grant.Seconds = budget.Limit{
		Value: int64(left.Seconds()),
		Cap:   "the job's time limit (timeout-minutes)",
		Key:   budget.RunSeconds,
	}
	return choice
}

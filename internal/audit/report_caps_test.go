package audit

import (
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/spine"
)

func TestEachDayHasTheCapsOfItsLastBeat(t *testing.T) {
	m := spanMeasurement{traceOf: map[string]spine.Trace{}}
	var charges []budget.Charge
	beat := func(day, hour int, loop string, shared, own int64) {
		at := time.Date(2031, 3, day, hour, 0, 0, 0, time.UTC)
		m.traceOf[at.String()] = spine.Trace{
			Started: at, Loop: loop, DailyCaps: budget.Total{Runs: shared}, LoopDailyCaps: budget.Total{Runs: own},
		}
		charges = append(charges, budget.Charge{At: at, Loop: loop, Runs: 1})
	}
	beat(1, 8, "a", 3, 0)
	beat(1, 9, "a", 5, 0) // raised in the course of the day
	beat(2, 8, "a", 5, 2)
	beat(3, 8, "b", 5, 0)
	beat(3, 9, "a", 5, 2) // its own cap does not bind b's spend
	beat(4, 8, "a", 0, 0) // from a release that stored none
	days := []DayTotal{{Date: "2031-03-01"}, {Date: "2031-03-02"}, {Date: "2031-03-03"}, {Date: "2031-03-04"}}
	m.addCaps(days, charges)
	for i, want := range []int64{5, 2, 5, 0} {
		if days[i].Caps.Runs != want {
			t.Errorf("%s has the cap %d, want %d", days[i].Date, days[i].Caps.Runs, want)
		}
	}
}

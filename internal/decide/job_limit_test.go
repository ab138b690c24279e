package decide_test

import (
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/budget"
	"github.com/loopbeat/loopbeat/internal/decide"
)

func TestABeatFitsInItsJob(t *testing.T) {
	for _, c := range []struct {
		left    time.Duration
		isFirst bool
		want    time.Duration // zero where no beat starts
	}{
		{time.Hour, false, 30 * time.Minute},
		{30 * time.Minute, false, 30 * time.Minute},
		{29 * time.Minute, false, 0},
		{29 * time.Minute, true, 29 * time.Minute},
		{time.Second, true, 0},
		{-time.Minute, true, 0},
	} {
		choice := decide.Choice{Grant: budget.Grant{Seconds: budget.Limit{Value: 1800}}}
		got := decide.WithinJob(choice, c.left, c.isFirst)
		if got.Grant.Duration() != c.want || (got.Outcome == "") != (c.want > 0) {
			t.Errorf("with %s left, first %t: got %+v", c.left, c.isFirst, got)
		}
	}
}

package audit

import (
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

func TestPullRequestsAreCountedByStopCode(t *testing.T) {
	for stop, want := range map[string][2]int{
		"stop_condition: merged":                                          {1, 0},
		"stop_condition: closed without being merged":                     {0, 1},
		"stop_code: merged, stop_condition: landed in other words":        {1, 0},
		"stop_code: closed, stop_condition: merged":                       {0, 1},
		"stop_code: skipped, stop_condition: closed without being merged": {0, 0},
	} {
		record := "- {loop: default, id: T1, status: done, target: {commit: abc, ended: true}, " + stop + "}\n"
		read := readVersion(files{stateFile: "## Queue\n", ledgerFile: items + record}.tree(), spine.Paths{}, time.Now())
		if err := read.Problems.Err(); err != nil {
			t.Fatal(err)
		}
		figures, _ := Measure(Subject{Snapshot: read.Snapshot}, ".")
		if got := [2]int{figures.Merged, figures.Closed}; got != want {
			t.Errorf("%s: merged and closed are %v, want %v", stop, got, want)
		}
	}
}

package render

import (
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestStatusListsProposedWorkOnceAndInTheManualsWords(t *testing.T) {
	proposed := Entry{ID: "T1", Title: "Parse", Status: spine.Covered, Detail: "as #1"}
	status := Status{
		Layout:   spine.DotLoop,
		Location: "origin/main",
		Queue:    []Entry{proposed, {ID: "T2", Title: "Format", Status: spine.Paused}},
		Proposed: []Entry{proposed},
	}
	got := status.Text(Style{})
	const want = "\nQueue\n  T2  awaiting approval  Format\n\nWaiting to be merged\n  T1  proposed  Parse  as #1\n"
	if !strings.HasSuffix(got, want) || !strings.Contains(got, "origin/main\n") {
		t.Errorf("got\n%s", got)
	}
}

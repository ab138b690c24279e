package render

import (
	"strings"
	"testing"
	"time"

	"github.com/loopbeat/loopbeat/spine"
)

func TestARowGoesOnWithinItsColumn(t *testing.T) {
	rows := [][]string{{"T1", "Print the dates as people write them", "waits for T2"}, {"T2", "漢字", ""}}
	const want = "" +
		"  T1  Print the dates as  waits for T2\n" +
		"      people write them\n" +
		"  T2  漢字\n"
	if got := table("  ", rows, 39); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := table("  ", rows, 0); strings.Count(got, "\n") != len(rows) {
		t.Errorf("a pipe got:\n%s", got)
	}
}

func TestStatusAndLogFitATerminal(t *testing.T) {
	for _, text := range []string{strings.Repeat("word ", 90), strings.Repeat("漢😀", 90), strings.Repeat("a\xff::b ##[c] ", 30)} {
		entries := []Entry{{ID: text, Title: text + "END", Status: spine.Blocked, Detail: text}}
		status := Status{Location: text, Next: text, Queue: entries, HighPriority: entries, Asked: []Rule{{"rule", text, text}}}
		log := []LogEntry{{Time: time.Now(), Item: text, Outcome: spine.Failed, Reason: text}}
		for _, width := range []int{60, 80, 132} {
			style := Style{Width: width}
			shown := status.Text(style) + LogTable(log, style)
			for line := range strings.SplitSeq(shown, "\n") {
				if columnsOf(line) > width {
					t.Fatalf("over %d columns: %s", width, line)
				}
			}
			if !strings.Contains(strings.Join(strings.Fields(shown), ""), "END") {
				t.Errorf("the end of a High Priority entry is lost:\n%s", shown)
			}
		}
	}
}

package item

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

var update = flag.Bool("update", false, "write the diagram and the table of events into the manual")

const (
	manualPage = "../../docs/records.md"
	startMark  = "<!-- Generated: go test ./internal/item -update -->\n"
	endMark    = "<!-- End of what is generated -->\n"
)

func TestTheManualShowsTheTable(t *testing.T) {
	page, err := os.ReadFile(manualPage)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, hasStart := strings.Cut(string(page), startMark)
	shown, after, hasEnd := strings.Cut(rest, endMark)
	if !hasStart || !hasEnd {
		t.Fatalf("%s has lost its marks %q and %q", manualPage, startMark, endMark)
	}
	want := "\n" + diagram() + "\n" + eventTable() + "\n"
	if *update {
		if err := os.WriteFile(manualPage, []byte(before+startMark+want+endMark+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if shown != want {
		t.Errorf("%s is out of date; run go test ./internal/item -update", manualPage)
	}
}

// diagram has one arrow for all the events that lead from one place to another.
func diagram() string {
	var arrows []string
	events := map[string][]string{}
	for _, row := range table {
		for _, from := range sources(row) {
			if row.to == unchanged || from == string(row.to) {
				continue
			}
			arrow := from + " --> " + string(row.to)
			if events[arrow] == nil {
				arrows = append(arrows, arrow)
			}
			events[arrow] = append(events[arrow], string(row.event))
		}
	}
	text := "```mermaid\nstateDiagram-v2\n    state \"any state\" as any\n    state \"any but done\" as unfinished\n"
	text += "    [*] --> open\n"
	for _, arrow := range arrows {
		text += fmt.Sprintf("    %s: %s\n", arrow, strings.Join(events[arrow], ", "))
	}
	return text + "```\n"
}

func sources(row transition) []string {
	switch {
	case slices.Equal(row.from, anyState):
		return []string{"any"}
	case slices.Equal(row.from, unfinished):
		return []string{"unfinished"}
	}
	var names []string
	for _, from := range row.from {
		names = append(names, string(from))
	}
	return names
}

func eventTable() string {
	text := "| Event | When | From | To |\n|---|---|---|---|\n"
	for _, row := range table {
		from := strings.ReplaceAll(strings.Join(sources(row), ", "), "unfinished", "any but done")
		to := row.to
		if to == unchanged {
			to = spine.Status("the same")
		}
		text += fmt.Sprintf("| %s | %s | %s | %s |\n", row.event, row.meaning, from, to)
	}
	return text
}

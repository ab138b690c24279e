package queue

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func turnOn(queue, settings string) turn.Turn {
	files := fstest.MapFS{
		".loop/state.md": {Data: []byte("## Queue\n\n" + queue)},
		config.Path:      {Data: []byte(settings)},
	}
	loaded, _ := config.Load(files)
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	sp := spine.Read(files, files, spine.Paths{}, now)
	return turn.Turn{Spine: sp, Loops: loaded.Loops(), Loop: loaded.Loops()[0], Facts: turn.Facts{GitHub: true}, Now: now}
}

func describe(entries []Entry) string {
	var lines []string
	for _, entry := range entries {
		lines = append(lines, strings.TrimSpace(entry.ID+" "+entry.Held))
	}
	return strings.Join(lines, " | ")
}

func TestWhatAnItemWaitsFor(t *testing.T) {
	const others = "- [ ] **T1** — One\n- [ ] **T2** — Two\n- [x] **T3** — Three\n"
	for text, want := range map[string]string{
		"Use it (depends on T1)":          "waits for T1",
		"Use it, after T1, T2 and T3":     "waits for T1, T2",
		"Use it\n  Blocked by: **T2**.":   "waits for T2",
		"Use it. Depends on task `T1`":    "waits for T1",
		"Use it after #40 and #41":        "waits for #41",
		"Use it after T3":                 "",
		"Look after T4":                   "",
		"Add one modelled after T1":       "",
		"Retry after 3 failures":          "",
		"It depends on UTF-8 and ES2020":  "",
		"Clean up after login, as in T1":  "",
		"Use it after T9":                 "depends on T9, which is no item's id; correct that, or take it out",
		"Use it (depends on T4), somehow": "waits in a circle, T4 → T4; take one of these dependencies out",
	} {
		tn := turnOn(others+"- [ ] **T4** — "+text+"\n", "")
		tn.Facts.ClosedIssues = map[int]bool{40: true}
		if got := List(tn)[2].Held; got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestACircleHoldsOnlyItsOwnItems(t *testing.T) {
	tn := turnOn("- [ ] **T1** — after T2\n- [ ] **T2** — after T1\n- [ ] **T3** — after T2\n- [ ] **T4** — Free\n", "")
	const circle = " waits in a circle, T1 → T2 → T1; take one of these dependencies out | "
	if got, want := describe(List(tn)), "T1"+circle+"T2"+circle+"T3 waits for T2 | T4"; got != want {
		t.Errorf("got %s", got)
	}
	if warnings := Warnings(tn); len(warnings) != 2 {
		t.Errorf("the warnings are %v", warnings)
	}
}

func TestProposedWorkCountsOnlyOnItsStack(t *testing.T) {
	for per, want := range map[string]string{"item": "T1 | T2 waits for T1", "loop": "T1 | T2"} {
		tn := turnOn("- [ ] **T1** — One\n- [ ] **T2** — after T1\n", "pull_requests: {per: "+per+"}")
		record := tn.EnsureRecord("T1", "One")
		record.Status = spine.Covered
		record.Target = spine.Target{Series: "a", Commit: "c"}
		tn.Ledger().Stacks = map[string]spine.Target{config.DefaultLoop: record.Target}
		if got := describe(List(tn)); got != want {
			t.Errorf("per %s: %s", per, got)
		}
	}
}

func TestPriorityComesBeforeTheOrderOfTheFile(t *testing.T) {
	tn := turnOn("- [ ] **A1** — priority: low\n- [ ] **A2** — Plain\n- [ ] **A3** — Fix it [P1]\n- [ ] **A4** — (p0) Now\n", "")
	if got := describe(List(tn)); got != "A4 | A3 | A2 | A1" {
		t.Errorf("got %s", got)
	}
	for label, want := range map[string]int{
		"P0": -2, "priority: critical": -2, "🔥 Priority/High": -1, "high priority": -1, "P-low": 1, "prio-1": -1,
		"p3: minor": 1, "urgent": -2, "bug": 0, "low-hanging fruit": 0, "python": 0, "high-dpi": 0,
	} {
		if got := PriorityOfLabels([]string{"loop", label}); got != want {
			t.Errorf("%q: got %d, want %d", label, got, want)
		}
	}
}

package queue

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/tasks"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func TestATaskInOrderNeverWaitsForALaterOne(t *testing.T) {
	files := fstest.MapFS{"tasks.md": {Data: []byte("- [ ] T001 Add a test that passes after T002\n- [ ] T002 Parse\n")}}
	loop := config.Loop{Name: "default", Kind: config.Kind{Tasks: "tasks.md"}}
	entries := List(turn.Turn{
		Spine:     spine.Read(files, files, spine.Paths{}, time.Now()),
		Loops:     []config.Loop{loop},
		Loop:      loop,
		TaskLists: map[string]*tasks.List{"tasks.md": tasks.Read(files, "tasks.md", "")},
	})
	if len(entries) != 2 || entries[0].Held != "" || entries[1].Held != "waits for T001" {
		t.Errorf("got %+v", entries)
	}
}

// turnOnTasks takes the path that tasks names, and then names and contents of files in turn.
func turnOnTasks(path string, pairs ...string) turn.Turn {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	tn := turnOn("", "tasks: "+path)
	tn.TaskLists = map[string]*tasks.List{path: tasks.Read(files, path, "")}
	return tn
}

func backlogTask(id, fields, body string) []string {
	text := "---\ntitle: Do " + id + "\nstatus: To Do\n" + fields + "\n---\n" + body
	return []string{"backlog/tasks/" + id + " - A.md", text}
}

func wantQueue(t *testing.T, tn turn.Turn, want string) {
	t.Helper()
	if got := describe(List(tn)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAChecklistHasIDsAndPriorities(t *testing.T) {
	tn := turnOnTasks("TODO.md", "TODO.md", "- [ ] **T2** — Use it (depends on T1)\n- [ ] T1: Parse\n"+
		"- [ ] DOC-3 - Explain\n  - Priority: high\n- [ ] **T4** Mend it [P0]\n")
	wantQueue(t, tn, "T4 | DOC-3 | T2 waits for T1 | T1")

	entries := List(turnOnTasks("TODO.md", "TODO.md", "- [ ] S3 uploads\n- [ ] P0: Mend it\n"))
	if entries[0].Title != "P0: Mend it" || entries[1].Title != "S3 uploads" {
		t.Errorf("got %+v", entries)
	}
}

func TestAnIDInATasksTextMeansWhatItDoesInItsList(t *testing.T) {
	tn := turnOnTasks("backlog/tasks", slices.Concat(
		[]string{"backlog/completed/task-1 - Old.md", ""},
		backlogTask("task-2", "", "Depends on task-1."),
		backlogTask("task-3", "", ""),
		backlogTask("task-3.1", "dependencies: [task-3]", ""),
		backlogTask("task-3.2", "dependencies: [task-3]", "Depends on task-3."),
		backlogTask("task-4", "dependencies: [task-2]", "After task-2 and task-3."),
		backlogTask("task-5", "labels:\n  - ui\n  - P0", ""),
	)...)
	wantQueue(t, tn, "task-5 | task-2 | task-3.1 | task-3.2 | task-4 waits for task-2, task-3.1, task-3.2")
}

func TestATaskDoesNotTakeEarlierWorkForWhatItNeeds(t *testing.T) {
	tn := turnOnTasks("TODO.md", "TODO.md", "- [ ] T1: Parse\n- [ ] T2: Print, after T1\n")
	earlier := spine.Record{Key: spine.Key{Loop: tn.Loop.Name, ID: "T1"}, Status: spine.Done, Task: "another"}
	tn.Ledger().Items = []spine.Record{earlier}
	entries := List(tn)
	if !strings.HasPrefix(entries[0].ID, "T1-") || entries[1].Held != "waits for "+entries[0].ID {
		t.Errorf("got %s", describe(entries))
	}
}

func TestATaskInOrderKeepsTheDependenciesThatItNames(t *testing.T) {
	tn := turnOnTasks("tasks.md", "tasks.md", "- [ ] T001 A\n- [ ] T002 B (depends on T001)\n- [ ] T003 C after T009\n")
	skipped := tn.EnsureRecord("T001", "A")
	skipped.Status = spine.Skipped
	skipped.StopCode = string(handoff.SkippedByPerson)
	wantQueue(t, tn, "T001 | T002 waits for T001 | "+
		"T003 depends on T009, which is no item's id; correct that, or take it out")
}

func TestPartsWaitForWhatTheirParentWaitsFor(t *testing.T) {
	const parent = "T002 is being done in 2 parts | "
	const second = " | T002-part2 waits for T002-part1"
	for want, tn := range map[string]turn.Turn{
		"T001 | " + parent + "T002-part1 waits for T001" + second: turnOnTasks(
			"tasks.md", "tasks.md", "- [ ] T001 A\n- [ ] T002 B\n"),
		parent + "T002-part1" + second + " | T003 waits for T002": turnOnTasks(
			"tasks.md", "tasks.md", "- [ ] T002 B\n- [ ] T003 C\n"),
		parent + "T002-part1 is marked [!] in tasks.md | T002-part2 is marked [!] in tasks.md": turnOnTasks(
			"tasks.md", "tasks.md", "- [!] T002 B\n"),
		"T001 | " + parent + "T002-part1 waits for T001 | T002-part2 waits for T001, T002-part1": turnOn(
			"- [ ] **T001** — A\n- [ ] **T002** — B after T001\n", ""),
	} {
		tn.EnsureRecord("T002", "B").Parts = []string{"One", "Two"}
		wantQueue(t, tn, want)
	}
}

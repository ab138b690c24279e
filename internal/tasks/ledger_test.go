package tasks

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/spine"
)

func emptySpine() *spine.Spine {
	return spine.Read(fstest.MapFS{}, fstest.MapFS{}, spine.Paths{}, time.Now())
}

// finish records a task as the loop does once its work is merged.
func finish(sp *spine.Spine, task Tracked) {
	record := spine.Record{Key: spine.Key{Loop: "default", ID: task.ItemID}, Status: spine.Done, Task: task.Key}
	sp.Ledger.Items = append(sp.Ledger.Items, record)
}

func readText(name, text string) *List { return Read(filesOf(name, text), name, "") }

func TestTheNextPlanMayUseAnIDAgain(t *testing.T) {
	first := readText("a/tasks.md", "- [ ] T001 Set up\n")
	sp := emptySpine()
	finish(sp, first.Track(sp)[0])
	check := func() {
		t.Helper()
		if !first.Track(sp)[0].Finished {
			t.Error("a finished task without its mark is open")
		}
		for _, next := range []*List{readText("b/tasks.md", "- [ ] T001 Set up\n"), readText("a/tasks.md", "- [ ] T001 Other\n")} {
			item := next.Track(sp)[0]
			if files, _ := next.Marks(sp); item.Finished || !strings.HasPrefix(item.ItemID, "T001-") || len(files) > 0 {
				t.Errorf("other work with the id became %+v, with the marks %q", item, files)
			}
		}
	}
	check()

	for i := range 200 {
		finish(sp, Tracked{ItemID: fmt.Sprint("later", i)})
	}
	if moved := sp.Archive(time.Now(), time.Hour); len(moved) == 0 || moved[0].ID != "T001" {
		t.Fatal("the record was not archived")
	}
	check()
}

func TestAMarkThatWasRemovedIsNotPutBack(t *testing.T) {
	list := readText("TODO.md", "- [ ] Parse\n")
	sp := emptySpine()
	finish(sp, list.Track(sp)[0])
	_, records := list.Marks(sp)
	if len(records) != 1 || len(list.Unqueued(sp)) > 0 {
		t.Fatalf("%d marks are owed, with %v", len(records), list.Unqueued(sp))
	}
	records[0].Marked = true
	if files, _ := list.Marks(sp); len(files) > 0 || !strings.Contains(list.Unqueued(sp).Error(), "reword its title") {
		t.Errorf("got %q and %v", files, list.Unqueued(sp))
	}
}

func TestATaskThatWasOnlyReportedOnIsNotMarked(t *testing.T) {
	list := readText("TODO.md", "- [ ] Parse\n")
	sp := emptySpine()
	finish(sp, list.Track(sp)[0])
	sp.Ledger.Items[0].StopCode = string(handoff.Reported)
	if files, _ := list.Marks(sp); len(files) > 0 || !strings.Contains(list.Unqueued(sp).Error(), "reported on") {
		t.Errorf("got %q and %v", files, list.Unqueued(sp))
	}
}

func TestBeadsIsOnlyRead(t *testing.T) {
	list := readText("issues.jsonl", `{"id":"b-1","title":"A","status":"open"}`)
	sp := emptySpine()
	finish(sp, list.Track(sp)[0])
	renamed := readText("issues.jsonl", `{"id":"b-1","title":"B","status":"open"}`)
	if files, _ := list.Marks(sp); len(files) > 0 || !renamed.Track(sp)[0].Finished {
		t.Errorf("got %q and %+v", files, renamed.Track(sp))
	}
}

func TestIDsOutliveMovesAndTicks(t *testing.T) {
	ids := func(text string) map[string]string {
		found := map[string]string{}
		for _, task := range readText("TODO.md", text).Tasks {
			found[task.place+task.Title] = task.ID
		}
		return found
	}
	before := ids("## API\n- [ ] Test\n- [ ] Parse\n## UI\n- [ ] Test\n")
	after := ids("## UI\n- [ ] Test\n\n## API\n* [x] **Parse**\n  - a detail\n- [ ] Test\n")
	if fmt.Sprint(before) != fmt.Sprint(after) || before["api\nTest"] == before["ui\nTest"] {
		t.Errorf("%q became %q", before, after)
	}
}

func TestOriginNamesTheFileTheHeadingAndTheSpec(t *testing.T) {
	files := filesOf("s/tasks.md", "# Dates\n## Phase 2\n**Goal**: leap years\n\n- [ ] T002 Parse\n", "s/spec.md", "")
	got := Read(files, "s", "").Origin(emptySpine(), "T002")
	for _, want := range []string{"s/tasks.md, line 5, under: Dates > Phase 2", "are in s/spec.md.", "leap years"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

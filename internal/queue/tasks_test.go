package queue

import (
	"testing"
	"testing/fstest"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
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

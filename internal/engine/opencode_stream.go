package engine

import (
	"cmp"

	"github.com/loopbeat/loopbeat/internal/meter"
)

type opencodeEvent struct {
	Type string
	Part struct {
		Text, Tool, Reason string
		State              struct {
			Input toolInput
			Title string
		}
		Tokens *struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

// readOpencode has no closing event to wait for: the run is done when a step ends in "stop".
func readOpencode(t *transcript) func([]byte) {
	return events(&t.stray, func(e opencodeEvent) {
		switch part := e.Part; e.Type {
		case "step_start":
			t.worked = true
			t.finished = false
			t.accounted = false
		case "text":
			t.say(part.Text)
		case "tool_use":
			part.State.Input.Description = part.State.Title
			t.use(part.Tool, part.State.Input)
		case "step_finish":
			t.finished = part.Reason == "stop"
			t.accounted = part.Tokens != nil
			if n := part.Tokens; n != nil {
				t.count(meter.Counts{Input: n.Input, Output: n.Output + n.Reasoning, CacheRead: n.Cache.Read, CacheWrite: n.Cache.Write})
			}
		case "error":
			t.fail(e.Error.Data.StatusCode, cmp.Or(e.Error.Data.Message, e.Error.Name))
		}
	})
}

package decide_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

func TestEventsBehindARunningMissionAreKeptForItsNextBeat(t *testing.T) {
	long := strings.Repeat("x", 20<<10)
	for name, c := range map[string]struct {
		behind []string
		want   string
	}{
		"none":             {nil, ""},
		"the same payload": {[]string{"one"}, "one"},
		"two":              {[]string{"two", "three"}, "two\n\nthree"},
		"too much to keep": {[]string{long, long + "!"}, long + "!"},
	} {
		w := newWorld(t)
		w.files[config.Path] = &fstest.MapFile{Data: []byte("{level: L1, mission: M.md, on: [repository_dispatch]}")}
		w.facts.Event = turn.Event{Name: "repository_dispatch", ID: "first", Text: "one"}
		running, _ := w.claim("a")
		for i, text := range c.behind {
			w.facts.Event = turn.Event{Name: "repository_dispatch", ID: strconv.Itoa(i), Text: text}
			if _, choice := w.claim("behind"); choice.Outcome != spine.Idle {
				t.Fatalf("%s: a second beat of the mission gets %+v", name, choice)
			}
		}
		w.facts.Event = turn.Event{}
		result := handoff.Result{Trace: spine.Trace{Loop: config.DefaultLoop, Item: running.Item.ID, Outcome: spine.Reported}}
		w.update("a", func(tn turn.Turn) {
			if _, _, err := decide.Settle(tn, running, result); err != nil {
				t.Fatal(err)
			}
		})
		next, choice := w.claim("b")
		if next.Woken != c.want || (choice.Outcome == "") != (c.want != "") {
			t.Errorf("%s: the next beat is %q, and is told %.40q", name, choice.Outcome, next.Woken)
		}
	}
}

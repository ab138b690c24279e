package decide

import (
	"slices"
	"strings"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// wakeMissions wakes the missions that name the beat's event. They stay awake until they have run.
func wakeMissions(t turn.Turn) {
	event := t.Facts.Event
	for _, loop := range t.Loops {
		namesEvent := slices.Contains(loop.On, event.Name) || slices.Contains(loop.On, event.Name+":"+event.Type)
		record := t.Ledger().Loops[loop.Name]
		if namesEvent && loop.IsRecurring() && record.Event != event.ID {
			record.Event = event.ID
			record.Woken = withEvent(record.Woken, event.Text)
			setLoopRecord(t, loop.Name, record)
		}
	}
}

// longestWoken bounds, in bytes, what the ledger keeps of the events that wait for one mission.
const longestWoken = 32 << 10

// withEvent adds an event's text to those that wait. If they grow too long, only the newest is kept.
func withEvent(waiting, text string) string {
	if waiting == "" || len(waiting)+len(text) > longestWoken {
		return text
	}
	return waiting + "\n\n" + text
}

// recordMissionDone leaves a mission awake for the events that came while it ran, even if they say the same.
func recordMissionDone(t turn.Turn, a handoff.Assignment) {
	record := t.Ledger().Loops[t.Loop.Name]
	record.Done = a.Claim.Started
	record.Woken = strings.TrimSpace(strings.TrimPrefix(record.Woken, a.Woken))
	setLoopRecord(t, t.Loop.Name, record)
}

// goLast puts the loop behind all others for the next beat.
func goLast(t turn.Turn) {
	if len(t.Loops) == 1 {
		return
	}
	last := 0
	for _, record := range t.Ledger().Loops {
		last = max(last, record.Turn)
	}
	record := t.Ledger().Loops[t.Loop.Name]
	record.Turn = last + 1
	setLoopRecord(t, t.Loop.Name, record)
}

func setLoopRecord(t turn.Turn, name string, record spine.LoopRecord) {
	if t.Ledger().Loops == nil {
		t.Ledger().Loops = map[string]spine.LoopRecord{}
	}
	t.Ledger().Loops[name] = record
}

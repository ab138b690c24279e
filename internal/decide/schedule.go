package decide

import (
	"slices"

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
			record.Woken = event.Text
			setLoopRecord(t, loop.Name, record)
		}
	}
}

// recordMissionDone leaves a mission awake if another event woke it while it ran.
func recordMissionDone(t turn.Turn, a handoff.Assignment) {
	record := t.Ledger().Loops[t.Loop.Name]
	record.Done = a.Claim.Started
	if record.Woken == a.Woken {
		record.Woken = ""
	}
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

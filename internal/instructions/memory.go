package instructions

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/textfile"
	"github.com/loopbeat/loopbeat/spine"
)

// Recall gathers what the spine remembers that bears on an assignment.
// mayResolve tells which entries of the state file the agent may close.
func Recall(sp *spine.Spine, loop config.Loop, a handoff.Assignment, mayResolve func(spine.Item) bool) handoff.Memory {
	state := sp.StateAt(loop.State)
	memory := handoff.Memory{
		Lessons: lessons(sp.State, state),
		Open:    openEntries(state, mayResolve),
		Log:     lastLogLines(sp.Log()),
	}
	if kept := a.Record.Checkpoint; kept != nil && kept.Plan != "" {
		plan, err := sp.Plan(kept.Plan)
		if err != nil {
			memory.PlanError = err.Error()
		} else {
			memory.Plan = &plan
		}
	}
	if a.Record.Target.Live() {
		earlier, _ := sp.Trace(a.Record.Target.Trace) // a trace that is gone has nothing to carry forward
		memory.EarlierTitle = earlier.Title
		if a.Stack.Branch != "" {
			memory.EarlierSummary = earlier.Summary
			memory.EarlierWarnings = earlier.Warnings
			memory.EarlierArtifacts = earlier.Artifacts
			memory.EarlierProof = earlier.Proof
		}
	}
	return memory
}

// lessons starts with the main loop's, since what that has learnt of the repository holds for every loop.
func lessons(main, own *spine.State) (texts []string) {
	for _, state := range slices.Compact([]*spine.State{main, own}) {
		for _, lesson := range state.Items(spine.Lessons) {
			texts = append(texts, lesson.Text)
		}
	}
	return texts
}

func openEntries(state *spine.State, mayResolve func(spine.Item) bool) (lines []string) {
	for _, entry := range slices.Concat(state.Items(spine.Inbox), state.Items(spine.Watch)) {
		switch {
		case mayResolve(entry):
			lines = append(lines, fmt.Sprintf("%s (yours): %s", entry.ID, withAnswer(entry)))
		case !entry.Done:
			lines = append(lines, strings.TrimPrefix(entry.ID+": "+entry.Title, ": "))
		}
	}
	return lines
}

// withAnswer gives an agent's note with the lines that a person has written under it.
func withAnswer(note spine.Item) string {
	if !strings.Contains(note.Text, "\n") {
		return note.Title
	}
	return textfile.Cut(strings.Join(strings.Fields(note.Text), " "), longestAnswer)
}

const longestAnswer = 2000

const logLines = 10

func lastLogLines(log []spine.Entry) (lines []string) {
	for _, e := range log[max(0, len(log)-logLines):] {
		line := fmt.Sprintln(e.At.Format(time.RFC3339), e.Item, e.Status, e.Outcome, e.Reason)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

package render

import (
	"testing"

	"github.com/loopbeat/loopbeat/spine"
)

func TestTheDashboardListsAQuestionWithoutItsIDAndInstructions(t *testing.T) {
	const asked = "T1 is blocked: How many retries? To try again: comment /loop retry T1"
	got := entryList("High Priority", []Entry{
		{ID: "item-t1-luo5kkm7ep", Title: asked, Status: spine.Open, ByLoop: true},
		{ID: "H1", Title: "Rotate the key. To go on: ask the owner", Status: spine.Open},
	})
	const want = "## High Priority\n\n" +
		"- T1 is blocked: How many retries?\n" +
		"- `H1` Rotate the key. To go on: ask the owner\n\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package render

import (
	"strings"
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

func TestTheDashboardListsAStackOnceAndCountsWhatIsSkipped(t *testing.T) {
	got := Dashboard{Status: Status{Queue: []Entry{
		{ID: "T1", Title: "Parse", Status: spine.Covered, PullRequest: 1},
		{ID: "T2", Title: "Format", Status: spine.Covered, PullRequest: 1},
		{ID: "T3", Title: "Document", Status: spine.Skipped},
		{ID: "T4", Title: "Migrate", Status: spine.Paused},
	}}}.Markdown(Links{})
	for _, want := range []string{
		"Items: 2 in review, 1 awaiting approval, 1 skipped.",
		"## Open pull requests\n\n- #1 Parse; Format\n\n",
		"- `T4` Migrate (awaiting approval)\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

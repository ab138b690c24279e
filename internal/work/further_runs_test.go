package work

import (
	"slices"
	"testing"

	"github.com/loopbeat/loopbeat/internal/handoff"
	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/spine"
)

func untested(warnings ...string) proof.Findings {
	return proof.Findings{Proof: spine.Proof{Verdict: proof.Untested}, Warnings: warnings}
}

func TestOnlyAFollowUpKeepsAnEarlierProof(t *testing.T) {
	var ticket handoff.Ticket
	earlier := spine.Proof{Verdict: proof.Tested, Reason: "TestA fails.", OldFailures: []string{"TestB"}}
	ticket.Memory.EarlierProof = &earlier
	if round := withEarlier(untested(), &ticket); round.Verdict != proof.Untested {
		t.Errorf("a later round is %+v", round)
	}
	ticket.Record.Feedback = "Rename it."
	if warned := withEarlier(untested("TestA no longer runs."), &ticket); warned.Verdict != proof.Untested {
		t.Errorf("a follow-up that drops a test is %+v", warned)
	}
	for range 2 {
		earlier = withEarlier(untested(), &ticket).Proof
		isKept := earlier.Verdict == proof.Tested && slices.Equal(earlier.OldFailures, []string{"TestB"})
		if !isKept || earlier.Reason != "Of an earlier commit: TestA fails." {
			t.Errorf("a follow-up is %+v", earlier)
		}
	}
}

package render

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/proof"
	"github.com/loopbeat/loopbeat/internal/safetext"
	"github.com/loopbeat/loopbeat/spine"
)

// proofLine says in one line whether a test shows the change. The trace of an older version has nothing to say.
func proofLine(found *spine.Proof) string {
	if found == nil {
		return ""
	}
	label := "**Untested.** "
	if found.Verdict == proof.Tested {
		label = "**Tested.** "
	}
	return label + safetext.Inline(found.Reason)
}

// pullProof gives a line for each item of a pull request.
func pullProof(proposals []Proposal) string {
	var text strings.Builder
	for _, p := range proposals {
		line := proofLine(p.Trace.Proof)
		if line == "" {
			continue
		}
		if len(proposals) > 1 {
			line = safetext.Inline(p.Trace.Item) + ": " + line
		}
		text.WriteString(line + "\n\n")
	}
	return text.String()
}

// proofDetails gives the old tests that fail, and what the further runs did not show.
func proofDetails(found *spine.Proof) (text string) {
	if found == nil {
		return ""
	}
	if len(found.OldFailures) > 0 {
		text += "**Old tests that no longer pass**, as they were before this change:\n" +
			bullets("", found.OldFailures, safetext.Inline) + "\n"
	}
	if len(found.NotShown) > 0 {
		text += "**Not shown:**\n" + bullets("", found.NotShown, safetext.Inline) + "\n"
	}
	return text
}

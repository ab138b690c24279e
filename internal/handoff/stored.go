package handoff

import (
	"slices"

	"github.com/loopbeat/loopbeat/spine"
)

// StopReason gives why an item stands where it does. Records that were stored without a code
// get it from their text. No other code may decide on that text.
func StopReason(record spine.Record) Reason {
	reason := Reason{Code: Code(record.StopCode), Text: record.StopCondition}
	if reason.Code != "" {
		return reason
	}
	switch reason.Text {
	case "merged":
		reason.Code = Merged
	case "closed without being merged":
		reason.Code = Closed
	}
	return reason
}

// WasWeakened reports whether a checkpoint's work had a weakening already when its checks first failed.
// Checkpoints that were stored without keys are matched by the warning's text. No other code may decide on that text.
func WasWeakened(checkpoint spine.Checkpoint, key, text string) bool {
	if len(checkpoint.WeakenedKeys) > 0 {
		return slices.Contains(checkpoint.WeakenedKeys, key)
	}
	return slices.Contains(checkpoint.Weakened, text)
}

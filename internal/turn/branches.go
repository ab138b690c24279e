package turn

import (
	"strings"

	"github.com/loopbeat/loopbeat/internal/config"
	"github.com/loopbeat/loopbeat/spine"
)

// IsWorkBranch reports whether a branch holds a loop's work. A pattern of the config cannot tell:
// people's branches fit feature/{item} too, and work stays where it is when the pattern changes.
func IsWorkBranch(ledger spine.Ledger, branch string) bool {
	return strings.HasPrefix(branch, config.WorkBranchPrefix) || LoopOfBranch(ledger, branch) != ""
}

// LoopOfBranch names the loop that has proposed or kept work on a branch, or gives "".
func LoopOfBranch(ledger spine.Ledger, branch string) string {
	if branch == "" {
		return ""
	}
	for _, record := range ledger.Items {
		isProposed := record.Target.Live() && record.Target.Branch == branch
		isKept := record.Checkpoint != nil && record.Checkpoint.Branch == branch
		if isProposed || isKept {
			return record.Loop
		}
	}
	return ""
}

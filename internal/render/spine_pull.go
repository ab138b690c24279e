package render

import (
	"fmt"

	"github.com/loopbeat/loopbeat/internal/safetext"
)

// SpinePullTitle names the pull request that shows the state branch's changes to the base.
const SpinePullTitle = "Bring the loop's spine up to date"

// SpinePullBody explains that pull request. It says nothing that changes, so that keeping it current takes only a push.
func SpinePullBody(base, stateBranch, statePath string) string {
	const body = "The loop keeps its state on %[2]s. " +
		"This pull request shows what has changed there, and follows it from beat to beat.\n\n" +
		"- **Merge it**, in any way and at any time, to have the queue, log and receipts on %[1]s. " +
		"The loop does not wait for that.\n" +
		"- **Close it** and nothing is lost. Another opens when there is something new.\n" +
		"- **To change the queue**, edit %[3]s on either branch. " +
		"A commit to this one is never overwritten, but stops its updates.\n\n" +
		"To have no such pull requests, set `spine.review: false`.\n"
	return fmt.Sprintf(body, safetext.Code(base), safetext.Code(stateBranch), safetext.Code(statePath))
}

package gitrepo

import (
	"context"
	"slices"
	"strings"
)

// WithWorkflowsOf makes a commit on top of onto whose workflow files are exactly those of from.
func (r *Repo) WithWorkflowsOf(ctx context.Context, from, onto string) (string, error) {
	deltas, err := r.rawDiff(ctx, onto, from)
	if err != nil {
		return "", err
	}
	deltas = slices.DeleteFunc(deltas, func(d delta) bool { return !strings.HasPrefix(d.path(), ".github/workflows/") })
	return r.apply(ctx, onto, "Take the workflows of the base", deltas)
}

// IsAboutWorkflows reports whether GitHub refused a push because its workflow files are on no branch,
// and the token may not write any. Work that began before the base changed a workflow is refused that way.
func (r *Refusal) IsAboutWorkflows() bool { return isAboutWorkflows(r.cause) }

func isAboutWorkflows(err error) bool {
	return mentions(err, "workflows` permission", "workflows permission", "without `workflow` scope")
}

package gitrepo

import (
	"cmp"
	"context"
)

// LastWithout gives the latest commit on tip's own line whose message lacks text, or tip if none can be found.
func (r *Repo) LastWithout(ctx context.Context, tip, text string) string {
	if r.fetch(ctx, []string{tip}, "--depth=1000", "origin", "--stdin") != nil {
		return tip
	}
	commit, _ := r.git.run(ctx, "rev-list", "--max-count=1", "--first-parent",
		"--fixed-strings", "--invert-grep", "--grep="+text, tip)
	return cmp.Or(commit, tip)
}

// Descends reports whether tip has come from a commit that was fetched earlier. It asks nothing of the remote.
func (r *Repo) Descends(ctx context.Context, tip, earlier string) (bool, error) {
	_, err := r.git.run(ctx, "merge-base", "--is-ancestor", earlier, tip)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

package gitrepo

import (
	"cmp"
	"context"
)

// LastWithout gives the latest commit on tip's own line whose message has none of the texts,
// or tip if none can be found.
func (r *Repo) LastWithout(ctx context.Context, tip string, texts ...string) string {
	if r.fetch(ctx, []string{tip}, "--depth=1000", "origin", "--stdin") != nil {
		return tip
	}
	args := []string{"rev-list", "--max-count=1", "--first-parent", "--fixed-strings", "--invert-grep"}
	for _, text := range texts {
		args = append(args, "--grep="+text)
	}
	commit, _ := r.git.run(ctx, append(args, tip)...)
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

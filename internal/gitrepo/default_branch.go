package gitrepo

import (
	"context"
	"strings"
)

// IsMissingBranch reports whether a fetch failed because the remote has no such branch.
func IsMissingBranch(err error) bool {
	return err != nil && mentions(err, "couldn't find remote ref", "not found in upstream")
}

// DefaultBranch asks the remote for the name of its default branch. It gives "" if there is none.
func (r *Repo) DefaultBranch(ctx context.Context) (string, error) {
	listing, err := r.git.run(ctx, "ls-remote", "--symref", "origin", "HEAD")
	rest, isBranch := strings.CutPrefix(listing, "ref: "+heads)
	if err != nil || !isBranch {
		return "", err
	}
	name, _, _ := strings.Cut(rest, "\t")
	return name, nil
}

package gitrepo

import "context"

// IsAboutLFS reports whether the remote did not take a push's LFS objects, as when its storage is used up.
func (r *Refusal) IsAboutLFS() bool { return r.ofLFS }

// WithoutNewLFS makes one commit on top of from with the changes up to to. The LFS files that have yet to be
// uploaded are plain files in it. It also gives their names.
func (r *Repo) WithoutNewLFS(ctx context.Context, from, to, message string) (commit string, names []string, err error) {
	deltas, err := r.rawDiff(ctx, from, to)
	if err != nil {
		return "", nil, err
	}
	for i, d := range deltas {
		p, isNew := r.lfs.unpushed(d.newID)
		if !isNew {
			continue
		}
		deltas[i].newID, err = r.git.run(ctx, "hash-object", "-w", "--no-filters", r.lfs.path(p))
		if err != nil {
			return "", nil, err
		}
		names = append(names, d.Path)
	}
	commit, err = r.apply(ctx, from, message, deltas)
	return commit, names, err
}

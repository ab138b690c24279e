package gitrepo

import (
	"context"
	"crypto/sha256"
	"os"
	"slices"
)

// newSide makes an empty repository inside the Repo's folder, for what the Repo itself must not hold: a whole history,
// a submodule, LFS objects. What it fetches comes with its blobs. Its object ids are as long as idLike.
func (r *Repo) newSide(ctx context.Context, remote Remote, idLike string) (*Repo, error) {
	dir, err := os.MkdirTemp(r.git.dir, "side-")
	if err != nil {
		return nil, err
	}
	settings := slices.Concat(remote.Settings, privateSettings(), []Setting{{"remote.origin.url", remote.URL}})
	g := newGit(dir, r.environ, settings).with("GIT_DIR=" + dir)
	if remote.isNamedByRepository {
		g = g.with("GIT_PROTOCOL_FROM_USER=0")
	}
	if err := r.initBare(ctx, dir, idLike); err != nil {
		return nil, err
	}
	side := &Repo{git: g, remote: remote, environ: r.environ, hasBlobs: true}
	side.objects.git = g
	r.sides.Store(dir, side)
	return side, side.disableFilters()
}

func (r *Repo) initBare(ctx context.Context, dir, idLike string) error {
	format := "sha1"
	if len(idLike) == 2*sha256.Size {
		format = "sha256"
	}
	_, err := r.git.with("GIT_DIR="+dir).run(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+format)
	return err
}

// fetchWhole fetches into a side repository.
func (r *Repo) fetchWhole(ctx context.Context, args ...string) error {
	_, err := r.git.run(ctx, append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head"}, args...)...)
	return err
}

package observe

import (
	"context"
	"strings"

	"github.com/loopbeat/loopbeat/internal/decide"
	"github.com/loopbeat/loopbeat/internal/gitrepo"
	"github.com/loopbeat/loopbeat/internal/turn"
	"github.com/loopbeat/loopbeat/spine"
)

// closedWorkFiles finds the closed pull requests that may have been reopened and merged, with no call to GitHub.
// For each whose files have changed on the base it gives, by its commit, a digest of those files as they are now.
func (s Sources) closedWorkFiles(ctx context.Context, view View) map[string]string {
	var targets []spine.Target
	var commits []string
	for _, entry := range decide.EntriesWithClosedPull(view.Turn()) {
		target := entry.Record.Target
		if target.Code != view.Facts.BaseCode {
			targets = append(targets, target)
			commits = append(commits, target.Commit, target.Base)
		}
	}
	if len(targets) == 0 || view.Snapshot.Tree == nil {
		return nil
	}
	repo := s.Store.Repo()
	unfetched := repo.FetchCommits(ctx, commits...)
	digests := map[string]string{}
	for _, target := range targets {
		if unfetched != nil {
			// Which files it changed is unknown, so any change to the base counts.
			digests[target.Commit] = view.Facts.BaseCode
			continue
		}
		changed, _ := repo.Paths(ctx, target.Base, target.Commit) // Both commits are here.
		now := digestOf(view.Snapshot.Tree, changed)
		if now != digestOf(repo.Tree(ctx, target.Base), changed) {
			digests[target.Commit] = now
		}
	}
	return digests
}

func digestOf(tree *gitrepo.Tree, names []string) string {
	var ids []string
	for _, name := range names {
		ids = append(ids, tree.ID(name))
	}
	return turn.Digest(strings.Join(ids, " "))
}

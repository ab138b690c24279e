package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// recent is a commit and its ancestors back to where they leave the base.
type recent struct {
	commits []string // the newest first
	trees   []string // their root trees
	edges   []string // those of the commits whose parents are not among them
	fork    string   // the newest that is on the base
}

// recentHistory finds the commits that a worktree needs for git diff origin/BASE...HEAD.
func (r *Repo) recentHistory(ctx context.Context, commit, base string) (recent, error) {
	if commit == base {
		tree, err := r.git.run(ctx, "rev-parse", commit+"^{tree}")
		return recent{commits: []string{commit}, trees: []string{tree}, edges: []string{commit}, fork: commit}, err
	}
	found, err := r.walk(ctx, "--boundary", commit, "^"+base)
	if err != nil || slices.Contains(found.commits, base) {
		found.fork = base
		return found, err
	}
	// Work that waits on a branch may have left the base long ago.
	fork := r.forkPoint(ctx, commit, base)
	switch fork {
	case commit:
		return r.recentHistory(ctx, commit, commit)
	case "":
		found, err = r.walk(ctx, "--no-walk=unsorted", commit, base)
		found.fork = base
	default:
		found, err = r.walk(ctx, "--boundary", commit, "^"+fork)
		found.fork = fork
	}
	return found, err
}

func (r *Repo) walk(ctx context.Context, revisions ...string) (found recent, err error) {
	args := slices.Concat([]string{"rev-list", "--no-commit-header", "--format=%H %T %P"}, revisions, []string{"--"})
	listing, err := r.git.run(ctx, args...)
	parents := map[string][]string{}
	for line := range strings.Lines(listing) {
		ids := strings.Fields(line)
		found.commits = append(found.commits, ids[0])
		found.trees = append(found.trees, ids[1])
		parents[ids[0]] = ids[2:]
	}
	isAbsent := func(commit string) bool { return parents[commit] == nil }
	for _, commit := range found.commits {
		if len(parents[commit]) == 0 || slices.ContainsFunc(parents[commit], isAbsent) {
			found.edges = append(found.edges, commit)
		}
	}
	return found, err
}

// forkPoint gives the merge base, with as much history fetched as that needs. It gives "" if it finds none.
func (r *Repo) forkPoint(ctx context.Context, commit, base string) string {
	fork, _ := r.git.run(ctx, "merge-base", commit, base)
	for _, depth := range []int{50, 1000, 20000} {
		if fork != "" {
			break
		}
		// The remote knows the ends of the two histories, but not a commit that has yet to be pushed.
		ends, err := r.git.run(ctx, "rev-list", "--max-parents=0", commit, base, "--")
		if err == nil {
			err = r.fetch(ctx, strings.Fields(ends), "--depth="+strconv.Itoa(depth), "origin", "--stdin")
		}
		if err != nil {
			break
		}
		fork, _ = r.git.run(ctx, "merge-base", commit, base)
	}
	return fork
}

// earlierObjects adds the trees and blobs of the commits to those of the checked-out one.
// Each commit is compared with the one before it in the list, whose objects are known by then.
func (w *Worktree) earlierObjects(ctx context.Context, commits []string, found *contents) error {
	var pairs []string
	previous := w.commit
	for _, commit := range commits {
		if commit != w.commit {
			pairs = append(pairs, commit+" "+previous)
			previous = commit
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	listing, err := w.repo.git.feed(ctx, []byte(asLines(pairs)),
		"diff-tree", "--stdin", "--no-commit-id", "-r", "-t", "-z", "--diff-filter=d")
	for rest := fields(listing); len(rest) >= 2; rest = rest[2:] {
		meta := strings.Fields(rest[0])
		found.addObject(meta[1], meta[3], w.view.LeaveOut(rest[1]))
	}
	return err
}

// fullHistory is the whole past of some commits, and the tags, packed once for all the worktrees that want it.
type fullHistory struct {
	mu     sync.Mutex
	repo   *Repo
	key    []string // the commits that it was packed for, and the blobs that were hidden from them
	pack   string   // a folder
	tags   []string // as the lines of packed-refs
	hidden []string
}

// addFullHistory gives the worktree all that came before the edges of its recent history, and the tags.
func (w *Worktree) addFullHistory(ctx context.Context, own *ownGit) error {
	h := &w.repo.history
	h.mu.Lock()
	defer h.mu.Unlock()
	key := append(slices.Clone(own.shallow), own.hidden...)
	if !slices.Equal(h.key, key) {
		h.key = nil
		if err := h.fetchAndPack(ctx, w, *own); err != nil {
			return fmt.Errorf("fetch the history and tags for history: full: %w%s", err, remedy(err))
		}
		h.key = key
	}
	files, err := os.ReadDir(h.pack)
	for _, file := range files {
		err = errors.Join(err, copyFile(filepath.Join(h.pack, file.Name()), filepath.Join(w.packDir(), file.Name())))
	}
	own.refs = append(own.refs, h.tags...)
	own.hidden = append(own.hidden, h.hidden...)
	// The remote may itself be a shallow clone.
	remoteEdges, _ := os.ReadFile(filepath.Join(h.repo.git.dir, "shallow"))
	own.shallow = strings.Fields(string(remoteEdges))
	return err
}

func (h *fullHistory) fetchAndPack(ctx context.Context, w *Worktree, own ownGit) (err error) {
	if h.repo == nil {
		h.repo, err = w.repo.newSide(ctx, w.repo.remote, w.commit)
		if err != nil {
			return err
		}
	}
	specs := []string{"--prune", "--update-shallow", "origin", "+refs/tags/*:refs/tags/*"}
	for i, edge := range own.shallow {
		specs = append(specs, fmt.Sprintf("+%s:refs/edges/%d", edge, i))
	}
	if err := h.repo.fetchWhole(ctx, specs...); err != nil {
		return err
	}
	g := h.repo.git
	tags, err := g.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return err
	}
	h.tags = strings.FieldsFunc(tags, func(r rune) bool { return r == '\n' })
	named, err := g.run(ctx, slices.Concat([]string{"rev-list", "--objects", "--tags"}, own.shallow, []string{"--"})...)
	if err != nil {
		return err
	}
	typed, err := g.feed(ctx, []byte(named+"\n"), "cat-file", "--batch-check=%(objecttype) %(objectname) %(rest)")
	if err != nil {
		return err
	}
	hiddenAtTip := setOf(own.hidden)
	h.hidden = nil
	var objects []string
	for line := range strings.SplitSeq(typed, "\n") {
		kind, rest, _ := strings.Cut(line, " ")
		id, name, _ := strings.Cut(rest, " ")
		if kind == "blob" && (hiddenAtTip[id] || w.view.LeaveOut(name)) {
			h.hidden = append(h.hidden, id)
		} else {
			objects = append(objects, id)
		}
	}
	h.hidden = slices.DeleteFunc(h.hidden, func(blob string) bool { return w.shown[blob] })
	h.pack = filepath.Join(g.dir, "for-worktrees")
	if err := errors.Join(os.RemoveAll(h.pack), os.Mkdir(h.pack, 0o700)); err != nil {
		return err
	}
	return h.repo.pack(ctx, objects, h.pack)
}

// pack writes exactly the given objects into a folder.
func (r *Repo) pack(ctx context.Context, objects []string, dir string) error {
	prefix := filepath.Join(dir, "pack")
	_, err := r.git.feed(ctx, []byte(asLines(objects)), "pack-objects", "--quiet", "--window=0", prefix)
	return err
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
